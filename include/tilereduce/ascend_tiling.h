/* The tiling data that a host hands to an Ascend reduction kernel. Device code may include this file.
 *
 * GM is global memory and UB one core's Unified Buffer. An A axis is kept and an R axis reduced. In the formulas,
 * e is the bytes of an input element, bs = block bytes / e, and up(a, b) rounds a up to a multiple of b. Fields
 * that end in _size are bytes, and whole blocks. Except in the Dense template, kernels compute in float32 and store
 * results of at most e bytes. */
#ifndef TILEREDUCE_ASCEND_TILING_H
#define TILEREDUCE_ASCEND_TILING_H

#include <stdint.h>

#define TR_ASCEND_MAX_AXES 9

/* What ReduceProd needs as scratch along rows, even when it may destroy its source. */
#define TR_ASCEND_PROD_SCRATCH_BYTES 256

/* Which kernel runs, and so which structure it reads. The value is the tiling key. */
typedef enum tr_ascend_template {
    TR_ASCEND_BASE = 0,  /* tr_ascend_tree_tiling; cores share out A */
    TR_ASCEND_GROUP = 1, /* tr_ascend_tree_tiling; cores share out R too, and meet at a barrier */
    TR_ASCEND_EMPTY = 2, /* tr_ascend_empty_tiling */
    /* tr_ascend_branch_tiling: */
    TR_ASCEND_AR_FULL_LOAD = 4,
    TR_ASCEND_AR_COLUMN_SPLIT = 5,
    TR_ASCEND_ARA_FULL_LOAD = 6,
    TR_ASCEND_ARA_ROW_SPLIT = 7,
    TR_ASCEND_DENSE = 8 /* tr_ascend_dense_tiling */
} tr_ascend_template;

/* Base and Group, with the fields in the vendor's order.
 *
 * Even axes are A and odd axes R. A tile holds a_ub_factor positions of axis a_split_idx with every A axis to its
 * right, and the same for R; the last axis is padded to a multiple of bs. With
 *
 *     a_unit = a_ub_factor * inner_a_prod_align        r_unit = r_ub_factor_align * inner_r_prod_align
 *
 * a tile in UB is the matrix [a_unit, r_unit] if the last axis is R, and [r_unit, a_unit] if it is A. Of its axes,
 * the innermost is the burst of a copy, the next that is longer than 1 is the burst count, and the others are loops.
 * The planner checks that copy against the chip's limits.
 *
 *     buffer    count (default)   bytes each
 *     input     pre (2)           pre_buf_size: the raw tile and its float32 copy
 *     partner   pre_ext (1)       pre_buf_size; for prod, at least TR_ASCEND_PROD_SCRATCH_BYTES
 *     output    post (1)          post_buf_size
 *     tree      1                 cache_buf_ub_size
 *
 * The partner buffer is also the scratch of the pattern reductions, which run with isReuseSource. The half copy that
 * 1-byte input passes through fits in the spare three quarters of the raw tile's buffer.
 *
 * Group stores float32 partials in a dense [r_group_cnt, outputs] workspace, and after the barrier reads it in strips
 * of min(down(pre_buf_size / 4 / r_group_cnt, block / 4), post_buf_size / e, outputs) columns, which is never 0. A
 * strip's float32 result always fits the partner buffer, but not always the tree's. */
typedef struct tr_ascend_tree_tiling {
    int32_t axis_num;
    int64_t axis_shape[TR_ASCEND_MAX_AXES];  /* spare slots hold 1 */
    int64_t axis_stride[TR_ASCEND_MAX_AXES]; /* in elements; spare slots hold 0 */
    int64_t a_loop_cnt_total;                /* tiles along A */
    int64_t a_split_chunk_cnt;               /* of which along the cut axis */
    int64_t a_big_core_loop_cnt;             /* Base: A tiles of each of the first a_big_core_cnt cores */
    int64_t a_small_core_loop_cnt;           /* Base: A tiles of each other core */
    int32_t a_big_core_cnt;
    int32_t used_core_num; /* Group: a_loop_cnt_total * r_group_cnt */
    int32_t a_split_idx;
    int32_t r_split_idx;
    int64_t a_ub_factor;       /* if it cuts the last axis: a multiple of bs */
    int64_t r_ub_factor;       /* the same, or the whole axis */
    int64_t r_ub_factor_align; /* up(r_ub_factor, bs) if it cuts the last axis, else r_ub_factor */
    int64_t inner_a_prod_align;
    int64_t inner_r_prod_align;
    int64_t r_loop_cnt_total;  /* tiles along R */
    int64_t pre_buf_size;      /* a_unit * r_unit * 4 */
    int64_t post_buf_size;     /* up(a_unit * 4, block) */
    int64_t cache_buf_ub_size; /* 16384: a row of up(a_unit * 4, block) for each level of the tree */
    int64_t r_group_cnt;       /* 0 in Base */
    float inv_r_total;         /* mean's scale */
} tr_ascend_tree_tiling;

/* A tensor with no elements. Cores fill a_total outputs in chunks of a_ub_factor; with no outputs, every field is 0.
 * UB holds `post` (by default 1) buffers of post_buf_size. */
typedef struct tr_ascend_empty_tiling {
    int32_t used_core_num;
    int64_t a_total;
    int64_t a_ub_factor;
    int32_t a_big_core_cnt;
    int64_t a_big_core_loop_cnt;
    int64_t a_small_core_loop_cnt;
    int64_t post_buf_size; /* up(a_ub_factor * 4, block) */
} tr_ascend_empty_tiling;

