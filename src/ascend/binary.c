/* The vendor's binary-base method. */
#include "ascend/methods.h"
#include "core/split.h"

/* Step 1: enough A that a tile spans one cache line of the input. */
static tr_ascend_cut fill_cache_line(const tr_ascend_job *job)
{
    const int64_t line = tr_ascend_line_elements(job);
    int64_t spanned = 1;
    for (int i = job->axis_count - 1; i >= 0; i--) {
        const int64_t padded = tr_round_up(job->axes[i].size, job->axes[i].step);
        if (padded > line / spanned)
            return i % 2 == TR_SIDE_A ? tr_ascend_cut_at(job, i, line / spanned) : tr_ascend_cut_at(job, i - 1, 1);
        spanned *= padded;
    }
    return tr_ascend_cut_at(job, 0, job->axes[0].size);
}

/* Step 3: all of R fits, so the rest of UB goes to A. */
static tr_ascend_cut widen_a(const tr_ascend_job *job, const tr_ascend_cut *narrow, int64_t r_unit)
{
    const int64_t step = job->axes[tr_ascend_innermost(job, TR_SIDE_A)].step;
    int64_t lanes = tr_min(tr_min(tr_ascend_room_for_a(job, r_unit), job->total[TR_SIDE_A]), TR_ASCEND_MAX_LANES);
    while ((lanes = tr_round_down(lanes, step)) > narrow->unit) {
        const tr_ascend_cut wide = tr_ascend_largest_cut(job, TR_SIDE_A, lanes);
        /* As published, the step forgets that output rows are whole blocks, and can overrun UB by a few of them. */
        if (tr_ascend_room_for_r(job, wide.unit) >= r_unit)
            return wide;
        lanes = wide.unit - 1;
    }
    return *narrow;
}

tr_ascend_tile tr_ascend_binary_tile(const tr_ascend_job *job)
{
    tr_ascend_cut a = fill_cache_line(job);
    const tr_ascend_cut r = tr_ascend_largest_cut(job, TR_SIDE_R, tr_ascend_room_for_r(job, a.unit)); /* step 2 */
    if (r.loops == 1)
        a = widen_a(job, &a, r.unit);
    tr_ascend_tile tile = {.cuts = {a, r}};
    tile.groups = tr_min(tr_group_count(a.loops, r.loops, job->platform.cores),
                         tr_ascend_max_groups(job, tr_ascend_tile_bytes(&tile)));
    return tile;
}
