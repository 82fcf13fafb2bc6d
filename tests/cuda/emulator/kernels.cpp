/* The kernels, as host code. */
// NOLINTBEGIN(bugprone-suspicious-include)
#include "cuda/kernels/extremes.cu"
#include "cuda/kernels/float_sums.cu"
#include "cuda/kernels/integer_sums.cu"
#include "cuda/kernels/products.cu"
// NOLINTEND(bugprone-suspicious-include)
