#ifndef TESTS_ENGINE_REFERENCE_H
#define TESTS_ENGINE_REFERENCE_H

#include "values.h"

/* The slow and obvious reduction: one element at a time, floats in the order of order.py. The request must give its
 * axes and strides. Results are in C order; there must be room for a second set, and given means come in as the first.
 */
void reference_reduce(const tr_request *request, const char *input, const char *mask, element *results);

/* The values that a result may have, before it is rounded to its type. */
typedef struct interval {
    bool varies; /* If this is false, no order of the operations may change the result of reference_reduce. */
    double low, high;
} interval;

/* Gives each result its interval, in the order of reference_reduce, and returns the fewest elements behind any. */
int64_t reference_bounds(const tr_request *request, const char *input, const char *mask, const element *given_means,
                         interval *intervals);

#endif