/* The four branches, which see the input as (a1, r, a0) and never divide r among cores.
 *
 * A work item is one row (AR, where a0 is 1) or one strip of tile_a0_len columns (ARA), numbered with strips varying
 * fastest. Core k starts at item k * items_per_core. It reads an item in r_chunk_cnt chunks, the last perhaps short,
 * and folds their results in order. AR full load takes items_per_copy rows at once. A tile has
 * k = items_per_copy * up(r_chunk, bs) elements in AR, and k = r_chunk * tile_a0_len in ARA. It gives `lanes` results:
 * items_per_copy in AR, tile_a0_len in ARA.
 *
 *     buffer    count   bytes each
 *     input     2       in_buf_size      = k * e
 *     half      1       half_buf_size    = k * 2 if e is 1, else 0 (no cast joins 8 bits and float32)
 *     float     1       float_buf_size   = k * 4 if e is below 4, else 0 (float32 is reduced where it lands)
 *     running   1       running_buf_size = up(lanes * 4, block)
 *     chunk     1       chunk_buf_size   = the same in the split branches, else 0
 *     output    2       out_buf_size     = up(lanes * e, block)
 *     scratch   1       tmp_buf_size     = max(4096, 4 * up(2 * ceil(k / 64), 8)); planned tiles keep it at 4096
 *
 * The scratch serves the count forms, and the pattern forms with isReuseSource. */
typedef struct tr_ascend_branch_tiling {
    int64_t a1, r, a0;
    int64_t r_chunk;     /* r under full load; at most 255 in ARA */
    int64_t r_chunk_cnt; /* 1 under full load, and for AR rows just too long for it */
    int64_t tile_a0_len; /* 1 in AR; in ARA a multiple of 256 / e, even if a0 is shorter */
    int64_t a0_tile_cnt;
    int64_t item_cnt; /* a1 * a0_tile_cnt */
    int64_t items_per_core;
    int64_t last_core_items;
    int32_t used_core_num;
    float inv_r_total; /* mean's scale */
    int64_t in_buf_size;
    int64_t half_buf_size;
    int64_t float_buf_size;
    int64_t running_buf_size;
    int64_t chunk_buf_size;
    int64_t out_buf_size;
    int64_t tmp_buf_size;
    int64_t items_per_copy; /* 1 except in AR full load */
} tr_ascend_branch_tiling;

/* How the partial results of the groups that divide R become results. */
typedef enum tr_ascend_combine {
    TR_ASCEND_FLAT_COMBINE = 0, /* one barrier; then each core reduces some columns of all the partial rows */
    TR_ASCEND_TREE_COMBINE      /* rounds that halve the partial rows, with a barrier before each */
} tr_ascend_combine;

/* The most elements in a Dense tile. Sums of that many 16-bit digits fit an int32, and their offsets a float32. */
#define TR_ASCEND_MAX_DENSE_TILE 32768

/* Dense: the bytes from one of the workspace's counters to the next. Cores that touch one such span take turns. */
#define TR_ASCEND_COUNTER_BYTES 512

/* Dense: tiles that keep the input's own order in UB, so that a short last axis costs no padding and no short bursts.
 *
 * The axes are those of Base. A tile has row_cnt rows, which are positions of axis row_axis. A row holds row_factor
 * positions of the next axis, with all the axes of both kinds to its right, so it is contiguous. Rows that are whole
 * and as long as row_pitch arrive as one burst. Otherwise each is a burst, and row_pitch is whole blocks.
 *
 * One of those two axes is R. The kernel folds it in halves until fold_len positions are left, the fewest that fill
 * whole blocks. It then gathers each R position that is left into a row of results, and folds those rows too. So
 * float32 (2048, 3) over axis 0 is folded to (8, 3), which is three blocks, and gathered into 8 rows of 3.
 *
 * A result in the making is one number in each of 1 to 3 planes: a value and its index for argmax and argmin, and three
 * digits to the base 65536 for a sum of integers narrower than 64 bits. A work item is one group's share of the R tiles
 * of one A tile. With several groups, the workspace holds a dense [planes, r_group_cnt, outputs] array of partials. The
 * dynamic and steal schedules keep a counter for each core in front of it.
 *
 *     buffer     count   holds
 *     input      2       a tile as it arrives, or strip_len columns of the partial rows that are combined at once
 *     tile       1       its planes, if they differ from the input; the scratch that builds the tables
 *     spread     1       the planes of the gathered rows; the half copy that 1-byte types pass through
 *     offsets    1       the tables that Gather reads
 *     indices    1       argmax and argmin: each element's R position in the tile, and the place of its result
 *     spare      1       the temporaries of a carry or of a comparison
 *     tree       1       a row of results for each binary digit of an item's count of tiles
 *     output     2       results or partials on their way out */
typedef struct tr_ascend_dense_tiling {
    int32_t axis_num;
    int64_t axis_shape[TR_ASCEND_MAX_AXES];
    int64_t axis_stride[TR_ASCEND_MAX_AXES];
    int32_t used_core_num;
    int32_t row_axis;
    int64_t row_cnt;
    int64_t row_factor;
    int64_t row_pitch; /* in elements */
    int64_t fold_len;  /* or all of the tile's positions, to gather without folding */
    int64_t a_loop_cnt_total;
    int64_t r_loop_cnt_total;
    int64_t r_group_cnt; /* 1 if R stays on one core */
    int64_t strip_len;   /* 0 with one group */
    int32_t schedule;    /* a tr_schedule, but not the default */
    int32_t combine;     /* a tr_ascend_combine */
    float inv_r_total;   /* mean's scale */
    int64_t in_buf_size;
    int64_t tile_buf_size;
    int64_t spread_buf_size;
    int64_t offset_buf_size;
    int64_t index_buf_size;
    int64_t spare_buf_size;
    int64_t tree_buf_size;
    int64_t out_buf_size;
} tr_ascend_dense_tiling;

#endif
