/* Where a result is computed, and its way from there to a file or the screen. */
#ifndef TR_CLI_RESULT_H
#define TR_CLI_RESULT_H

#include "support/save.h"

typedef struct cli_result {
    void *values; /* for the caller to fill, once they are reserved */

    cli_tensor tensor;
    const char *const *labels; /* for the halves of a pair, or NULL */
    const char *path;          /* NULL to print */
    bool print_all;
    cli_output output;
    char *memory; /* the values, or if they are computed straight into their file, all of that file */
    size_t memory_bytes;
    bool memory_is_file;
} cli_result;

/* `path` is NULL to print, or has passed cli_check_save. `op` is TR_NO_OP for quantiles. A bad path shows here, before
 * any work is spent. After success, end with cli_result_finish. */
bool cli_result_open(tr_op op, const char *path, bool print_all, cli_result *result);

/* Finds room for the values. */
bool cli_result_reserve(cli_result *result, const cli_tensor *layout);

/* Delivers the values if they were `computed`, and frees everything. Returns whether they were delivered. */
bool cli_result_finish(cli_result *result, bool computed);

#endif
