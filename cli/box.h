/* A box inside a dense tensor in C order, as the runs of bytes that it is made of. */
#ifndef TR_CLI_BOX_H
#define TR_CLI_BOX_H

#include <tilereduce/tilereduce.h>

/* A result has one more axis than its input, for the outputs. */
enum { CLI_BOX_RANK = TR_MAX_RANK + 1 };

typedef struct cli_box {
    int rank;
    size_t item_bytes;
    int64_t whole[CLI_BOX_RANK]; /* the tensor's sizes */
    int64_t origin[CLI_BOX_RANK];
    int64_t sizes[CLI_BOX_RANK];
} cli_box;

/* Start with cli_first_run, and use the run for as long as `bytes` is not 0. */
typedef struct cli_run {
    size_t bytes;
    size_t in_tensor; /* its offset in the tensor */
    size_t in_box;    /* and in a dense copy of the box */

    int outer_axes; /* those that runs are repeated along */
    int64_t index[CLI_BOX_RANK];
    size_t strides[CLI_BOX_RANK];
} cli_run;

void cli_first_run(const cli_box *box, cli_run *run);
void cli_next_run(const cli_box *box, cli_run *run);

#endif
