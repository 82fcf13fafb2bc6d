#include "support/report.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *program_name = "tilereduce";

void cli_start(const char *program)
{
    program_name = program;
    /* A file that took the number of a closed standard stream would receive what was meant for that. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            (void)!open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    /* Passing `ulimit -f` then fails the write, as a full disk does, and no longer kills the process. */
    (void)signal(SIGXFSZ, SIG_IGN);
}

int cli_finish(int status)
{
    if ((fflush(stdout) == 0 && !ferror(stdout)) || status != CLI_OK)
        return status;
    cli_report("cannot write to standard output: %s", strerror(errno));
    return CLI_FAILED;
}

const char *cli_program(void)
{
    return program_name;
}

void cli_report(const char *format, ...)
{
    static char message[8192];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    static char line[4 * sizeof message];
    size_t length = 0;
    for (const unsigned char *next = (const unsigned char *)message; *next; next++) {
        if (*next < ' ' || *next == 0x7f)
            length += (size_t)snprintf(line + length, sizeof line - length, "\\x%02x", *next);
        else
            line[length++] = (char)*next;
    }
    (void)fprintf(stderr, "%s: %.*s\n", program_name, (int)length, line);
}

bool cli_check(tr_status status)
{
    return status == TR_OK || CLI_FAIL("%s", tr_last_error());
}
