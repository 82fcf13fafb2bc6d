/* The tiling data that a host hands to an Ascend reduction kernel. Device code may include this file.
 *
 * GM is global memory and UB one core's Unified Buffer. An A axis is kept and an R axis reduced. In the formulas,
 * e is the bytes of an input element, bs = block bytes / e, and up(a, b) rounds a up to a multiple of b. Fields
 * that end in _size are bytes, and whole blocks. Kernels compute in float32 and store results of at most e bytes. */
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
    TR_ASCEND_ARA_ROW_SPLIT = 7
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
 * and folds their results in order. A tile has k = up(r_chunk, bs) elements in AR, and k = r_chunk * tile_a0_len in
 * ARA. It gives `lanes` results: 1 in AR, tile_a0_len in ARA.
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
} tr_ascend_branch_tiling;

#endif
