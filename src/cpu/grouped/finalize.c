#include "cpu/grouped/finalize.h"

#include <string.h>

#include "core/types.h"
#include "cpu/ops/casts.h"
#include "cpu/ops/kernel_facts.h"
#include "cpu/run/finalize.h"
#include "runtime/fp_state.h"

/* The groups of a batch that go through the maps together. */
typedef struct piece {
    tr_batch batch;
    tr_group_scratch *scratch;
    int64_t count; /* Of states, the spare lanes included. */
    tr_states states;
    const int64_t *sizes; /* Or NULL, if the pass does not take its counts from the sizes of the groups. */
} piece;

static void store(const piece *p, int view, const char *dense)
{
    const tr_group_plan *plan = p->batch.plan;
    tr_store_rows(&plan->views[view], plan->machine.isa, p->batch.groups, p->batch.slices, p->batch.pitch, dense);
}

static void count_by_sizes(const piece *p)
{
    const int64_t pitch = p->batch.pitch;
    if (pitch == 1)
        p->batch.plan->machine.isa->maps[TR_MAP_i64_to_f64]((char *)p->batch.counts, (const char *)p->sizes, p->count,
                                                            &p->batch.planned->pass.args);
    for (int64_t group = 0; pitch > 1 && group < p->batch.groups.count; group++)
        for (int64_t lane = 0; lane < pitch; lane++)
            p->batch.counts[group * pitch + lane] = (double)p->sizes[group];
}

/* Returns false if a map found the states inaccurate. */
static bool run_outlet(const piece *p, const tr_outlet *outlet)
{
    const tr_group_plan *plan = p->batch.plan;
    const tr_pass *pass = &p->batch.planned->pass;
    const tr_chain *chain = &outlet->chains[p->batch.tier];
    tr_staging *room = &p->scratch->staging;
    bool inaccurate = false;
    tr_map_args args = pass->args;
    args.inaccurate = &inaccurate;
    args.plane_stride = args.target_plane_stride = p->states.plane_stride;
    args.counts = pass->counts_vary ? p->batch.counts : NULL;
    args.shifts = pass->shifted ? p->batch.shifts : NULL;
    if (outlet->destination != TR_TO_COUNTS)
        tr_set_divisors(&args, outlet, plan->machine.isa, p->count, room);

    const bool is_result = outlet->destination == TR_TO_OUTPUT || outlet->destination == TR_TO_SECOND_OUTPUT;
    const int view = outlet->destination == TR_TO_SECOND_OUTPUT;
    char *dense =
        is_result ? tr_dense_rows(&plan->views[view], p->batch.groups, p->batch.slices, p->batch.pitch) : NULL;
    char *target = outlet->destination == TR_TO_COUNTS   ? (char *)p->batch.counts
                   : outlet->destination == TR_TO_SHIFTS ? p->batch.shifts
                   : dense                               ? dense
                                                         : p->scratch->states[1][outlet->plane];
    assert(target);
    const int64_t count = dense ? p->batch.groups.count * p->batch.slices.count : p->count;
    tr_chain_run(chain, plan->machine.isa, target, p->states.data, count, &args, room->chain);
    if (chain->length == 0)
        memcpy(target, p->states.data, (size_t)count * tr_dtypes[outlet->dtype].size);
    if (is_result && !dense)
        store(p, view, target);
    return !inaccurate;
}

/* A last pass that has no outlets leaves its final states as the summary. */
static void store_summary(const piece *p)
{
    const bool has_outlets = p->batch.planned->pass.outlet_count > 0;
    for (int plane = 0; plane < p->batch.plan->format->planes; plane++)
        store(p, plane, has_outlets ? p->scratch->states[1][plane] : p->states.data + plane * p->states.plane_stride);
    if (p->batch.plan->stores_counts)
        store(p, TR_COUNTS_VIEW, (const char *)p->batch.counts);
}

static bool needs_rescue(const tr_batch *batch)
{
    return tr_fp_take_flags(batch->planned->pass.fp_flags) && batch->tier + 1 < batch->planned->tier_count;
}

