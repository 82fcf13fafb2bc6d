/* Reads the arguments that say which quantiles to find. */
#ifndef TILEREDUCE_PYTHON_QUANTILES_H
#define TILEREDUCE_PYTHON_QUANTILES_H

#include <tilereduce/quantile.h>

#include "call.h"

/* The bits of a quantile function's `variant`. With neither of the first two it takes `q` from 0 to 1. */
enum { IS_MEDIAN = 1, IN_PERCENT = 2, SKIPS_NAN = 4 };

typedef struct quantile_list {
    tr_quantiles quantiles; /* This points into the structure, which must not be moved. */
    bool needs_numpy;       /* `q` has a type that the library lacks, and nothing else is set. */

    /* The shape of `q`, whose axes come first in the result. */
    int rank;
    npy_intp shape[2];

    double one, *many;
} quantile_list;

/* Reads `q` and `method`, and gives the results NumPy's type for this type of input. The list must be released even if
 * this fails. */
bool parse_quantiles(const arguments *given, int variant, tr_dtype input, quantile_list *list);
void release_quantiles(quantile_list *list);

#endif
