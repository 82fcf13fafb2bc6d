#include "cpu/grouped/finalize.h"

#include <string.h>

#include "core/types.h"
#include "cpu/ops/casts.h"
#include "cpu/ops/kernel_facts.h"
#include "cpu/run/finalize.h"
#include "runtime/fp_state.h"

/* The groups of a batch that go through the maps together. */
typedef struct piece {
    const tr_batch *batch;
    tr_group_scratch *scratch;
    tr_range groups;
    int64_t count; /* Of states, the spare lanes included. */
    tr_states states;
    double *counts;
    char *shifts;
} piece;

static void store(const piece *p, int view, const char *dense)
{
    const tr_group_plan *plan = p->batch->plan;
    tr_store_rows(&plan->views[view], plan->machine.isa, p->groups, p->batch->slices, plan->pitch, dense);
}

static void count_by_sizes(const piece *p)
{
    const int64_t *sizes = p->batch->plan->roster.sizes + p->groups.first;
    const int64_t pitch = p->batch->plan->pitch;
    for (int64_t group = 0; group < p->groups.count; group++)
        for (int64_t lane = 0; lane < pitch; lane++)
            p->counts[group * pitch + lane] = (double)sizes[group];
}

/* Returns false if a map found the states inaccurate. */
static bool run_outlet(const piece *p, const tr_outlet *outlet)
{
    const tr_group_plan *plan = p->batch->plan;
    const tr_pass *pass = &p->batch->planned->pass;
    const tr_chain *chain = &outlet->chains[p->batch->tier];
    tr_staging *room = &p->scratch->staging;
    bool inaccurate = false;
    tr_map_args args = pass->args;
    args.inaccurate = &inaccurate;
    args.plane_stride = args.target_plane_stride = p->states.plane_stride;
    args.counts = pass->counts_vary ? p->counts : NULL;
    args.shifts = pass->shifted ? p->shifts : NULL;
    if (outlet->destination != TR_TO_COUNTS)
        tr_set_divisors(&args, outlet, plan->machine.isa, p->count, room);

    char *target = outlet->destination == TR_TO_COUNTS   ? (char *)p->counts
                   : outlet->destination == TR_TO_SHIFTS ? p->shifts
                                                         : p->scratch->states[1][outlet->plane];
    tr_chain_run(chain, plan->machine.isa, target, p->states.data, p->count, &args, room->chain);
    if (chain->length == 0)
        memcpy(target, p->states.data, (size_t)p->count * tr_dtypes[outlet->dtype].size);
    if (outlet->destination == TR_TO_OUTPUT || outlet->destination == TR_TO_SECOND_OUTPUT)
        store(p, outlet->destination == TR_TO_SECOND_OUTPUT, target);
    return !inaccurate;
}

/* A last pass that has no outlets leaves its final states as the summary. */
static void store_summary(const piece *p)
{
    const bool has_outlets = p->batch->planned->pass.outlet_count > 0;
    for (int plane = 0; plane < p->batch->plan->format->planes; plane++)
        store(p, plane, p->scratch->states[has_outlets][plane]);
    if (p->batch->plan->stores_counts)
        store(p, TR_COUNTS_VIEW, (const char *)p->counts);
}

static bool needs_rescue(const tr_batch *batch)
{
    return tr_fp_take_flags(batch->planned->pass.fp_flags) && batch->tier + 1 < batch->planned->tier_count;
}

static tr_verdict move_shifts(const piece *p)
{
    const tr_pass *pass = &p->batch->planned->pass;
    const tr_map map = pass->reshifter ? pass->reshifter(tr_tier_of(p->batch)->accumulator) : TR_NO_MAP;
    if (!map)
        return TR_TIER_FAILED;
    tr_map_args args = pass->args;
    args.plane_stride = p->states.plane_stride;
    args.counts = pass->counts_vary ? p->counts : NULL;
    p->batch->plan->machine.isa->maps[map](p->shifts, p->states.data, p->count, &args);
    return TR_SHIFTS_MOVED;
}

