/* The tensors of a call, each seen as a matrix. Its columns are the slices, in the order that the input has in memory.
 * Its rows are the positions for an operand, and the groups for an output. */
#ifndef TR_CPU_GROUPED_VIEWS_H
#define TR_CPU_GROUPED_VIEWS_H

#include "core/request.h"
#include "core/split.h"
#include "cpu/plan/layout.h"

typedef struct tr_operand_view {
    const char *data, *end;
    tr_layout rows, columns;
} tr_operand_view;

typedef struct tr_output_view {
    char *data;
    ptrdiff_t group_stride;
    tr_layout columns;
} tr_output_view;

/* How the axes of a request become rows and columns. */
typedef struct tr_group_axes {
    const tr_request *request;
    tr_axis_set reduced;
    int64_t groups;
    int64_t strides[TR_MAX_RANK]; /* The input's, even if the request leaves them out. */
    int order[TR_MAX_RANK];       /* The first `count` are the axes whose size is not 1, outermost in memory first. */
    int count;
} tr_group_axes;

void tr_find_group_axes(tr_group_axes *axes, const tr_request *request, const tr_problem *problem, int64_t groups);

static inline bool tr_are_adjacent(const tr_layout *columns, tr_range slices)
{
    const tr_dim inner = columns->dims[0];
    return !columns->swapped && inner.stride == columns->element_bytes &&
           (columns->rank > 1 ? slices.first % inner.size : slices.first) + slices.count <= inner.size;
}

void tr_view_operand(tr_operand_view *view, const tr_group_axes *axes, const void *data, const int64_t *strides,
                     int size, bool swapped, const tr_isa *isa);

/* Gives an output one stride for each axis of the input, where that of the first reduced axis is the group axis's.
 * `given` has one for each axis of the output, or is NULL for dense C order. */
void tr_find_output_strides(const tr_group_axes *axes, const int64_t *given, int size, int64_t *strides);

void tr_view_output(tr_output_view *view, const tr_group_axes *axes, void *data, const int64_t *given, int size);

/* Returns where some groups of some slices lie if they are dense rows, `pitch` elements apart; or else NULL. */
char *tr_dense_rows(const tr_output_view *view, tr_range groups, tr_range slices, int64_t pitch);

/* Copies dense rows, `pitch` elements apart, to some groups of some slices. */
void tr_store_rows(const tr_output_view *view, const tr_isa *isa, tr_range groups, tr_range slices, int64_t pitch,
                   const char *dense);

/* Puts `value` in every result of the groups whose size is 0. */
void tr_fill_empty_groups(const tr_output_view *view, const tr_isa *isa, const int64_t *sizes, int64_t groups,
                          int64_t slices, const void *value);

#endif
