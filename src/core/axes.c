#include "core/axes.h"

#include <stdlib.h>

int tr_axes_in_memory_order(int rank, const int64_t *shape, const int64_t *strides, int *order)
{
    int count = 0;
    for (int axis = 0; axis < rank; axis++) {
        if (shape[axis] == 1)
            continue;
        int place = count++;
        for (; strides && place > 0 && llabs(strides[order[place - 1]]) < llabs(strides[axis]); place--)
            order[place] = order[place - 1];
        order[place] = axis;
    }
    return count;
}

static bool all_reduced_between(tr_axis_set reduced, int a, int b)
{
    const tr_axis_set between = (((tr_axis_set)1 << a) - 1) ^ (((tr_axis_set)1 << b) - 1);
    return (reduced & between) == between;
}

void tr_merge_axes(const int64_t *shape, tr_axis_set reduced, const int *order, int order_count, bool keep_boundaries,
                   tr_pattern *pattern)
{
    pattern->count = 0;
    for (int i = 0; i < order_count; i++) {
        const int axis = order[i];
        const bool is_reduced = tr_has_axis(reduced, axis);
        const bool joins = i > 0 && tr_has_axis(reduced, order[i - 1]) == is_reduced &&
                           (!is_reduced || !keep_boundaries || all_reduced_between(reduced, order[i - 1], axis));
        if (joins)
            pattern->runs[pattern->count - 1].size *= shape[axis];
        else
            pattern->runs[pattern->count++] = (tr_run){shape[axis], is_reduced};
    }
}
