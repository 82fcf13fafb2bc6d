/* A reduction as a series of passes. They are planned one at a time, on the stack, and the same way on every call. */
#ifndef TR_CUDA_PLAN_H
#define TR_CUDA_PLAN_H

#include "core/axes.h"
#include "cuda/tile.h"

typedef struct tr_cuda_plan {
    tr_cuda_recipe recipe;
    tr_cuda_layout input, output;
    tr_pattern pattern;
    int64_t results, reduced_count;
} tr_cuda_plan;

typedef struct tr_cuda_operands {
    const char *input;
    char *output, *workspace;
    void *stream;
} tr_cuda_operands;

typedef tr_status tr_cuda_launch_fn(const tr_cuda_pass *pass, void *stream);

/* Checks a request, and does all the planning that no device has a say in. */
tr_status tr_cuda_plan_init(tr_cuda_plan *plan, const tr_request *request);

tr_status tr_cuda_plan_workspace(const tr_cuda_plan *plan, const tr_cuda_machine *machine, size_t *bytes);

/* Hands each pass to `launch`. */
tr_status tr_cuda_plan_run(const tr_cuda_plan *plan, const tr_cuda_machine *machine, const tr_cuda_operands *operands,
                           tr_cuda_launch_fn *launch);

#endif
