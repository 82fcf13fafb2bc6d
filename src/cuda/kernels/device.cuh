/* All that the kernels use of the GPU. The tests put a host version of this file in its place. */
#ifndef TR_CUDA_KERNELS_DEVICE_CUH
#define TR_CUDA_KERNELS_DEVICE_CUH

#include <cstring>

#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>

#include "cuda/pass.h"
#include "cuda/tuning.h"

#define DEVICE __device__ __forceinline__
#define ROLLED _Pragma("unroll 1")
#define UNROLLED _Pragma("unroll")

/* A grid constant is indexed where it lies; an ordinary argument would be copied to local memory first. */
#define KERNEL(name)                                                                                                   \
    static __global__ void __launch_bounds__(TR_CUDA_THREADS, TR_CUDA_RESIDENT_BLOCKS)                                 \
        name(const __grid_constant__ tr_cuda_pass pass)

DEVICE uint32_t thread_index()
{
    return threadIdx.x;
}

DEVICE uint32_t block_index()
{
    return blockIdx.x;
}

DEVICE void barrier()
{
    __syncthreads();
}

/* A barrier that also tells whether any thread of the block passed true. */
DEVICE bool barrier_any(bool vote)
{
    return __syncthreads_or(vote);
}

/* Shared memory is reached by 32-bit addresses. Given offsets, the compiler finds their base again at every load. */
DEVICE uint32_t shared_address(uint32_t offset)
{
    extern __shared__ __align__(TR_CUDA_VECTOR_BYTES) char shared_memory[];
    return uint32_t(__cvta_generic_to_shared(shared_memory)) + offset;
}

/* This is PTX because nvcc 13.0 never finishes compiling a batch of loads through __cvta_shared_to_generic. The memory
 * clobber keeps each load after the barrier or store that it follows. */
template <class T> DEVICE T load_shared(uint32_t address)
{
    uint32_t words[4] = {};
    if constexpr (sizeof(T) == 1)
        asm volatile("ld.shared.u8 %0, [%1];" : "=r"(words[0]) : "r"(address) : "memory");
    else if constexpr (sizeof(T) == 2)
        asm volatile("ld.shared.u16 %0, [%1];" : "=r"(words[0]) : "r"(address) : "memory");
    else if constexpr (sizeof(T) == 4)
        asm volatile("ld.shared.u32 %0, [%1];" : "=r"(words[0]) : "r"(address) : "memory");
    else if constexpr (sizeof(T) == 8)
        asm volatile("ld.shared.v2.u32 {%0, %1}, [%2];" : "=r"(words[0]), "=r"(words[1]) : "r"(address) : "memory");
    else
        asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                     : "r"(address)
                     : "memory");
    if constexpr (sizeof(T) < 4)
        __builtin_assume(words[0] >> 8 * sizeof(T) == 0);
    T value;
    memcpy(&value, words, sizeof value);
    return value;
}

template <class T> DEVICE void store_shared(uint32_t address, T value)
{
    *static_cast<T *>(__cvta_shared_to_generic(address)) = value;
}

template <class T> DEVICE T load_global(const char *address)
{
    return __ldg(reinterpret_cast<const T *>(address));
}

template <class T> DEVICE void store_global(char *address, T value)
{
    *reinterpret_cast<T *>(address) = value;
}

/* Copies 4, 8 or 16 bytes without passing a register or waiting. Both addresses are multiples of the size. */
template <int bytes> DEVICE void start_copy(uint32_t address, const char *source)
{
    __pipeline_memcpy_async(__cvta_shared_to_generic(address), source, bytes);
}

/* Waits for the calling thread's copies only. */
DEVICE void finish_copies()
{
    __pipeline_commit();
    __pipeline_wait_prior(0);
}

DEVICE uint32_t multiply_high(uint32_t a, uint32_t b)
{
    return __umulhi(a, b);
}

DEVICE uint64_t multiply_high(uint64_t a, uint64_t b)
{
    return __umul64hi(a, b);
}

/* NaN if either is, and +0 of the two zeros. */
DEVICE float maximum(float a, float b)
{
    float greater;
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(greater) : "f"(a), "f"(b));
    return greater;
}

DEVICE float float_of_half(uint16_t bits)
{
    return __half2float(__ushort_as_half(bits));
}

DEVICE uint16_t half_of_float(float value)
{
    return __half_as_ushort(__float2half_rn(value));
}

#endif
