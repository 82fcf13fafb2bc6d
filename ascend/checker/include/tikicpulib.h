// The launch calls of CANN's CPU mode, on the program's chip.
#ifndef TILEREDUCE_TIKICPULIB_H
#define TILEREDUCE_TIKICPULIB_H

#include <kernel_operator.h>
#include <tilereduce/checker/launch.h>

namespace tilereduce::check::detail
{
void *allocate_shared(size_t bytes);
void free_shared(void *address);
void set_tiling_key(uint64_t key);
} // namespace tilereduce::check::detail

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE };

namespace AscendC
{
// Global memory that the host reads and writes directly. The checker takes all of it for data.
inline void *GmAlloc(size_t bytes)
{
    return checker::allocate_shared(bytes);
}

inline void GmFree(void *address)
{
    checker::free_shared(address);
}

// Every block runs on a vector core, whatever the mode.
inline void SetKernelMode(KernelMode) {}
} // namespace AscendC

#define ICPU_SET_TILING_KEY(key) ::AscendC::checker::set_tiling_key(key)
#define ICPU_RUN_KF(kernel, blocks, ...)                                                                               \
    ::AscendC::checker::launch_in_program({__FILE__, __LINE__}, blocks, false, [&] { kernel(__VA_ARGS__); })

#endif
