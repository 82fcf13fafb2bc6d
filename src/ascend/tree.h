/* The geometry of the Base and Group templates. Two cuts and a group count decide everything else. */
#ifndef TR_ASCEND_TREE_H
#define TR_ASCEND_TREE_H

#include "ascend/job.h"

enum { TR_ASCEND_TREE_BYTES = 16384, TR_ASCEND_MAX_LANES = TR_ASCEND_TREE_BYTES / TR_ASCEND_LANE_BYTES };

/* One side of a tile: `factor` positions of `axis`, with all the axes of its kind to its right. */
typedef struct tr_ascend_cut {
    int axis;
    int64_t factor;
    int64_t aligned_factor;
    int64_t positions, unit; /* of a full tile, without and with padding */
    int64_t chunks, loops;   /* tiles along the axis, and along the whole side */
} tr_ascend_cut;

typedef struct tr_ascend_tile {
    tr_ascend_cut cuts[2]; /* by side */
    int64_t groups;        /* 1 in Base */
} tr_ascend_tile;

tr_ascend_cut tr_ascend_cut_at(const tr_ascend_job *job, int axis, int64_t factor);

/* The same for a factor that may reach past the end of its axis. */
tr_ascend_cut tr_ascend_cut_of(const tr_ascend_job *job, int axis, int64_t factor);

/* The cut of one side with the largest unit within `limit`, or the smallest cut if there is none. */
tr_ascend_cut tr_ascend_largest_cut(const tr_ascend_job *job, tr_ascend_side side, int64_t limit);

/* Positions in the first `tiles` tiles of a side, allowing for short chunks. */
int64_t tr_ascend_positions_before(const tr_ascend_job *job, const tr_ascend_cut *cut, int64_t tiles);

/* The R unit that UB has room for beside an A unit, and the reverse. The second ignores the rounding of output rows. */
int64_t tr_ascend_room_for_r(const tr_ascend_job *job, int64_t a_unit);
int64_t tr_ascend_room_for_a(const tr_ascend_job *job, int64_t r_unit);

static inline int64_t tr_ascend_tile_bytes(const tr_ascend_tile *tile)
{
    return tr_ascend_capped_product(tile->cuts[TR_SIDE_A].unit, tile->cuts[TR_SIDE_R].unit * TR_ASCEND_LANE_BYTES);
}

/* Input elements in a full tile. */
static inline int64_t tr_ascend_tile_elements(const tr_ascend_tile *tile)
{
    return tile->cuts[TR_SIDE_A].positions * tile->cuts[TR_SIDE_R].positions;
}

/* The R tiles that one core folds into one result. */
static inline int64_t tr_ascend_tiles_per_result(const tr_ascend_tile *tile)
{
    return tr_ceil_div(tile->cuts[TR_SIDE_R].loops, tile->groups);
}

static inline int64_t tr_ascend_partner_bytes(const tr_ascend_job *job, int64_t tile_bytes)
{
    return job->op == TR_PROD ? tr_max(tile_bytes, TR_ASCEND_PROD_SCRATCH_BYTES) : tile_bytes;
}

int tr_ascend_tree_levels(const tr_ascend_tile *tile);

/* Group's second phase holds at least a block of each group's row in one tile buffer. */
static inline int64_t tr_ascend_max_groups(const tr_ascend_job *job, int64_t tile_bytes)
{
    return tile_bytes / job->platform.block_bytes;
}

/* The columns that Group's second phase reads at once. */
int64_t tr_ascend_strip_columns(const tr_ascend_job *job, int64_t groups, int64_t tile_bytes, int64_t output_bytes);

/* How a full tile is copied in: `calls` times `copy`, whose gaps are the largest that any tile needs. */
typedef struct tr_ascend_load {
    tr_ascend_copy copy;
    int64_t calls;
    int burst_axis; /* the axis that the bursts of a call step along, or -1 for a single burst */
} tr_ascend_load;

tr_ascend_load tr_ascend_tile_load(const tr_ascend_job *job, const tr_ascend_tile *tile);

/* Two tile shapes look unsafe in the source of A2's ReduceSum along rows, though no one has confirmed it on a chip. */
bool tr_ascend_row_sum_is_doubtful(const tr_ascend_job *job, const tr_ascend_tile *tile);

/* The cores that run a tile's template when all may be used. */
int64_t tr_ascend_tile_cores(const tr_ascend_job *job, const tr_ascend_tile *tile);

void tr_ascend_fill_tree(const tr_ascend_job *job, const tr_ascend_tile *tile, tr_ascend_tree_tiling *tiling);

/* The reverse, for a plan whose split indices and factors are in range. */
tr_ascend_tile tr_ascend_tile_of(const tr_ascend_job *job, const tr_ascend_plan *plan);

#endif
