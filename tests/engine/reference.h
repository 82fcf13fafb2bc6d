#ifndef TESTS_ENGINE_REFERENCE_H
#define TESTS_ENGINE_REFERENCE_H

#include "values.h"

/* The slow and obvious reduction: one element at a time, floats in the order of order.py. The request must give its
 * axes and strides. Results are in C order; there must be room for a second set, and given means come in as the first.
 */
void reference_reduce(const tr_request *request, const char *input, const char *mask, element *results);

#endif
