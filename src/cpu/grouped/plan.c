#include "cpu/grouped/plan.h"

#include <stdlib.h>

#include "core/status.h"
#include "cpu/ops/kernel_facts.h"

/* A transposition needs rows that are whole vectors of elements, or at most one. */
int64_t tr_pitch_of(const tr_group_plan *plan, int64_t width)
{
    const int64_t elements = plan->machine.isa->vector_bytes / plan->operands[TR_DATA].rows.element_bytes;
    return tr_round_up(width, plan->kind == TR_APART && width > elements ? tr_max(elements, plan->lanes) : plan->lanes);
}

int64_t tr_slot_entries(const tr_group_plan *plan, const tr_group_tier *tier, int64_t pitch)
{
    const int shift =
        tr_floor_log2(plan->machine.isa->vector_bytes) - tr_floor_log2(tr_kernels[tier->accumulator].lane_bytes);
    return plan->kind == TR_ONE_SLICE ? 1 : pitch >> shift;
}

/* This belongs to the order of summation, as tests/order_grouped.py has it. Each segment costs a table to clear and to
 * join, so their number grows only with the cube root of the positions for each group. */
static void cut_segments(tr_group_plan *plan)
{
    enum { MOST_SEGMENTS = 64, LEAST_SEGMENT = 4096 };
    const int64_t length = plan->labels.length;
    int64_t count = MOST_SEGMENTS;
    while (count > 1 && (count * LEAST_SEGMENT > length || count * count * count * plan->labels.groups > 4 * length))
        count /= 2;
    plan->segments = count;
    plan->segment_length = tr_ceil_div(length, count);
}

/* Returns the most bytes that a slot takes in any pass: in the tier that it starts with, or with `rescued` in any. */
static ptrdiff_t largest_slot(const tr_group_plan *plan, bool rescued)
{
    const int64_t pitch = tr_pitch_of(plan, plan->width);
    ptrdiff_t bytes = 0;
    for (const tr_group_pass *p = plan->program.passes; p < plan->program.passes + plan->program.pass_count; p++)
        for (int tier = p->first_tier; tier < (rescued ? p->tier_count : p->first_tier + 1); tier++)
            bytes = tr_max(bytes, tr_slot_entries(plan, &p->tiers[tier], pitch) *
                                      tr_table_of(plan, &p->tiers[tier])->entry_bytes());
    assert(bytes > 0);
    return bytes;
}

/* Returns the bytes of one table for all the groups. */
static int64_t whole_table(const tr_group_plan *plan)
{
    return plan->labels.groups * largest_slot(plan, false);
}

/* Returns the slices that fill whole vectors in every table. */
static int64_t lanes_of(const tr_group_plan *plan)
{
    int bytes = 8;
    for (const tr_group_pass *p = plan->program.passes; p < plan->program.passes + plan->program.pass_count; p++)
        for (int tier = 0; tier < p->tier_count; tier++)
            bytes = (int)tr_min(bytes, tr_kernels[p->tiers[tier].accumulator].lane_bytes);
    return plan->machine.isa->vector_bytes / bytes;
}

/* Cuts the slices into equal tiles of up to about `widest`. */
static void cut_tiles(tr_group_plan *plan, tr_tile_kind kind, int64_t widest)
{
    plan->kind = kind;
    plan->lanes = kind == TR_ONE_SLICE ? 1 : lanes_of(plan);
    plan->period = kind == TR_ADJACENT ? plan->operands[TR_DATA].columns.dims[0].size : plan->slices;
    const int64_t pieces = tr_ceil_div(plan->period, tr_pitch_of(plan, tr_min(widest, TR_MAP_LENGTH)));
    plan->width = tr_min(tr_pitch_of(plan, tr_ceil_div(plan->period, pieces)), plan->period);
    plan->tiles_per_period = tr_ceil_div(plan->period, plan->width);
    plan->tiles = plan->slices / plan->period * plan->tiles_per_period;
    plan->spare_slots = kind == TR_ADJACENT ? 0 : TR_SPARE_SLOTS;
}

/* Returns whether the elements of a row lie nearer to each other than those of a slice. */
static bool rows_are_inner(const tr_operand_view *data)
{
    const tr_dim columns = data->columns.dims[0];
    return columns.size > 1 &&
           (data->rows.dims[0].size == 1 || llabs(columns.stride) < llabs(data->rows.dims[0].stride));
}

static void choose_tiles(tr_group_plan *plan)
{
    const tr_operand_view *data = &plan->operands[TR_DATA];
    const int size = data->rows.element_bytes;
    const tr_dim inner = data->columns.dims[0];
    const int64_t lanes = lanes_of(plan);
    const bool adjacent = inner.size > 1 && inner.stride == size && !data->columns.swapped;
    if (adjacent && (inner.size == plan->slices || 2 * inner.size >= lanes)) {
        cut_tiles(plan, TR_ADJACENT, TR_TILE_ROW_BYTES / size);
    } else if (plan->slices <= tr_max(2, tr_min(lanes / 4, 4))) {
        cut_tiles(plan, TR_ONE_SLICE, 1);
    } else if (rows_are_inner(data) && inner.size >= 4 * TR_TRANSPOSED_SLICES) {
        cut_tiles(plan, TR_APART, TR_MAP_LENGTH / 2);
    } else {
        const int64_t filled = TR_TILE_ELEMENTS / tr_max(1, plan->labels.length);
        const int64_t widest = tr_min(tr_max(filled, TR_TRANSPOSED_SLICES), TR_MOST_TRANSPOSED_SLICES);
        cut_tiles(plan, TR_APART, tr_min(widest, tr_ceil_div(plan->slices, plan->threads)));
    }
}

