/* The one table of operators. tr_op_info in tilereduce.h explains the columns, except for `passes`: the CPU reduces
 * with the function tr_write_<passes>, which a file in cpu/ops defines.
 *
 * X(enumerator, name, plain form, passes, result rule, traits, signature, outputs, summary) */
#ifndef TR_CORE_OPERATOR_TABLE_H
#define TR_CORE_OPERATOR_TABLE_H

#define TR_ON_DEVICES (TR_ON_CUDA | TR_ON_ASCEND)
#define TR_TOTAL_TRAITS (TR_TAKES_MASK | TR_TAKES_CAST | TR_TAKES_INITIAL)
#define TR_SUM_TRAITS (TR_TOTAL_TRAITS | TR_TAKES_WEIGHTS | TR_ADDS)
#define TR_MEAN_TRAITS (TR_TAKES_MASK | TR_TAKES_CAST | TR_TAKES_WEIGHTS | TR_ADDS | TR_AVERAGES)
#define TR_EXTREME_TRAITS (TR_TAKES_MASK | TR_TAKES_INITIAL | TR_NEEDS_ELEMENTS)
#define TR_MOMENT_TRAITS (TR_TAKES_MASK | TR_TAKES_CAST | TR_CASTS_TO_FLOAT | TR_TAKES_DDOF | TR_AVERAGES)
#define TR_VARIANCE_TRAITS (TR_MOMENT_TRAITS | TR_TAKES_MEANS)
#define TR_INDEX_TRAITS (TR_TAKES_MASK | TR_NEEDS_ELEMENTS | TR_INDEXES)

#define TR_LIKE_SUM "a, axis, dtype, out, keepdims, initial, where"
#define TR_LIKE_MEAN "a, axis, dtype, out, keepdims, *, where"
#define TR_LIKE_MAX "a, axis, out, keepdims, initial, where"
#define TR_LIKE_ANY "a, axis, out, keepdims, *, where"
#define TR_LIKE_VAR "a, axis, dtype, out, ddof, keepdims, *, where, mean, correction"
#define TR_LIKE_ARGMAX "a, axis, out, *, keepdims, where"
#define TR_LIKE_NANARGMAX TR_LIKE_ARGMAX ", fill_value"
#define TR_LIKE_COUNT "a, axis, *, keepdims, where"

#define TR_ONE_OUTPUT (NULL, NULL)

