/* One line on a terminal that says how far a long run has come. */
#ifndef TR_CLI_PROGRESS_H
#define TR_CLI_PROGRESS_H

#include <tilereduce/tilereduce.h>

typedef struct cli_progress {
    int64_t input_bytes;
    double start_seconds;
    double due_seconds; /* of the next update */
    bool shown;
} cli_progress;

/* Returns the function to call with `progress` as its context, or NULL if nobody is watching. */
tr_progress_fn *cli_progress_start(cli_progress *progress, int64_t input_bytes);

void cli_progress_end(const cli_progress *progress);

#endif
