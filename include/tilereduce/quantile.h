/* Medians and quantiles, on the CPU. A slice is the elements behind one result; a median is its quantile 0.5.
 *
 * Selection is exact, and the input is never changed. Interpolation is done in float64, and does not overflow. Beside
 * an infinity it gives that infinity, and between -inf and +inf NaN. -0 counts as +0. No result depends on the thread
 * count, the instruction set, the layout or the other slices. docs/quantiles.md has the bounds on time and memory.
 *
 * A tr_request describes the data. Its `op` is ignored. Of its optional fields these apply: `axes`, `axis_count`,
 * `strides`, `byte_swapped`, `output_strides`, `mask_strides`, `threads` and `schedule`. The others must be unset. */
#ifndef TILEREDUCE_QUANTILE_H
#define TILEREDUCE_QUANTILE_H

#include <tilereduce/tilereduce.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NumPy's methods. Those marked "selects" always give one of the elements, and the others interpolate between two. */
typedef enum tr_quantile_method {
    TR_QUANTILE_LINEAR = 0,
    TR_QUANTILE_INVERTED_CDF, /* selects */
    TR_QUANTILE_AVERAGED_INVERTED_CDF,
    TR_QUANTILE_CLOSEST_OBSERVATION, /* selects */
    TR_QUANTILE_INTERPOLATED_INVERTED_CDF,
    TR_QUANTILE_HAZEN,
    TR_QUANTILE_WEIBULL,
    TR_QUANTILE_MEDIAN_UNBIASED,
    TR_QUANTILE_NORMAL_UNBIASED,
    TR_QUANTILE_LOWER,  /* selects */
    TR_QUANTILE_HIGHER, /* selects */
    TR_QUANTILE_MIDPOINT,
    TR_QUANTILE_NEAREST /* selects */
} tr_quantile_method;

/* NumPy's name for a method, or NULL if there is none. Counting up from 0 until NULL lists them all. */
TR_API const char *tr_quantile_method_name(tr_quantile_method method);

TR_API bool tr_quantile_method_selects(tr_quantile_method method);

/* The quantiles to find. Zero the structure and set the first two fields; the others are optional. */
typedef struct tr_quantiles {
    const double *q; /* Each is from 0 to 1. They may come in any order, and may repeat. */
    int count;

    tr_quantile_method method;

    /* Leave NaNs out. Otherwise every quantile of a slice that has a NaN is NaN. */
    bool skip_nan;

    /* A float type for the results. By default a method that selects gives the input's type, and one that interpolates
     * gives that of a float input, and otherwise float64. */
    tr_dtype result_dtype;

    /* The bytes from each result for one quantile to that for the next. 0 means that the outputs follow each other,
     * all being dense, so a request with `output_strides` needs this if there are several quantiles. */
    int64_t output_stride;

    /* For TR_QUANTILE_INVERTED_CDF only: the float64 weight of the element whose indices are all 0, and one stride in
     * bytes per input axis, 0 along the axes that the weights are broadcast over. In each slice that has elements,
     * their weights must not be negative, and must have a finite sum above 0. A slice may have up to 2^32 elements. */
    const void *weights;
    const int64_t *weight_strides;
} tr_quantiles;

/* Checks a request and describes its result, so that the caller can allocate it. There is one output for each
 * quantile. */
TR_API tr_status tr_describe_quantiles(const tr_request *request, const tr_quantiles *quantiles,
                                       tr_result_info *result);

/* Finds all the quantiles of every slice. `input`, `mask` and `output` are as for tr_reduce, and the output is
 * untouched on failure. Working memory is allocated for the call, and freed before it returns.
 *
 * A slice with no elements gives NaN. An integer or bool result cannot hold that: there a reduced axis of size 0 is
 * TR_EMPTY_REDUCTION, and a slice that the mask empties gives 0. `fewest` may be NULL. It receives the smallest number
 * of elements in any slice, after the mask and `skip_nan`, or INT64_MAX if there are no results. */
TR_API tr_status tr_quantile(const tr_request *request, const tr_quantiles *quantiles, const void *input,
                             const void *mask, void *output, int64_t *fewest);

#ifdef __cplusplus
}
#endif

#endif
