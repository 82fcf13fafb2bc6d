#include "cpu/run/direct.h"

#include <string.h>

#include "core/types.h"
#include "cpu/run/finalize.h"
#include "runtime/fp_state.h"

static void reduce_whole_input(const tr_plan *plan, const tr_planned_pass *planned, const char *input, char *scratch)
{
    const tr_level *level = planned->levels;
    const tr_kernel_loops *loops = plan->isa->kernels[level->kernel];
    char *shifts = planned->pass.shifted ? scratch + plan->shifts : NULL;
    if (shifts && !level->along_rows) /* Spare lanes must raise no floating-point flag. */
        memset(shifts + plan->results * tr_state_bytes(level), 0, (size_t)2 * TR_MAX_VECTOR_BYTES);

    /* The fields are set one by one, as gcc would first clear them all with an instruction that is slow to start. */
    tr_tile tile;
    tile.source.data = input + planned->input.origin;
    tile.source.end = input + planned->input.highest;
    tile.source.key = &planned->pass.args.key;
    tile.source.shifts = shifts;
    tile.source.ahead = tile.source.plane_stride = 0;
    tile.source.mask_base = 0;
    tile.target = (tr_states){scratch + plan->states, plan->states_bytes};
    tile.width = level->width;
    tile.last_width = level->width;
    tile.blocks = level->width == 1 ? plan->results : plan->results / level->width;
    tile.rows = plan->reduced_count;
    tile.block_stride = level->block_stride;
    tile.row_stride = level->row_stride;
    tile.trees = level->trees;
    tile.leaves_before = tile.gaps.run = 0;
    tile.unfinished = tile.one_result = false;
    tile.cache_tree = scratch + level->cache_tree;
    tile.cache_tree_stride = level->cache_tree_bytes;
    tile.decided = NULL;
    if (level->along_rows)
        loops->rows(&tile);
    else if (level->fold)
        loops->fold(level->fold, &tile.source, tile.blocks, tile.target);
    else
        loops->columns(&tile);
}

/* Returns false if a map found the states inaccurate. */
static bool finalize(const tr_plan *plan, const tr_pass *pass, char *output, char *scratch)
{
    tr_staging *room = (tr_staging *)(scratch + plan->staging);
    bool inaccurate = false;
    tr_map_args args = pass->args;
    args.inaccurate = &inaccurate;
    args.plane_stride = plan->states_bytes;
    args.counts = pass->counts_vary ? (const double *)(scratch + plan->counts) : NULL;
    args.shifts = pass->shifted ? scratch + plan->shifts : NULL;
    for (const tr_outlet *outlet = pass->outlets; outlet < pass->outlets + pass->outlet_count; outlet++) {
        char *target = outlet->destination == TR_TO_OUTPUT   ? output
                       : outlet->destination == TR_TO_COUNTS ? scratch + plan->counts
                       : outlet->destination == TR_TO_SHIFTS ? scratch + plan->shifts
                                                             : output + plan->pair_stride;
        tr_set_divisors(&args, outlet, plan->isa, plan->results, room);
        if (outlet->chains[0].length == 0)
            memcpy(target, scratch + plan->states, (size_t)plan->results * tr_dtypes[outlet->dtype].size);
        tr_chain_run(outlet->chains, plan->isa, target, scratch + plan->states, plan->results, &args, room->chain);
    }
    return !inaccurate;
}

bool tr_run_directly(const tr_plan *plan, const char *input, char *output, char *scratch, int64_t *fewest)
{
    int flags = 0;
    for (int i = 0; i < plan->pass_count; i++)
        flags |= plan->passes[i].pass.fp_flags;
    const tr_fp_state callers = tr_fp_enter();
    tr_fp_take_flags(flags);
    bool accurate = true;
    for (const tr_planned_pass *planned = plan->passes; planned < plan->passes + plan->pass_count; planned++) {
        reduce_whole_input(plan, planned, input, scratch);
        accurate &= finalize(plan, &planned->pass, output + plan->output.origin, scratch);
    }
    accurate &= !tr_fp_take_flags(flags);
    tr_fp_leave(callers);

    const double *counts = (const double *)(scratch + plan->counts);
    for (int64_t i = 0; fewest && tr_last_pass(plan)->pass.counts_vary && i < plan->results; i++)
        *fewest = i == 0 ? (int64_t)counts[i] : tr_min(*fewest, (int64_t)counts[i]);
    return accurate;
}
