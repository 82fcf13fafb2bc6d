/* Files that appear whole or not at all. */
#ifndef TR_CLI_OUTPUT_H
#define TR_CLI_OUTPUT_H

#include <limits.h>

#include "support/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A regular file is written under a temporary name beside it, then renamed. A pipe, a device, "-" and /dev/stdout are
 * written directly. Only one output may be open at a time. */
typedef struct cli_output {
    const char *name; /* for messages */
    int descriptor;
    char target[PATH_MAX];
    char temporary[PATH_MAX]; /* empty when writing directly */
    bool replaces;
} cli_output;

/* After success, end with cli_output_finish. */
bool cli_output_open(const char *path, cli_output *output);

bool cli_output_write(cli_output *output, const void *bytes, size_t size);

/* Whether this is a regular file under its temporary name. */
bool cli_output_is_file(const cli_output *output);

/* In place of writing to such a file: reserves its whole size and maps it, for the caller to unmap. NULL on failure. */
void *cli_output_map(cli_output *output, size_t size);

/* Puts the file in place if `keep`, and else discards it. Returns whether it is in place. */
bool cli_output_finish(cli_output *output, bool keep);

#ifdef __cplusplus
}
#endif

#endif
