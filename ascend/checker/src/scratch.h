// The least scratch that the pattern reductions and the high-level calls need, in bytes. The kernel's calls check these
// figures, and the host's Get...TmpSize functions return them.
#ifndef TILEREDUCE_CHECKER_SCRATCH_H
#define TILEREDUCE_CHECKER_SCRATCH_H

#include <tilereduce/checker/runtime.h>

namespace tilereduce::check::detail
{
int64_t matrix_scratch(tr_op op, const Matrix &matrix, int64_t size);

// These two are for A2 and A3.
int64_t math_scratch(Math function, tr_dtype type, bool with_scalar);
int64_t broadcast_scratch(int64_t source_count, int64_t rows, int64_t columns, int64_t size);

int64_t softmax_scratch(bool is_950, int64_t rows, int64_t columns, int64_t size);
int64_t sum_scratch(int64_t columns, int64_t size);
int64_t rms_norm_scratch(int64_t columns, int64_t size);
} // namespace tilereduce::check::detail

#endif
