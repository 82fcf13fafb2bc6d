/* Quantiles by sorting each slice, for the tests. */
#ifndef TESTS_ENGINE_QUANTILE_REFERENCE_H
#define TESTS_ENGINE_QUANTILE_REFERENCE_H

#include "cpu/quantile/quantile.h"
#include "values.h"

/* Writes the results in C order: by quantile, then group, then slice. Returns what the library gives as `fewest`. The
 * request must have strides, and `groups` may be NULL. */
int64_t reference_quantiles(const tr_request *request, const tr_quantiles *quantiles, const tr_quantile_groups *groups,
                            const char *input, const char *mask, tr_dtype result_dtype, element *results);

#endif
