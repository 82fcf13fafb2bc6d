#include "cpu/run/direct.h"

#include <string.h>

#include "cpu/run/finalize.h"
#include "cpu/run/tile.h"
#include "runtime/fp_state.h"

static void reduce_whole_input(const tr_worker *worker)
{
    const tr_plan *plan = worker->plan;
    const tr_level *level = worker->planned->levels;
    const int64_t blocks = level->width == 1 ? plan->results : plan->results / level->width;
    tr_tile tile;
    tr_start_tile(&tile, worker, 0, (tr_block_shape){blocks, plan->reduced_count, level->width}, tr_states_of(worker));
    tr_read_input(&tile.source, worker, worker->planned->input.origin);
    if (worker->planned->pass.shifted) {
        tile.source.shifts = worker->shifts;
        if (!level->along_rows) /* Spare lanes must raise no floating-point flag. */
            memset(worker->shifts + plan->results * tr_state_bytes(level), 0, (size_t)2 * TR_MAX_VECTOR_BYTES);
    }
    tr_run_loop(worker, 0, &tile);
}

bool tr_run_directly(const tr_plan *plan, const tr_call *call, char *workspace)
{
    int flags = 0;
    for (int i = 0; i < plan->pass_count; i++)
        flags |= plan->passes[i].pass.fp_flags;
    const tr_fp_state callers = tr_fp_enter();
    tr_fp_take_flags(flags);
    bool accurate = true;
    const double *counts = NULL;
    for (int i = 0; i < plan->pass_count; i++) {
        tr_worker worker;
        tr_start_worker(&worker, plan, i, call->operands, workspace, 0);
        reduce_whole_input(&worker);
        accurate &= tr_finalize_batch(&worker, (tr_range){0, plan->results}, call->output);
        counts = tr_counts_of(&worker, 0);
    }
    accurate &= !tr_fp_take_flags(flags);
    tr_fp_leave(callers);

    for (int64_t i = 0; call->fewest && counts && i < plan->results; i++)
        *call->fewest = i == 0 ? (int64_t)counts[i] : tr_min(*call->fewest, (int64_t)counts[i]);
    return accurate;
}
