/* The default method's search for Base or Group: a few dozen tiles that divide evenly among the cores, ranked by the
 * cost model.
 *
 * Tiles that meet two floors, on their size and their bursts, beat all that do not. binary's tile is the first
 * candidate, and wins ties. */
#include <float.h>

#include "ascend/cost.h"
#include "ascend/methods.h"

/* The vendor reports that copies reach full bandwidth at 16 KiB. A 1-byte tile of that size would leave nothing to
 * choose, because UB reserves four bytes an element, so the floor is also at most 8192 elements. */
enum { LEAST_TILE_BYTES = 16384, LEAST_TILE_ELEMENTS = 8192 };

/* The shortest burst with a published timing. The model is not trusted to ask for shorter ones than it must. */
enum { LEAST_BURST_BYTES = 128 };

typedef struct search {
    const tr_ascend_job *job;
    int64_t floor;       /* elements that a tile should hold */
    int64_t burst_floor; /* bytes */
    int64_t cores;       /* as many as can each be given such a tile */
    tr_ascend_tile best;
    double best_score;
    bool best_is_large;
} search;

/* The smallest cut that makes at most `loops` tiles of a side, with bursts in multiples of `grain` elements. */
static tr_ascend_cut cut_into(const tr_ascend_job *job, tr_ascend_side side, int64_t loops, int64_t grain)
{
    int axis = tr_ascend_innermost(job, side);
    while (job->axes[axis].outer > loops)
        axis -= 2;
    const tr_ascend_axis *at = &job->axes[axis];
    const int64_t factor = tr_ceil_div(at->size, loops / at->outer);
    return tr_ascend_cut_of(job, axis, axis == job->axis_count - 1 ? tr_round_up(factor, grain) : factor);
}

/* The smallest cut that holds `positions`, or the whole side. */
static tr_ascend_cut cut_holding(const tr_ascend_job *job, tr_ascend_side side, int64_t positions)
{
    int axis = tr_ascend_innermost(job, side);
    while (axis >= 2 && job->axes[axis - 2].inner < positions)
        axis -= 2;
    const tr_ascend_axis *at = &job->axes[axis];
    return tr_ascend_cut_of(job, axis, tr_round_up(tr_ceil_div(positions, at->inner), at->step));
}

typedef struct bounds {
    int64_t least_positions, most_unit;
    int64_t workers, grain;
} bounds;

/* Finds how many rounds the workers need with the largest cut, then shrinks the cut until those rounds are full. */
static tr_ascend_cut even_cut(const tr_ascend_job *job, tr_ascend_side side, bounds within)
{
    const tr_ascend_cut largest = tr_ascend_largest_cut(job, side, within.most_unit);
    tr_ascend_cut cut = cut_into(job, side, tr_round_up(largest.loops, within.workers), within.grain);
    if (cut.positions < within.least_positions)
        cut = cut_holding(job, side, within.least_positions);
    return cut.unit <= largest.unit ? cut : largest;
}

/* Shortens the axis that a copy's bursts step along until the chip can make the copy. */
static tr_ascend_load make_copy_legal(const tr_ascend_job *job, tr_ascend_tile *tile)
{
    tr_ascend_load load = tr_ascend_tile_load(job, tile);
    while (load.burst_axis >= 0 && !tr_ascend_copy_is_legal(job->chip, &load.copy)) {
        const int64_t factor = load.copy.bursts > TR_ASCEND_MAX_BURSTS ? TR_ASCEND_MAX_BURSTS : 1;
        tile->cuts[load.burst_axis % 2] = tr_ascend_cut_at(job, load.burst_axis, factor);
        load = tr_ascend_tile_load(job, tile);
    }
    return load;
}

static bool fits(const tr_ascend_job *job, const tr_ascend_tile *tile)
{
    const int64_t tile_bytes = tr_ascend_tile_bytes(tile);
    const int64_t row_bytes = tr_ascend_row_bytes(job, tile->cuts[TR_SIDE_A].unit);
    const int64_t buffers = job->buffers.pre * tile_bytes + job->buffers.post * row_bytes +
                            job->buffers.pre_ext * tr_ascend_partner_bytes(job, tile_bytes);
    return buffers + TR_ASCEND_TREE_BYTES <= job->platform.ub_bytes &&
           tr_ascend_tree_levels(tile) * row_bytes <= TR_ASCEND_TREE_BYTES && !tr_ascend_row_sum_is_doubtful(job, tile);
}

