/* What each operator's docstring says, apart from its parameters. The tests run the examples. */
#ifndef TILEREDUCE_PYTHON_DOCSTRINGS_H
#define TILEREDUCE_PYTHON_DOCSTRINGS_H

#include <tilereduce/tilereduce.h>

typedef struct operator_text {
    const char *description, *examples;
} operator_text;

/* An operator that has no entry is described by its summary in the library's table. */
static const operator_text texts[] = {
    [TR_SUM] = {"Sum of the elements over the given axes, like numpy.sum.\n\n"
                "Floats are added pairwise along every axis, and 16-bit floats in float32.\n"
                "Integers are added in 64 bits and wrap.",
                ">>> tilereduce.sum([[1, 2], [3, 4]], axis=0)\n"
                "array([4, 6])\n"
                ">>> tilereduce.sum([1.0, np.nan, 2.0], where=[True, False, True], initial=10)\n"
                "np.float64(13.0)\n"},
    [TR_MEAN] = {"Arithmetic mean over the given axes, like numpy.mean.\n\n"
                 "Integers give float64, from their exact sum. The mean of no elements is NaN,\n"
                 "with a RuntimeWarning.",
                 ">>> tilereduce.mean([[1, 2], [3, 4]], axis=1, keepdims=True)\n"
                 "array([[1.5],\n"
                 "       [3.5]])\n"},
    [TR_MAX] = {"Largest element over the given axes, like numpy.max.\n\n"
                "NaN spreads, and +0 is larger than -0. An empty axis or a mask needs `initial`.",
                ">>> tilereduce.max([[1, 5], [3, 4]], axis=0)\n"
                "array([3, 5])\n"
                ">>> tilereduce.max([], initial=-np.inf)\n"
                "np.float64(-inf)\n"},
    [TR_MIN] = {"Smallest element over the given axes, like numpy.min.\n\n"
                "NaN spreads, and -0 is smaller than +0. An empty axis or a mask needs `initial`.",
                ">>> tilereduce.min([[1.0, np.nan], [3.0, 4.0]], axis=-1)\n"
                "array([nan,  3.])\n"},
    [TR_PROD] = {"Product of the elements over the given axes, like numpy.prod.\n\n"
                 "Overflow or underflow on the way never spoils a float result that fits its type.\n"
                 "Integers are multiplied in 64 bits and wrap.",
                 ">>> tilereduce.prod([[1, 2], [3, 4]], axis=1)\n"
                 "array([ 2, 12])\n"
                 ">>> tilereduce.prod(np.arange(1000.0))\n"
                 "np.float64(0.0)\n"},
    [TR_ANY] = {"Whether any element over the given axes is true, like numpy.any.\n\n"
                "Everything but zero is true, NaN included. No elements give False.",
                ">>> tilereduce.any([[0, 0], [0, 7]], axis=1)\n"
                "array([False,  True])\n"},
    [TR_ALL] = {"Whether every element over the given axes is true, like numpy.all.\n\n"
                "Everything but zero is true, NaN included. No elements give True.",
                ">>> tilereduce.all([[1, 0], [2, 7]], axis=0)\n"
                "array([ True, False])\n"},
    [TR_VAR] = {"Variance over the given axes, like numpy.var.\n\n"
                "Accurate to a few ulps at any offset, and 0 for a constant. That of integers\n"
                "comes from exact sums. A divisor of 0 or less gives inf or NaN, with a\n"
                "RuntimeWarning.",
                ">>> tilereduce.var(1e9 + np.array([4, 7, 13, 16]))\n"
                "np.float64(22.5)\n"
                ">>> tilereduce.var([[1, 2], [3, 6]], axis=0, ddof=1)\n"
                "array([2., 8.])\n"},
    [TR_STD] = {"Standard deviation over the given axes, like numpy.std.\n\n"
                "The square root of `var`, even where that itself would overflow.",
                ">>> tilereduce.std([[1, 2], [3, 6]], axis=0)\n"
                "array([1., 2.])\n"},
    [TR_ARGMAX] = {"Index of the first largest element, or first NaN, like numpy.argmax.\n\n"
                   "Over several axes, the index is into their C-order flattening.",
                   ">>> tilereduce.argmax([[1, 5, 5], [7, 0, 2]], axis=1)\n"
                   "array([1, 0])\n"
                   ">>> tilereduce.argmax(np.arange(12).reshape(2, 2, 3), axis=(1, 2))\n"
                   "array([5, 5])\n"},
    [TR_ARGMIN] = {"Index of the first smallest element, or first NaN, like numpy.argmin.\n\n"
                   "Over several axes, the index is into their C-order flattening.",
                   ">>> tilereduce.argmin([4, 0, 2], where=[True, False, True])\n"
                   "np.int64(2)\n"},
    [TR_COUNT_NONZERO] = {"Number of elements that are not zero, like numpy.count_nonzero.\n\n"
                          "NaN counts, and -0 does not.",
                          ">>> tilereduce.count_nonzero([[0, 3], [np.nan, 1]], axis=1)\n"
                          "array([1, 2])\n"},
    [TR_VECTOR_NORM] = {"Norm of the elements over the given axes, like numpy.linalg.vector_norm.\n\n"
                        "Overflow or underflow of the squares never spoils a result that fits its type.",
                        ">>> tilereduce.vector_norm([[3, -4], [1e200, 1]], axis=1)\n"
                        "array([5.e+000, 1.e+200])\n"
                        ">>> tilereduce.vector_norm([3, -4], ord=np.inf)\n"
                        "np.float64(4.0)\n"},
    [TR_LOGSUMEXP] = {"Logarithm of the sum of exponentials, like scipy.special.logsumexp.\n\n"
                      "No exponential overflows. No elements give -inf.",
                      ">>> tilereduce.logsumexp([[1000.0, 1000.0], [0.0, -np.inf]], axis=1)\n"
                      "array([1000.69314718,    0.        ])\n"},
    [TR_MINMAX] = {"The pair (min, max), from one reading of the input.",
                   ">>> tilereduce.minmax([[1, 5], [3, 4]], axis=0)\n"
                   "(array([1, 4]), array([3, 5]))\n"},
    [TR_MEAN_VAR] = {"The pair (mean, var), for the cost of `var` alone.",
                     ">>> tilereduce.mean_var([[1, 2], [3, 6]], axis=0)\n"
                     "(array([2., 4.]), array([1., 4.]))\n"},
    [TR_NANSUM] = {"As `sum`, leaving out NaNs, like numpy.nansum.\n\n"
                   "A slice of NaNs gives 0.",
                   ">>> tilereduce.nansum([[1, np.nan], [3, np.nan]], axis=0)\n"
                   "array([4., 0.])\n"},
    [TR_NANMEAN] = {"As `mean`, leaving out NaNs, like numpy.nanmean.\n\n"
                    "A slice of NaNs gives NaN, with a RuntimeWarning.",
                    ">>> tilereduce.nanmean([[1, np.nan], [3, 4]], axis=0)\n"
                    "array([2., 4.])\n"},
    [TR_NANMAX] = {"As `max`, leaving out NaNs, like numpy.nanmax.\n\n"
                   "A slice of NaNs gives `initial`, or else NaN with a RuntimeWarning.",
                   ">>> tilereduce.nanmax([1, np.nan, 3])\n"
                   "np.float64(3.0)\n"},
    [TR_NANMIN] = {"As `min`, leaving out NaNs, like numpy.nanmin.\n\n"
                   "A slice of NaNs gives `initial`, or else NaN with a RuntimeWarning.",
                   ">>> tilereduce.nanmin([1, np.nan, 3])\n"
                   "np.float64(1.0)\n"},
    [TR_NANPROD] = {"As `prod`, leaving out NaNs, like numpy.nanprod.\n\n"
                    "A slice of NaNs gives 1.",
                    ">>> tilereduce.nanprod([[2, np.nan], [3, np.nan]], axis=0)\n"
                    "array([6., 1.])\n"},
    [TR_NANVAR] = {"As `var`, leaving out NaNs, like numpy.nanvar.\n\n"
                   "A slice with no more than `ddof` numbers gives NaN, with a RuntimeWarning.",
                   ">>> tilereduce.nanvar([1, np.nan, 5])\n"
                   "np.float64(4.0)\n"},
    [TR_NANSTD] = {"As `std`, leaving out NaNs, like numpy.nanstd.\n\n"
                   "A slice with no more than `ddof` numbers gives NaN, with a RuntimeWarning.",
                   ">>> tilereduce.nanstd([1, np.nan, 5])\n"
                   "np.float64(2.0)\n"},
    [TR_NANARGMAX] = {"As `argmax`, leaving out NaNs, like numpy.nanargmax.\n\n"
                      "A slice of NaNs gives the integer `fill_value`, or else raises ValueError.",
                      ">>> tilereduce.nanargmax([[np.nan, -np.inf], [np.nan, np.nan]], 1, fill_value=-1)\n"
                      "array([ 1, -1])\n"},
    [TR_NANARGMIN] = {"As `argmin`, leaving out NaNs, like numpy.nanargmin.\n\n"
                      "A slice of NaNs gives the integer `fill_value`, or else raises ValueError.",
                      ">>> tilereduce.nanargmin([np.nan, 4, 2])\n"
                      "np.int64(2)\n"},
    [TR_PTP] = {"Largest element less the smallest, from one reading, like numpy.ptp.\n\n"
                "Signed integers give the unsigned type of their size, so the result never wraps.",
                ">>> tilereduce.ptp([[1.0, 5.0], [3.0, 4.0]], axis=0)\n"
                "array([2., 1.])\n"
                ">>> tilereduce.ptp(np.array([-100, 100], np.int8))\n"
                "np.uint8(200)\n"},
    [TR_NANCOUNT] = {"Number of elements that are not NaN.",
                     ">>> tilereduce.nancount([[0, np.nan], [np.inf, 4]], axis=0)\n"
                     "array([2, 1])\n"},
};

#endif
