/* Choosing how one level looks at its input. */
#ifndef TR_CPU_VIEW_H
#define TR_CPU_VIEW_H

#include "cpu/pipeline.h"

/* What is left of a reduced run: `blocks` of `rows` by `columns` elements. */
typedef struct tr_slab {
    int64_t blocks, rows, columns;
} tr_slab;

/* Sets the kernel and geometry of a level whose family is chosen, and returns the rows that it leaves of each block.
 * `in_place` is the caller's tensor if the level may read that directly; `fold` is room for shuffles, if any is left.
 */
int64_t tr_choose_view(tr_level *level, tr_slab slab, int vector_bytes, const tr_layout *in_place, tr_fold *fold);

#endif
