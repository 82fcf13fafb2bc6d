/* Reductions by group, on the CPU. Each position along the reduced axes has a label, and each label gets its own
 * result.
 *
 * A tr_request describes the data, the operator and its options, as for tr_reduce, and must reduce at least one axis.
 * The result has the kept axes, and the group axis in the place of the first reduced axis. `output_strides`, if it is
 * set, has one entry for each of those axes, the group axis included.
 *
 * No result depends on the thread count, the instruction set, the layout, the other slices in the call or the values in
 * other groups. An index is into the C-order flattening of the input's reduced axes. docs/groups.md has the order of
 * summation, and the bounds on error and memory. Working memory is allocated for a call, and freed before it returns.
 * A call that fails leaves its output, or its state, untouched. */
#ifndef TILEREDUCE_GROUPED_H
#define TILEREDUCE_GROUPED_H

#include <tilereduce/partial.h>
#include <tilereduce/quantile.h>
#include <tilereduce/tilereduce.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TR_MAX_GROUPS 2000000000

/* Zero the structure and set the first three fields; the others are optional. */
typedef struct tr_groups {
    /* Integers or bools, with the shape of the reduced axes in the input's order. This points at the label whose
     * indices are all 0. A negative label leaves its elements out, and one of `count` or more is TR_INVALID_ARGUMENT.
     */
    const void *labels;
    tr_dtype dtype;
    int64_t count; /* From 0 to TR_MAX_GROUPS. */

    const int64_t *strides; /* Those of the labels, in bytes: one per reduced axis, or NULL for dense C order. */
    bool byte_swapped;

    /* A group is empty if no position has its label. It gives this value, which has the result's type. Without one it
     * gives `initial` or the operator's identity, or else NaN for a float result; failing those, the call is
     * TR_EMPTY_REDUCTION. */
    const void *fill_value;
} tr_groups;

/* Gives the least `count` that the labels allow: one more than the largest, or 0 if all are negative. It uses the
 * request's shape, axes and threads, and ignores its operator and `groups->count`. */
TR_API tr_status tr_count_groups(const tr_request *request, const tr_groups *groups, int64_t *count);

/* Checks a request and describes its result, so that the caller can allocate it. It reads no label. */
TR_API tr_status tr_describe_grouped(const tr_request *request, const tr_groups *groups, tr_result_info *result);

/* `input`, `mask` and `output` are as for tr_reduce. The output must not overlap the labels either. */
TR_API tr_status tr_grouped(const tr_request *request, const tr_groups *groups, const void *input, const void *mask,
                            void *output);

/* The same two for quantiles, whose request is as in quantile.h. They take no weights. */
TR_API tr_status tr_describe_grouped_quantiles(const tr_request *request, const tr_groups *groups,
                                               const tr_quantiles *quantiles, tr_result_info *result);
TR_API tr_status tr_grouped_quantile(const tr_request *request, const tr_groups *groups, const tr_quantiles *quantiles,
                                     const void *input, const void *mask, void *output);

/* Partial states, for data that is cut along the labelled axes. Each function is like its namesake in partial.h, and
 * all the calls on one state must agree on `groups->count`. Only an update reads labels, which are those of its chunk,
 * and only a result takes the fill value. Any chunk may have a mask. */
TR_API tr_status tr_grouped_partial_size(const tr_request *request, const tr_groups *groups, size_t *bytes);
TR_API tr_status tr_grouped_partial_start(const tr_request *request, const tr_groups *groups, void *state,
                                          size_t bytes);
TR_API tr_status tr_grouped_partial_update(const tr_request *request, const tr_groups *groups, const tr_chunk *chunk,
                                           void *state, size_t bytes);
TR_API tr_status tr_grouped_partial_merge(const tr_request *request, const tr_groups *groups, void *state, size_t bytes,
                                          const void *later, size_t later_bytes);
TR_API tr_status tr_grouped_partial_result(const tr_request *request, const tr_groups *groups, const void *state,
                                           size_t bytes, void *output);

#ifdef __cplusplus
}
#endif

#endif
