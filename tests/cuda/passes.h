/* What every CUDA plan must satisfy, checked without running it. */
#ifndef TESTS_CUDA_PASSES_H
#define TESTS_CUDA_PASSES_H

#include "../engine/trial.h"
#include "cuda/plan.h"
#include "cuda/tuning.h"

typedef struct summary {
    int passes;
    int64_t state_bytes; /* that reach device memory */
    tr_cuda_pass first;
} summary;

static inline void check_divisor(int64_t dividends, tr_cuda_divisor divisor)
{
    assert_true(dividends * divisor.value < (int64_t)1 << 31);
}

static inline tr_status check_pass(const tr_cuda_pass *pass, void *context)
{
    summary *s = context;
    if (s->passes++ == 0)
        s->first = *pass;
    else
        s->state_bytes += pass->source_bytes;
    assert_true(pass->shared_bytes <= TR_CUDA_SHARED_BYTES);
    assert_true(pass->tile_steps > 0 && pass->step_count <= TR_CUDA_MAX_STEPS);
    assert_true((int64_t)pass->groups * pass->chunks * pass->tile_rows >= pass->rows);
    assert_true((int64_t)pass->strips * pass->strip_bytes >= pass->row_bytes);
    assert_true((int64_t)(pass->blocks / pass->strips / pass->groups) * pass->tile_slabs >= pass->slabs);
    if (pass->recipe.ordered && pass->groups > 1) /* each block has a whole subtree */
        assert_int_equal(__builtin_popcountll((uint64_t)pass->chunks * pass->tile_rows), 1);
    check_divisor((int64_t)(pass->strips > 1 ? pass->tile_rows : 1) * pass->copies.value, pass->copies);
    for (int i = 0; i < pass->step_count; i++) {
        check_divisor(pass->steps[i].items, pass->steps[i].columns);
        check_divisor(pass->steps[i].items, pass->steps[i].lanes);
    }
    return TR_OK;
}

static inline summary check_passes(const tr_cuda_plan *plan, const tr_cuda_machine *machine)
{
    static char workspace[1];
    summary s = {0};
    size_t bytes = 0;
    assert_int_equal(tr_cuda_plan_workspace(plan, machine, &bytes), TR_OK);
    const tr_cuda_operands operands = {.workspace = workspace, .stream = &s};
    assert_int_equal(tr_cuda_plan_run(plan, machine, &operands, check_pass), TR_OK);
    assert_true((int64_t)bytes >= s.state_bytes && (bytes == 0) == (s.passes == 1));
    return s;
}

#endif
