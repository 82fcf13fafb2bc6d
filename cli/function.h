/* The first words of the main command, which name what to compute: "sum", "nanmedian" or "moving mean". */
#ifndef TR_CLI_FUNCTION_H
#define TR_CLI_FUNCTION_H

#include <tilereduce/tilereduce.h>

#include "support/text.h"

typedef enum cli_kind {
    CLI_REDUCTION,
    CLI_QUANTILES,
    CLI_GROUPED,
    CLI_GROUPED_QUANTILES,
    CLI_MOVING,
    CLI_CUMSUM
} cli_kind;

typedef struct cli_function {
    const char *name; /* without "grouped" or "moving" */
    cli_kind kind;
    tr_op op; /* TR_NO_OP for quantiles, which have the other fields instead */
    bool skips_nan;
    bool is_median;
    bool takes_percent;
} cli_function;

bool cli_starts_function(const char *word);

/* argv[0] starts a function's name. Returns how many words the name has, or 0 after reporting a usage error. */
int cli_read_function(int argc, char **argv, cli_function *function);

bool cli_finds_quantiles(cli_kind kind);
bool cli_has_groups(cli_kind kind);

/* Whether the result has the input's shape. */
bool cli_is_scan(cli_kind kind);

/* "sum, mean, ..., median, ...": the names of one word. */
cli_text cli_function_names(void);

#endif