static void choose_route(tr_group_plan *plan)
{
    const tr_operand_view *data = &plan->operands[TR_DATA];
    const int64_t row_bytes = rows_are_inner(data) ? data->columns.dims[0].size * data->rows.element_bytes : 0;
    plan->route = TR_BY_SCAN;
    const bool is_wide = plan->kind != TR_ONE_SLICE && row_bytes >= TR_ALWAYS_SORTED_ROW_BYTES;
    if (!is_wide && whole_table(plan) <= TR_SMALL_TABLE_BYTES)
        return;
    if (!is_wide && tr_labels_ascend(&plan->labels, &plan->machine))
        plan->route = TR_BY_SEARCH;
    else if (plan->kind != TR_ONE_SLICE && row_bytes >= TR_LEAST_SORTED_ROW_BYTES)
        plan->route = TR_BY_ROSTER;
    else if (plan->kind == TR_APART)
        cut_tiles(plan, TR_APART, 1);

    const bool wastes_lanes = plan->kind == TR_APART || 2 * plan->width <= plan->lanes;
    if (plan->route == TR_BY_SCAN && wastes_lanes && whole_table(plan) > TR_LARGE_TABLE_BYTES)
        cut_tiles(plan, TR_ONE_SLICE, 1);
}

static void choose_threads(tr_group_plan *plan)
{
    const double slices = (double)plan->slices;
    const double row_bytes =
        slices * TR_WORK_PER_INPUT_BYTE * (double)tr_max(4, plan->operands[TR_DATA].rows.element_bytes);
    const double work = (double)plan->labels.length * (row_bytes + TR_SCALAR_WORK_BYTES) * plan->program.pass_count +
                        (double)plan->labels.groups * slices * TR_SCALAR_WORK_BYTES;
    plan->threads = (int)fmax(1, fmin(plan->machine.threads, work / TR_BYTES_PER_THREAD));
    plan->worth_waking = work >= TR_BYTES_TO_WAKE;
}

static void cut_ranges(tr_group_plan *plan)
{
    const int64_t groups = plan->labels.groups;
    int64_t length = groups;
    if (plan->route != TR_BY_SCAN) {
        const int64_t group_bytes = tr_ceil_div(plan->labels.length, groups) * plan->operands->rows.element_bytes;
        length = tr_min(TR_BATCH_TABLE_BYTES / largest_slot(plan, false),
                        TR_BATCH_INPUT_BYTES / plan->width / tr_max(1, group_bytes));
        length = tr_min(length, tr_ceil_div(groups, tr_ceil_div(plan->threads, plan->tiles)));
    } else if (plan->segments == 1 && (plan->kind == TR_ADJACENT || whole_table(plan) > TR_SMALL_TABLE_BYTES)) {
        length = tr_ceil_div(groups, tr_ceil_div(plan->threads, plan->tiles));
    }
    plan->range_length = tr_max(1, length);
    plan->ranges = tr_ceil_div(groups, plan->range_length);

    const int64_t batches = plan->tiles * plan->ranges;
    const bool are_even = batches % plan->threads == 0 && plan->ranges == 1;
    plan->shares_segments = plan->threads > 1 && plan->segments > 1 && !are_even &&
                            batches < (int64_t)TR_MIN_TASKS_PER_THREAD * plan->threads;

    /* The entries of a rescue are larger. A table that is large already does not grow for them: the rescue then takes a
     * part of its groups at a time. */
    const int64_t slots = plan->range_length + plan->spare_slots;
    const ptrdiff_t rescued = largest_slot(plan, true);
    const int64_t roomy = tr_max((1 + plan->spare_slots) * rescued, tr_min(slots * rescued, TR_SMALL_TABLE_BYTES));
    plan->table_bytes = tr_round_up(tr_max(slots * largest_slot(plan, false), roomy), TR_CACHE_LINE_BYTES);
}

tr_status tr_plan_batches(tr_group_plan *plan, bool wants_sizes)
{
    cut_segments(plan);
    choose_threads(plan);
    choose_tiles(plan);
    choose_route(plan);
    cut_ranges(plan);
    plan->tally_bytes = 0;
    if (plan->route == TR_BY_ROSTER)
        return tr_make_roster(&plan->labels, &plan->roster);
    if (plan->program.needs_sizes && !wants_sizes && plan->tiles <= plan->threads &&
        plan->program.passes->pass.counts_vary)
        plan->tally_bytes =
            tr_round_up((plan->range_length + TR_SPARE_SLOTS) * (int64_t)sizeof(int64_t), TR_CACHE_LINE_BYTES);
    wants_sizes |= plan->program.needs_sizes && plan->tally_bytes == 0;
    return wants_sizes ? tr_size_groups(&plan->labels, &plan->machine, &plan->roster.sizes) : TR_OK;
}
