#include "support/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void cli_append(cli_text *text, const char *format, ...)
{
    const size_t length = strlen(text->text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text->text + length, sizeof text->text - length, format, arguments);
    va_end(arguments);
}
