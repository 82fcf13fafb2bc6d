/* Sorts a command line into options and one operand. parse.h reads their values. */
#ifndef TR_CLI_OPTIONS_H
#define TR_CLI_OPTIONS_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An option has either a value or a flag. Two names that share one are synonyms. */
typedef struct cli_option {
    const char *name;   /* without the dashes */
    char letter;        /* or 0 */
    const char **value; /* starts as NULL, and receives the text */
    bool *flag;
} cli_option;

/* Reads argv[1] onwards. `options` ends with a NULL name. `operand` starts as NULL and receives the one argument that
 * is not an option; pass NULL to accept none. A value given twice is refused. */
bool cli_read_options(int argc, char **argv, const cli_option *options, const char **operand);

#ifdef __cplusplus
}
#endif

#endif
