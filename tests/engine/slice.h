/* The elements behind one result, and what the reference makes of them. */
#ifndef TESTS_ENGINE_SLICE_H
#define TESTS_ENGINE_SLICE_H

#include "reference.h"

/* For a product, mantissa and exponent. For a sum, the value and that times 2^-64. */
typedef struct pair {
    double value, other;
} pair;

typedef struct slice {
    const tr_request *request;
    const char *input;     /* the first element */
    tr_dtype result, work; /* elements are cast to `work` first */
    int axes[TR_MAX_RANK]; /* reduced, outermost in memory first */
    int axis_count;
    int64_t weights[TR_MAX_RANK]; /* of the reduced axes in an index */
    int64_t runs[TR_MAX_RANK];    /* outermost first */
    int run_count;
    int64_t count, included_count;
    element *elements;
    bool *included;
    int64_t *indices; /* in the C-order flattening of the reduced axes */
    pair *pairs;
    bool skips_nan;
    bool multiplies;
} slice;

pair make_pair(const slice *s, double x);

/* To the precision that floats of this slice are added in. */
double rounded(const slice *s, double x);

/* Merges `pairs` in the summation order. */
pair ordered_total(const slice *s);

/* For sum, mean, prod, max, min, any and all. A float result is not yet rounded to a 16-bit type. */
double float_arithmetic(const slice *s, tr_op op, const element *initial);
element reduce_slice(const slice *s, tr_op op, const element *initial);

/* The first shift of a variance: the mean of the slice's sample, or `mean` if it has none. */
double mean_of_sample(const slice *s, double mean);

/* For every other operator. `results` has room for a pair, and holds the mean if that is given. */
void describe_slice(slice *s, tr_op op, element *results);

/* Gives the intervals of a pair of results. */
void bound_slice(const slice *s, tr_op op, const element *initial, element given_mean, interval *intervals);

#endif