// clang-format off
#define TR_OPERATOR_TABLE(X)                                                                                           \
    X(SUM, "sum", SUM, sum, TR_GIVES_TOTAL, TR_SUM_TRAITS | TR_ON_DEVICES,                                             \
      TR_LIKE_SUM, TR_ONE_OUTPUT, "Sum of the elements")                                                               \
    X(MEAN, "mean", MEAN, mean, TR_GIVES_FLOAT, TR_MEAN_TRAITS | TR_ON_DEVICES,                                        \
      TR_LIKE_MEAN, TR_ONE_OUTPUT, "Arithmetic mean")                                                                  \
    X(MAX, "max", MAX, max, TR_GIVES_ELEMENT, TR_EXTREME_TRAITS | TR_ON_DEVICES,                                       \
      TR_LIKE_MAX, TR_ONE_OUTPUT, "Largest element")                                                                   \
    X(MIN, "min", MIN, min, TR_GIVES_ELEMENT, TR_EXTREME_TRAITS | TR_ON_DEVICES,                                       \
      TR_LIKE_MAX, TR_ONE_OUTPUT, "Smallest element")                                                                  \
    X(PROD, "prod", PROD, product, TR_GIVES_TOTAL, TR_TOTAL_TRAITS | TR_ON_DEVICES,                                    \
      TR_LIKE_SUM, TR_ONE_OUTPUT, "Product of the elements")                                                           \
    X(ANY, "any", ANY, any, TR_GIVES_BOOL, TR_TAKES_MASK | TR_ON_DEVICES,                                              \
      TR_LIKE_ANY, TR_ONE_OUTPUT, "Whether any element is true")                                                       \
    X(ALL, "all", ALL, all, TR_GIVES_BOOL, TR_TAKES_MASK | TR_ON_DEVICES,                                              \
      TR_LIKE_ANY, TR_ONE_OUTPUT, "Whether every element is true")                                                     \
    X(VAR, "var", VAR, var, TR_GIVES_FLOAT, TR_VARIANCE_TRAITS,                                                        \
      TR_LIKE_VAR, TR_ONE_OUTPUT, "Variance")                                                                          \
    X(STD, "std", STD, std, TR_GIVES_FLOAT, TR_VARIANCE_TRAITS | TR_ROOTS,                                             \
      TR_LIKE_VAR, TR_ONE_OUTPUT, "Standard deviation")                                                                \
    X(ARGMAX, "argmax", ARGMAX, argmax, TR_GIVES_INT64, TR_INDEX_TRAITS | TR_ON_ASCEND,                                \
      TR_LIKE_ARGMAX, TR_ONE_OUTPUT, "Index of the largest element")                                                   \
    X(ARGMIN, "argmin", ARGMIN, argmin, TR_GIVES_INT64, TR_INDEX_TRAITS | TR_ON_ASCEND,                                \
      TR_LIKE_ARGMAX, TR_ONE_OUTPUT, "Index of the smallest element")                                                  \
    X(COUNT_NONZERO, "count_nonzero", COUNT_NONZERO, count_nonzero, TR_GIVES_INT64, TR_TAKES_MASK,                     \
      TR_LIKE_COUNT, TR_ONE_OUTPUT, "Number of elements that are not zero")                                            \
    X(VECTOR_NORM, "vector_norm", VECTOR_NORM, vector_norm, TR_GIVES_FLOAT,                                            \
      TR_TAKES_MASK | TR_TAKES_CAST | TR_CASTS_TO_FLOAT | TR_TAKES_NORM,                                               \
      "a, *, axis, keepdims, ord, dtype, where", TR_ONE_OUTPUT, "Vector norm")                                         \
    X(LOGSUMEXP, "logsumexp", LOGSUMEXP, logsumexp, TR_GIVES_FLOAT, TR_TAKES_MASK,                                     \
      TR_LIKE_COUNT, TR_ONE_OUTPUT, "Logarithm of the sum of the exponentials")                                        \
    X(MINMAX, "minmax", MINMAX, minmax, TR_GIVES_ELEMENT, TR_NEEDS_ELEMENTS,                                           \
      "a, axis, *, keepdims", ("min", "max"), "Smallest and largest element")                                          \
    X(MEAN_VAR, "mean_var", MEAN_VAR, mean_var, TR_GIVES_FLOAT, TR_MOMENT_TRAITS,                                      \
      "a, axis, dtype, *, ddof, keepdims, where, correction", ("mean", "var"), "Mean and variance")                    \
    X(NANSUM, "nansum", SUM, sum, TR_GIVES_TOTAL, TR_SUM_TRAITS,                                                       \
      TR_LIKE_SUM, TR_ONE_OUTPUT, "Sum of the elements that are not NaN")                                              \
    X(NANMEAN, "nanmean", MEAN, mean, TR_GIVES_FLOAT, TR_MEAN_TRAITS,                                                  \
      TR_LIKE_MEAN, TR_ONE_OUTPUT, "Mean of the elements that are not NaN")                                            \
    X(NANMAX, "nanmax", MAX, max, TR_GIVES_ELEMENT, TR_EXTREME_TRAITS,                                                 \
      TR_LIKE_MAX, TR_ONE_OUTPUT, "Largest element that is not NaN")                                                   \
    X(NANMIN, "nanmin", MIN, min, TR_GIVES_ELEMENT, TR_EXTREME_TRAITS,                                                 \
      TR_LIKE_MAX, TR_ONE_OUTPUT, "Smallest element that is not NaN")                                                  \
    X(NANPROD, "nanprod", PROD, product, TR_GIVES_TOTAL, TR_TOTAL_TRAITS,                                              \
      TR_LIKE_SUM, TR_ONE_OUTPUT, "Product of the elements that are not NaN")                                          \
    X(NANVAR, "nanvar", VAR, var, TR_GIVES_FLOAT, TR_VARIANCE_TRAITS,                                                  \
      TR_LIKE_VAR, TR_ONE_OUTPUT, "Variance of the elements that are not NaN")                                         \
    X(NANSTD, "nanstd", STD, std, TR_GIVES_FLOAT, TR_VARIANCE_TRAITS | TR_ROOTS,                                       \
      TR_LIKE_VAR, TR_ONE_OUTPUT, "Standard deviation of the elements that are not NaN")                               \
    X(NANARGMAX, "nanargmax", ARGMAX, argmax, TR_GIVES_INT64, TR_INDEX_TRAITS | TR_TAKES_FILL_INDEX,                   \
      TR_LIKE_NANARGMAX, TR_ONE_OUTPUT, "Index of the largest element that is not NaN")                                \
    X(NANARGMIN, "nanargmin", ARGMIN, argmin, TR_GIVES_INT64, TR_INDEX_TRAITS | TR_TAKES_FILL_INDEX,                   \
      TR_LIKE_NANARGMAX, TR_ONE_OUTPUT, "Index of the smallest element that is not NaN")                               \
    X(PTP, "ptp", PTP, ptp, TR_GIVES_DISTANCE, TR_NEEDS_ELEMENTS,                                                      \
      "a, axis, out, keepdims", TR_ONE_OUTPUT, "Largest element less the smallest")                                    \
    X(NANCOUNT, "nancount", NANCOUNT, nancount, TR_GIVES_INT64, TR_TAKES_MASK | TR_SKIPS_NAN,                          \
      TR_LIKE_COUNT, TR_ONE_OUTPUT, "Number of elements that are not NaN")
// clang-format on

#endif
