/* Merging axes into kept (A) and reduced (R) runs. */
#ifndef TR_CORE_AXES_H
#define TR_CORE_AXES_H

#include <tilereduce/tilereduce.h>

/* Bit i stands for axis i. */
typedef uint64_t tr_axis_set;

static inline bool tr_has_axis(tr_axis_set set, int axis)
{
    return (set >> axis) & 1;
}

typedef struct tr_run {
    int64_t size;
    bool reduced;
} tr_run;

/* Runs, outermost first. Axes of size 1 are left out of an order, so a single element has none. */
typedef struct tr_pattern {
    int count;
    tr_run runs[TR_MAX_RANK];
} tr_pattern;

/* Lists the axes whose size is not 1, outermost in memory first, and returns how many there are. Equal strides keep
 * the shape's order; NULL strides mean C order. */
int tr_axes_in_memory_order(int rank, const int64_t *shape, const int64_t *strides, int *order);

/* Merges neighbours in `order` that are of one kind. With `keep_boundaries`, which float sums and products need,
 * reduced axes merge only if the shape has no kept axis between them, even one of size 1. */
void tr_merge_axes(const int64_t *shape, tr_axis_set reduced, const int *order, int order_count, bool keep_boundaries,
                   tr_pattern *pattern);

#endif