static tr_verdict move_shifts(const piece *p)
{
    const tr_pass *pass = &p->batch.planned->pass;
    const tr_map map = pass->reshifter ? pass->reshifter(tr_tier_of(&p->batch)->accumulator) : TR_NO_MAP;
    if (!map)
        return TR_TIER_FAILED;
    tr_map_args args = pass->args;
    args.plane_stride = p->states.plane_stride;
    args.counts = pass->counts_vary ? p->batch.counts : NULL;
    p->batch.plan->machine.isa->maps[map](p->batch.shifts, p->states.data, p->count, &args);
    return TR_SHIFTS_MOVED;
}

static tr_verdict finalize_piece(const piece *p, bool may_move)
{
    const tr_group_plan *plan = p->batch.plan;
    const tr_pass *pass = &p->batch.planned->pass;
    if (pass->initial_kernel)
        tr_include_initial(pass, p->batch.tier, plan->machine.isa, p->states, p->count);
    if (needs_rescue(&p->batch))
        return TR_TIER_FAILED;
    if (p->sizes)
        count_by_sizes(p);
    bool accurate = true;
    for (int i = 0; i < pass->outlet_count; i++)
        accurate &= run_outlet(p, &pass->outlets[i]);
    if (needs_rescue(&p->batch) && pass->rescues_outlets)
        return TR_TIER_FAILED;
    if (plan->format && p->batch.planned == &plan->program.passes[plan->program.pass_count - 1])
        store_summary(p);
    const tr_verdict verdict = accurate || !may_move ? TR_DONE : move_shifts(p);
    tr_fp_take_flags(pass->fp_flags);
    return verdict;
}

/* Returns the states of a piece, whose entries start at `entries`. */
static tr_states settle(const tr_batch *part, tr_group_scratch *scratch, char *entries)
{
    const tr_kernel_facts *facts = &tr_kernels[tr_tier_of(part)->accumulator];
    const bool has_initial = part->planned->pass.initial_kernel;
    if (facts->planes == 1 && !(facts->traits & TR_ORDERED) && !has_initial)
        return (tr_states){entries, 0};
    const tr_states states = {scratch->states[0][0], TR_MAP_BYTES};
    tr_table_of(part->plan, tr_tier_of(part))->settle(entries, tr_entries_of(part, part->groups.count), states);

    /* The initial value is merged into whole vectors, whose spare lanes must raise no flag. */
    for (int plane = 0; has_initial && plane < facts->planes; plane++)
        memset(scratch->states[0][plane] + part->groups.count * part->pitch * facts->lane_bytes, 0,
               TR_MAX_VECTOR_BYTES);
    return states;
}

tr_verdict tr_finalize_table(const tr_batch *batch, tr_group_scratch *scratch, char *table, tr_range slots,
                             bool may_move)
{
    const tr_group_plan *plan = batch->plan;
    const int64_t *sizes = tr_tallies_of(batch, table);
    if (plan->program.needs_sizes && !plan->tally_bytes && batch->planned->pass.counts_vary)
        sizes = plan->roster.sizes + batch->groups.first;
    const int64_t at_once = TR_MAP_LENGTH / batch->pitch;
    const int64_t end = slots.first + slots.count;
    const ptrdiff_t slot_bytes = tr_bytes_of(batch, 1);
    tr_verdict verdict = TR_DONE;
    for (int64_t first = slots.first; first < end && verdict != TR_TIER_FAILED; first += at_once) {
        piece p = {tr_part_of(*batch, (tr_range){first, tr_min(at_once, end - first)}), scratch, 0, {0}, NULL};
        p.batch.counts = p.batch.counts ? p.batch.counts : scratch->counts;
        p.count = p.batch.groups.count * batch->pitch;
        p.states = settle(&p.batch, scratch, table + first * slot_bytes);
        p.sizes = sizes ? sizes + first : NULL;
        const tr_verdict own = finalize_piece(&p, may_move);
        verdict = own > verdict ? own : verdict;
    }
    return verdict;
}

void tr_load_given_means(const tr_batch *batch, tr_group_scratch *scratch)
{
    const tr_group_plan *plan = batch->plan;
    const tr_output_view *means = &plan->views[TR_MEANS_VIEW];
    const ptrdiff_t slot_bytes = batch->pitch * plan->program.shift_bytes;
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
