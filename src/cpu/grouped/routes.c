#include "cpu/grouped/routes.h"

#include <string.h>

#include "cpu/grouped/feed.h"

static tr_range between(int64_t first, int64_t end)
{
    return (tr_range){first, tr_max(0, end - first)};
}

tr_range tr_span_of(const tr_group_plan *plan, tr_range groups)
{
    const int64_t end = groups.first + groups.count;
    if (plan->route == TR_BY_SEARCH)
        return between(tr_find_label(&plan->labels, groups.first), tr_find_label(&plan->labels, end));
    if (plan->route == TR_BY_ROSTER && !plan->roster.members)
        return between(plan->roster.starts[groups.first], plan->roster.starts[end]);
    return between(0, plan->labels.length);
}

/* By the labels */

/* Drops the rows of a block that have spare slots, without a branch for each. */
static void drop_spare_rows(tr_block *block, tr_group_scratch *scratch, int32_t groups)
{
    int32_t *slots = scratch->slots;
    int64_t *positions = scratch->positions;
    const int64_t first = block->first;
    const int64_t count = block->count;
    ptrdiff_t kept = 0;
#pragma GCC unroll 4
    for (int64_t row = 0; row < count; row++) {
        const int32_t slot = slots[row];
        slots[kept] = slot;
        positions[kept] = first + row;
        kept += slot < groups;
    }
    block->count = (int)kept;
    block->positions = positions;
}

static bool follow_labels(const tr_batch *batch, tr_group_scratch *scratch, tr_range positions, char *table)
{
    const tr_group_plan *plan = batch->plan;
    const int32_t lowest = (int32_t)batch->groups.first;
    const int32_t groups = (int32_t)batch->groups.count;
    int64_t *tallies = tr_tallies_of(batch, table);
    const int64_t end = positions.first + positions.count;
    for (int64_t first = positions.first; first < end; first += TR_BLOCK_ROWS) {
        tr_block block = {.count = (int)tr_min(TR_BLOCK_ROWS, end - first), .first = first};
        tr_label_survey survey = tr_read_labels(&plan->labels, first, block.count, scratch->slots);
        if (survey.highest >= plan->labels.groups)
            return false;
        block.has_runs = tr_has_runs(survey, block.count,
                                     plan->kind == TR_ONE_SLICE ? TR_SHORTEST_SCALAR_RUN : TR_SHORTEST_VECTOR_RUN);
        int placed = block.count;
        if (lowest > 0 || survey.has_negative || survey.highest >= groups)
            placed = plan->machine.isa->grouped->labels->place(scratch->slots, block.count, lowest, groups);
        if (placed == 0)
            continue;

        /* Dropping a row of a transposed tile would cost the transposition. A single slice gains if many rows go. */
        const int too_few = plan->kind == TR_ADJACENT ? block.count : plan->kind == TR_APART ? 0 : block.count * 2 / 3;
        if (placed < too_few)
            drop_spare_rows(&block, scratch, groups);
        else if (placed < block.count * 7 / 8)
            block.has_runs = false; /* Neighbouring rows have different spare slots. */
        survey.has_negative = false;
        if (tallies)
            tr_tally_labels(plan->machine.isa, scratch->slots, block.count, survey, groups, tallies);
        tr_feed(batch, scratch, block, table);
    }
    return true;
}

/* By the roster */

/* Returns the first index in a group's part of the roster whose member is at least `position`. */
static int64_t find_member(const tr_roster *roster, int64_t group, int64_t position)
{
    int64_t low = roster->starts[group];
    int64_t high = roster->starts[group + 1];
    if (!roster->members)
        return tr_max(low, tr_min(position, high));
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (roster->members[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void follow_roster(const tr_batch *batch, tr_group_scratch *scratch, tr_range positions, char *table)
{
    const tr_roster *roster = &batch->plan->roster;
    const bool takes_all = batch->plan->segments == 1;
    tr_block block = {.positions = scratch->positions, .has_runs = true};
    for (int32_t slot = 0; slot < batch->groups.count; slot++) {
        const int64_t group = batch->groups.first + slot;
        const int64_t first = takes_all ? roster->starts[group] : find_member(roster, group, positions.first);
        const int64_t end =
            takes_all ? roster->starts[group + 1] : find_member(roster, group, positions.first + positions.count);
        for (int64_t i = first; i < end; i++) {
            scratch->slots[block.count] = slot;
            scratch->positions[block.count++] = roster->members ? roster->members[i] : i;
            if (block.count == TR_BLOCK_ROWS) {
                tr_feed(batch, scratch, block, table);
                block.count = 0;
            }
        }
    }
    tr_feed(batch, scratch, block, table);
}

bool tr_fill_table(const tr_batch *batch, tr_group_scratch *scratch, tr_range positions, char *table)
{
    const tr_group_plan *plan = batch->plan;
    const int64_t slots = batch->groups.count + plan->spare_slots;
    tr_table_of(plan, tr_tier_of(batch))->clear(table, tr_entries_of(batch, slots));
    if (tr_tallies_of(batch, table))
        memset(tr_tallies_of(batch, table), 0, (size_t)(batch->groups.count + TR_SPARE_SLOTS) * sizeof(int64_t));
    if (positions.count == 0)
        return true;
    tr_start_feeding(batch, scratch);
    if (plan->route != TR_BY_ROSTER)
        return follow_labels(batch, scratch, positions, table);
    follow_roster(batch, scratch, positions, table);
    return true;
}
