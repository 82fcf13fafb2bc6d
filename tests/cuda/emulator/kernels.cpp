/* The kernels, as host code. */
#include "cuda/kernels/kernels.cu" // NOLINT(bugprone-suspicious-include)
