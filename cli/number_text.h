/* Numbers as short decimal text. */
#ifndef TR_CLI_NUMBER_TEXT_H
#define TR_CLI_NUMBER_TEXT_H

#include <tilereduce/tilereduce.h>

enum { CLI_NUMBER_BYTES = 32 };

/* Writes text that reads back as the same value of this type, in Python's style: 0.1, 3.0, 1e-05, nan. Returns its
 * end, which is not terminated. */
char *cli_format_float(char *text, tr_dtype dtype, uint64_t bits);

char *cli_format_unsigned(char *text, uint64_t value);

#endif
