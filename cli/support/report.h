/* How the commands fail. A function that returns false has already printed one line saying why, so its caller only
 * chooses the exit status. */
#ifndef TR_CLI_REPORT_H
#define TR_CLI_REPORT_H

#include <tilereduce/tilereduce.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    CLI_OK = 0,
    CLI_FAILED = 1, /* a file or the work itself failed */
    CLI_USAGE = 2   /* the command line is wrong */
};

/* Call first in main. `program` starts every message. */
void cli_start(const char *program);

/* Call last, as `return cli_finish(status)`: output that could not be written turns success into failure. */
int cli_finish(int status);

const char *cli_program(void);

/* Prints "program: message" on standard error. Control characters are escaped, so it is always one line. */
__attribute__((format(printf, 1, 2))) void cli_report(const char *format, ...);

/* Use as `return CLI_FAIL("...", ...)` in a function that returns bool. */
#define CLI_FAIL(...) (cli_report(__VA_ARGS__), false)

/* Whether a call to the library succeeded. If not, reports its message. */
bool cli_check(tr_status status);

#ifdef __cplusplus
}
#endif

#endif
