/* The geometry of the Dense template, which ascend_tiling.h describes. */
#ifndef TR_ASCEND_DENSE_H
#define TR_ASCEND_DENSE_H

#include "ascend/tree.h"

/* What a planner chooses. Everything else follows. */
typedef struct tr_ascend_dense_choice {
    int row_axis;
    int64_t rows, factor;
    bool packed; /* whole rows follow each other without padding, and arrive as one burst */
    bool folds;  /* if it can; gathering everything is cheaper for many short rows */
    int64_t groups;
    tr_schedule schedule;
    tr_ascend_combine combine;
} tr_ascend_dense_choice;

/* Lengths are in elements. */
typedef struct tr_ascend_dense {
    tr_ascend_dense_choice choice;
    tr_ascend_tile tile;
    int64_t row_length, pitch, length; /* of a row without and with its padding, and of the tile */
    int64_t lanes, lane_pitch;         /* results of a tile, without and with padding */

    /* Folding sees the tile as `slabs` matrices of `fold_count` rows by `fold_width`, and leaves `fold_len` rows. */
    int64_t slabs, fold_count, fold_width, fold_len;

    int64_t gathers;           /* R positions that are left then; 0 if the results lie in order already */
    int levels;                /* of the tree */
    int64_t strip, strip_rows; /* the partials that are combined at once; 0 with one group */
    int64_t items, cores;
} tr_ascend_dense;

/* The rows and the factor must be in range, and their tile no longer than TR_ASCEND_MAX_DENSE_TILE before padding. */
tr_ascend_dense tr_ascend_dense_of(const tr_ascend_job *job, const tr_ascend_dense_choice *choice);

tr_ascend_dense_choice tr_ascend_choice_of(const tr_ascend_job *job, const tr_ascend_dense_tiling *tiling);

/* The copies of a full tile and of partials, with the largest gaps that any needs. */
tr_ascend_copy tr_ascend_dense_copy(const tr_ascend_job *job, const tr_ascend_dense *dense);
tr_ascend_copy tr_ascend_partials_copy(const tr_ascend_job *job, const tr_ascend_dense *dense);

/* Fills in all of a plan but a_total and workspace_bytes. */
void tr_ascend_fill_dense(const tr_ascend_job *job, const tr_ascend_dense *dense, tr_ascend_plan *plan);

/* Whether cores claim their items from counters in the workspace. */
static inline bool tr_ascend_is_claimed(tr_schedule schedule)
{
    return schedule == TR_DYNAMIC || schedule == TR_STEAL;
}

static inline int tr_ascend_combine_rounds(tr_ascend_combine combine, int64_t groups)
{
    return combine == TR_ASCEND_TREE_COMBINE ? tr_ceil_log2(groups) : groups > 1;
}

/* Cores that finish early can only make up for slow ones if each has several items. */
enum { TR_ASCEND_CLAIMS_PER_CORE = 4 };

#endif
