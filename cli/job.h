/* What the main command computes, as calls to the library on a whole tensor or on a part of one. */
#ifndef TR_CLI_JOB_H
#define TR_CLI_JOB_H

#include <tilereduce/grouped.h>
#include <tilereduce/scan.h>

#include "function.h"
#include "support/tensor.h"

/* Weights or labels. */
typedef struct cli_operand {
    const char *data;             /* NULL if there are none */
    int64_t strides[TR_MAX_RANK]; /* one for each of the input's axes, 0 along those that the values do not vary on */
} cli_operand;

/* Its request points into it, so a job must not be copied. */
typedef struct cli_job {
    cli_kind kind;
    tr_request request; /* without the input's type and shape, which each call adds */
    tr_quantiles quantiles;
    tr_window window;
    tr_groups groups; /* without the labels and their strides, which each call adds */
    cli_operand operand;
    bool keepdims;
    bool lists_quantiles; /* the result has a first axis for them, even if there is one */
    bool on_gpu;
    bool may_give_fortran_order; /* the result goes to a .npy file, which can record that */

    int axes[TR_MAX_RANK];
    int64_t fill_value; /* room for a value of any type */
} cli_job;

/* A dense tensor that is the input, or a box in it whose first element has the indices `origin`. */
typedef struct cli_part {
    const cli_tensor *tensor;
    const int64_t *origin;
} cli_part;

cli_part cli_whole(const cli_tensor *tensor);

/* The job's request, with a tensor as its input. It points into all three. */
tr_request cli_job_request(const cli_job *job, const cli_tensor *tensor, int64_t strides[TR_MAX_RANK]);

/* The job's groups, with the labels of a part. It points into `strides`. */
tr_groups cli_job_groups(const cli_job *job, cli_part part, int64_t strides[TR_MAX_RANK]);

/* Whether the job works along this axis. Along any other, each index has results of its own. */
bool cli_job_spans(const cli_job *job, const cli_tensor *tensor, int axis);

/* A scan is ten times as quick if its result lies as its input does. Every other result is in C order. */
bool cli_job_gives_fortran_order(const cli_job *job, const cli_tensor *tensor);

/* Checks the job and describes its result, without data. A pair or a list of quantiles has a first axis for them.
 * Returns the exit status. */
int cli_job_describe(const cli_job *job, const cli_tensor *tensor, cli_tensor *result);

/* The same values, seen with one axis for the outputs and then one for each axis of the input. */
void cli_job_result_sizes(const cli_job *job, const cli_tensor *tensor, int64_t sizes[TR_MAX_RANK + 1]);

/* Computes the results of a part that has all of each axis that the job spans. `progress` may be NULL, and only plain
 * reductions report to it. */
bool cli_job_run(const cli_job *job, cli_part part, void *output, tr_progress_fn *progress, void *context);

/* A partial state, for parts that cut an axis which the job spans. Zero it at first, and free `bytes` at the end. */
typedef struct cli_state {
    void *bytes;
    size_t size;
} cli_state;

bool cli_job_has_states(const cli_job *job);

/* Parts must come in the order in which the input, whose shape is `whole`, is stored. */
bool cli_job_update(const cli_job *job, cli_part part, const cli_shape *whole, cli_state *state);

/* `part` has the kept axes of those that updated the state, and needs no data. */
bool cli_job_finish(const cli_job *job, cli_part part, const cli_state *state, void *output);

#endif
