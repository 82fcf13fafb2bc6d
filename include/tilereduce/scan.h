/* Scans: moving statistics and running totals, whose results have the shape of their input.
 *
 * Both describe their data with a tr_request. Its `axes` name the one axis to move along, and the elements along that
 * axis are a series. `output_strides` has an entry for every axis of the input; a call is quickest if the output is
 * dense, with its axes in the input's order in memory. `initial`, `mask_strides` and `means_given` must be unset.
 *
 * `input` and `output` point at the element whose indices are all 0. They must not overlap, and the output is untouched
 * on failure. No result depends on the thread count, the instruction set, the layout or the other series. */
#ifndef TILEREDUCE_SCAN_H
#define TILEREDUCE_SCAN_H

#include <tilereduce/tilereduce.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zero the structure and set `length`; the other fields are optional. */
typedef struct tr_window {
    /* At least 1. It may be more than the length of the series: a window is cut short at either end of that. */
    int64_t length;

    /* The window of result i ends at element i, or if it is centred, at element i + (length - 1) / 2. */
    bool center;

    /* A window of fewer elements than this gives NaN, and a nan form counts only numbers. It lies between 0 and
     * `length`, and is `length` unless it is given. With a count of 0, a sum of nothing is 0 and the others are NaN. */
    int64_t min_count;
    bool min_count_given;
} tr_window;

/* Checks a request for tr_moving, and describes its result: the input's shape, and the type of the input's mean. */
TR_API tr_status tr_describe_moving(const tr_request *request, const tr_window *window, tr_result_info *result);

/* Reduces the window of every element. The operator is sum, mean, var, std, max, min or a nan form of those. The
 * variances take `ddof`, and none takes `cast_to`. No value outside a window changes a bit of its result. */
TR_API tr_status tr_moving(const tr_request *request, const tr_window *window, const void *input, void *output);

/* Checks a request for tr_cumsum, and describes its result: the input's shape, and the type of the input's sum. */
TR_API tr_status tr_describe_cumsum(const tr_request *request, tr_result_info *result);

/* Writes the sum of each element and all before it. The operator is TR_SUM or TR_NANSUM, and takes `cast_to`. If `axes`
 * is NULL, the whole tensor is one series, in C order. A sum that is too large for its type is infinite, and does not
 * spoil later ones that fit. */
TR_API tr_status tr_cumsum(const tr_request *request, const void *input, void *output);

/* The total of the earlier chunks of one series, with more digits and more range than a result. All bytes 0 stand for
 * no elements. A carry may move between processes, but it is not a storage format. */
typedef struct tr_carry {
    uint64_t opaque[3];
} tr_carry;

/* As tr_cumsum, for series that arrive in chunks. Each continues from its carry in `before`, and leaves its new carry
 * in `after`. Both have one carry for each series, in the C order of the other axes, and they must not overlap. Any of
 * `before`, `output` and `after` may be NULL. All chunks must have the same result type.
 *
 * The error is that of one call, but the bits of a float result may depend on where the cuts are. */
TR_API tr_status tr_cumsum_chunk(const tr_request *request, const tr_carry *before, const void *input, void *output,
                                 tr_carry *after);

#ifdef __cplusplus
}
#endif

#endif