static tr_verdict finalize_piece(const piece *p, bool may_move)
{
    const tr_group_plan *plan = p->batch->plan;
    const tr_pass *pass = &p->batch->planned->pass;
    if (pass->initial_kernel)
        tr_include_initial(pass, p->batch->tier, plan->machine.isa, p->states, p->count);
    if (needs_rescue(p->batch))
        return TR_TIER_FAILED;
    if (pass->counts_vary && plan->program.needs_sizes)
        count_by_sizes(p);
    bool accurate = true;
    for (int i = 0; i < pass->outlet_count; i++)
        accurate &= run_outlet(p, &pass->outlets[i]);
    if (needs_rescue(p->batch) && pass->rescues_outlets)
        return TR_TIER_FAILED;
    if (plan->format && p->batch->planned == &plan->program.passes[plan->program.pass_count - 1])
        store_summary(p);
    const tr_verdict verdict = accurate || !may_move ? TR_DONE : move_shifts(p);
    tr_fp_take_flags(pass->fp_flags);
    return verdict;
}

tr_verdict tr_finalize_table(const tr_batch *batch, tr_group_scratch *scratch, const char *table, bool may_move)
{
    const tr_group_plan *plan = batch->plan;
    const tr_group_tier *tier = tr_tier_of(batch);
    const int64_t at_once = TR_MAP_LENGTH / plan->pitch;
    const ptrdiff_t slot_bytes = tr_slot_bytes(plan, tier);
    tr_verdict verdict = TR_DONE;
    for (int64_t done = 0; done < batch->groups.count && verdict != TR_TIER_FAILED; done += at_once) {
        const int64_t groups = tr_min(at_once, batch->groups.count - done);
        const piece p = {batch,
                         scratch,
                         {batch->groups.first + done, groups},
                         groups * plan->pitch,
                         {scratch->states[0][0], TR_MAP_BYTES},
                         batch->counts ? batch->counts + done * plan->pitch : scratch->counts,
                         batch->shifts + done * plan->pitch * plan->program.shift_bytes};
        tr_table_of(plan, tier)->settle(table + done * slot_bytes, groups * tr_slot_entries(plan, tier), p.states);

        /* The initial value is merged into whole vectors, whose spare lanes must raise no flag. */
        const tr_kernel_facts *facts = &tr_kernels[tier->accumulator];
        for (int plane = 0; batch->planned->pass.initial_kernel && plane < facts->planes; plane++)
            memset(scratch->states[0][plane] + p.count * facts->lane_bytes, 0, TR_MAX_VECTOR_BYTES);
        const tr_verdict own = finalize_piece(&p, may_move);
        verdict = own > verdict ? own : verdict;
    }
    return verdict;
}

void tr_load_given_means(const tr_batch *batch, tr_group_scratch *scratch)
{
    const tr_group_plan *plan = batch->plan;
    const tr_output_view *means = &plan->views[TR_MEANS_VIEW];
    const ptrdiff_t slot_bytes = plan->pitch * plan->program.shift_bytes;
    tr_staging *room = &scratch->staging;
    tr_chain widen = {0};
    tr_chain_add_cast(&widen, plan->result_dtype, tr_working_dtype(plan->result_dtype));
    memset(batch->shifts, 0, (size_t)(batch->groups.count * slot_bytes));
    for (int64_t slot = 0; slot < batch->groups.count; slot++) {
        char *shifts = batch->shifts + slot * slot_bytes;
        tr_layout_gather(&means->columns, plan->machine.isa,
                         means->data + (batch->groups.first + slot) * means->group_stride, batch->slices.first,
                         batch->slices.count, room->elements);
        tr_chain_run(&widen, plan->machine.isa, shifts, room->elements, batch->slices.count, &batch->planned->pass.args,
                     room->chain);
        if (widen.length == 0)
            memcpy(shifts, room->elements, (size_t)(batch->slices.count * plan->program.shift_bytes));
    }
}
