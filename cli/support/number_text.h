/* Numbers as short decimal text. */
#ifndef TR_CLI_NUMBER_TEXT_H
#define TR_CLI_NUMBER_TEXT_H

#include <tilereduce/tilereduce.h>

enum { CLI_NUMBER_BYTES = 32 };

/* Writes text that reads back as the same value of this type, in Python's style: True, -7, 0.1, 3.0, 1e-05, nan.
 * `bytes` is the type's size. Returns the end of the text, which is not terminated. */
char *cli_format_item(char *text, tr_dtype dtype, const char *item, size_t bytes);

#endif