static void consider(search *state, tr_ascend_tile tile)
{
    const tr_ascend_job *job = state->job;
    const tr_ascend_load load = make_copy_legal(job, &tile);
    const tr_ascend_cut *a = &tile.cuts[TR_SIDE_A];
    const tr_ascend_cut *r = &tile.cuts[TR_SIDE_R];
    if (tile.groups > 1) {
        const int64_t most = tr_min(tr_min(tile.groups, job->platform.cores / a->loops),
                                    tr_ascend_max_groups(job, tr_ascend_tile_bytes(&tile)));
        tile.groups = tr_max(tr_min(most, r->loops), 1);
    }
    if (!fits(job, &tile) || !tr_ascend_copy_is_legal(job->chip, &load.copy))
        return;
    const bool large = tr_ascend_tile_elements(&tile) >= state->floor && load.copy.burst_bytes >= state->burst_floor;
    if (state->best_is_large && !large)
        return;
    const tr_ascend_work work = tr_ascend_tree_work(job, &tile, &load, tr_ascend_tile_cores(job, &tile));
    const double score = tr_ascend_score(job, &work);
    if (score < state->best_score || large != state->best_is_large) {
        state->best = tile;
        state->best_score = score;
        state->best_is_large = large;
    }
}

/* Completes an A cut with the R cut that suits a number of groups. */
static void try_a_cut(search *state, const tr_ascend_cut *a, int64_t groups, int64_t grain)
{
    const tr_ascend_job *job = state->job;
    if (a->unit > TR_ASCEND_MAX_LANES)
        return;
    const bounds within = {tr_ceil_div(state->floor, a->positions), tr_ascend_room_for_r(job, a->unit), groups, grain};
    consider(state, (tr_ascend_tile){{*a, even_cut(job, TR_SIDE_R, within)}, groups});
}

/* Base: the widest tile that holds all of R, then every power of two of lanes. */
static void try_base(search *state, int64_t grain)
{
    const tr_ascend_job *job = state->job;
    const int64_t r_unit = tr_ascend_cut_at(job, 1, job->axes[1].size).unit;
    const int64_t whole_r_lanes = tr_min(tr_ascend_room_for_a(job, r_unit), TR_ASCEND_MAX_LANES);
    bounds within = {tr_ceil_div(state->floor, job->total[TR_SIDE_R]), whole_r_lanes, state->cores, grain};
    if (whole_r_lanes > 0) {
        const tr_ascend_cut a = even_cut(job, TR_SIDE_A, within);
        try_a_cut(state, &a, 1, grain);
    }
    const int64_t narrowest = job->axes[tr_ascend_innermost(job, TR_SIDE_A)].step;
    int64_t tried = INT64_MAX;
    for (within.most_unit = TR_ASCEND_MAX_LANES; within.most_unit >= narrowest; within.most_unit /= 2) {
        if (within.most_unit >= tried)
            continue;
        const tr_ascend_cut a = even_cut(job, TR_SIDE_A, within);
        try_a_cut(state, &a, 1, grain);
        tried = a.unit;
    }
}

/* Group: each way to arrange the cores as A tiles times groups. */
static void try_groups(search *state, int64_t grain)
{
    int64_t tried = 0;
    for (int64_t groups = state->cores; groups >= 2; groups = state->cores / (state->cores / groups + 1)) {
        const tr_ascend_cut a = cut_into(state->job, TR_SIDE_A, state->cores / groups, grain);
        if (a.unit != tried)
            try_a_cut(state, &a, state->cores / a.loops, grain);
        tried = a.unit;
    }
}

static int64_t least_tile_elements(const tr_ascend_job *job, const tr_ascend_tile *binary)
{
    const int64_t wanted = tr_min(LEAST_TILE_BYTES / job->element_bytes, LEAST_TILE_ELEMENTS);
    const int64_t elements = tr_ascend_tile_elements(binary);
    if (elements >= wanted)
        return wanted;
    /* The tensor or UB is small, and binary's tile is the floor; or it is mostly padding, which then counts. */
    const int64_t padded = tr_ascend_tile_bytes(binary) / TR_ASCEND_LANE_BYTES;
    return tr_min(elements, tr_ceil_div(elements * LEAST_TILE_ELEMENTS, padded));
}

tr_ascend_tile tr_ascend_balanced_tile(const tr_ascend_job *job)
{
    const tr_ascend_tile binary = tr_ascend_binary_tile(job);
    const tr_ascend_tile smallest = {
        {tr_ascend_largest_cut(job, TR_SIDE_A, 0), tr_ascend_largest_cut(job, TR_SIDE_R, 0)}, 1};
    search state = {.job = job,
                    .floor = least_tile_elements(job, &binary),
                    .burst_floor = tr_min(LEAST_BURST_BYTES, tr_ascend_tile_load(job, &binary).copy.burst_bytes),
                    .best = smallest,
                    .best_score = DBL_MAX};
    state.cores = tr_min(tr_ceil_div(job->total[TR_SIDE_A] * job->total[TR_SIDE_R], state.floor), job->platform.cores);

    consider(&state, binary);
    try_base(&state, job->block_elements);
    try_groups(&state, job->block_elements);

    /* Where rows start on cache lines, bursts of whole lines stay aligned. */
    const int64_t line = tr_ascend_line_elements(job);
    const int64_t row = job->axes[job->axis_count - 1].size;
    if (row > line && row % line == 0) {
        try_base(&state, line);
        try_groups(&state, line);
    }
    return state.best;
}
