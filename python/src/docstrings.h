/* What each operator's docstring says, apart from its parameters. The tests run the examples. */
#ifndef TILEREDUCE_PYTHON_DOCSTRINGS_H
#define TILEREDUCE_PYTHON_DOCSTRINGS_H

static const char sum_description[] = "Sum of the elements over the given axes, like numpy.sum.\n\n"
                                      "Floats are added pairwise along every axis, and 16-bit floats in float32.\n"
                                      "Integers are added in 64 bits and wrap.";
static const char sum_examples[] = ">>> tilereduce.sum([[1, 2], [3, 4]], axis=0)\n"
                                   "array([4, 6])\n"
                                   ">>> tilereduce.sum([1.0, np.nan, 2.0], where=[True, False, True], initial=10)\n"
                                   "np.float64(13.0)\n";

static const char mean_description[] = "Arithmetic mean over the given axes, like numpy.mean.\n\n"
                                       "Integers give float64, from their exact sum. The mean of no elements is NaN,\n"
                                       "with a RuntimeWarning.";
static const char mean_examples[] = ">>> tilereduce.mean([[1, 2], [3, 4]], axis=1, keepdims=True)\n"
                                    "array([[1.5],\n"
                                    "       [3.5]])\n";

static const char max_description[] = "Largest element over the given axes, like numpy.max.\n\n"
                                      "NaN spreads, and +0 is larger than -0. An empty axis or a mask needs `initial`.";
static const char max_examples[] = ">>> tilereduce.max([[1, 5], [3, 4]], axis=0)\n"
                                   "array([3, 5])\n"
                                   ">>> tilereduce.max([], initial=-np.inf)\n"
                                   "np.float64(-inf)\n";

static const char min_description[] =
    "Smallest element over the given axes, like numpy.min.\n\n"
    "NaN spreads, and -0 is smaller than +0. An empty axis or a mask needs `initial`.";
static const char min_examples[] = ">>> tilereduce.min([[1.0, np.nan], [3.0, 4.0]], axis=-1)\n"
                                   "array([nan,  3.])\n";

static const char prod_description[] =
    "Product of the elements over the given axes, like numpy.prod.\n\n"
    "Overflow or underflow on the way never spoils a float result that fits its type.\n"
    "Integers are multiplied in 64 bits and wrap.";
static const char prod_examples[] = ">>> tilereduce.prod([[1, 2], [3, 4]], axis=1)\n"
                                    "array([ 2, 12])\n"
                                    ">>> tilereduce.prod(np.arange(1000.0))\n"
                                    "np.float64(0.0)\n";

static const char any_description[] = "Whether any element over the given axes is true, like numpy.any.\n\n"
                                      "Everything but zero is true, NaN included. No elements give False.";
static const char any_examples[] = ">>> tilereduce.any([[0, 0], [0, 7]], axis=1)\n"
                                   "array([False,  True])\n";

static const char all_description[] = "Whether every element over the given axes is true, like numpy.all.\n\n"
                                      "Everything but zero is true, NaN included. No elements give True.";
static const char all_examples[] = ">>> tilereduce.all([[1, 0], [2, 7]], axis=0)\n"
                                   "array([ True, False])\n";

#endif
