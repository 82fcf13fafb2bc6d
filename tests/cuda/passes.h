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

static inline int64_t source_bytes(const tr_cuda_pass *pass)
{
    return pass->slabs * pass->rows * pass->row_values << pass->value_shift;
}

static inline tr_status check_pass(const tr_cuda_pass *pass, void *context)
{
    summary *s = context;
    if (s->passes++ == 0)
        s->first = *pass;
    else
        s->state_bytes += source_bytes(pass);
    assert_true(pass->shared_bytes <= TR_CUDA_SHARED_BYTES);
    assert_true(pass->step_count <= TR_CUDA_MAX_STEPS && (pass->step_count > 0 || pass->tiles == 1));
    assert_true(pass->copy.pitch > 1 &&
                (int64_t)pass->copy.pitch * (pass->copy.pitch + pass->shared_bytes) < (int64_t)1 << 32);

    const int64_t segments = pass->groups.value >> pass->lane_groups_shift;
    const int64_t lanes_of_a_block = pass->tiles / pass->lane_tiles.value;
    assert_int_equal(lanes_of_a_block << pass->lane_groups_shift, 1 << pass->spacing_shift);
    assert_true(segments * pass->lane_tiles.value * pass->tile_rows << pass->spacing_shift >= pass->rows);
    assert_true((int64_t)pass->strips.value * pass->strip_values >= pass->row_values);
    assert_true((int64_t)(pass->blocks / pass->strips.value / pass->groups.value) * pass->tile_slabs >= pass->slabs);
    if (pass->recipe.ordered && segments > 1) /* each block has a whole subtree */
        assert_true(lanes_of_a_block == 1 && (pass->tiles & (pass->tiles - 1)) == 0);
    if (pass->recipe.ordered && (segments > 1 || pass->lane_tiles.value > 1))
        assert_int_equal(__builtin_popcount(pass->tile_rows), 1);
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
