/* All that the kernels use of the GPU. The tests put a host version of this file in its place. */
#ifndef TR_CUDA_KERNELS_DEVICE_CUH
#define TR_CUDA_KERNELS_DEVICE_CUH

#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>

#include "cuda/pass.h"
#include "cuda/tuning.h"

#define DEVICE __device__ __forceinline__
#define ROLLED _Pragma("unroll 1")

/* A grid constant is indexed where it lies; an ordinary argument would be copied to local memory first. */
#define KERNEL(name, blocks)                                                                                           \
    static __global__ void __launch_bounds__(TR_CUDA_THREADS, blocks) name(const __grid_constant__ tr_cuda_pass pass)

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

/* Shared memory is reached by 32-bit addresses. Given offsets, the compiler finds their base again at every load. */
DEVICE uint32_t shared_address(uint32_t offset)
{
    extern __shared__ __align__(TR_CUDA_COPY_BYTES) char shared_memory[];
    return uint32_t(__cvta_generic_to_shared(shared_memory)) + offset;
}

template <class T> DEVICE T load_shared(uint32_t address)
{
    return *static_cast<const T *>(__cvta_shared_to_generic(address));
}

template <class T> DEVICE void store_shared(uint32_t address, T value)
{
    *static_cast<T *>(__cvta_shared_to_generic(address)) = value;
}

template <class T> DEVICE void store_global(char *address, T value)
{
    *reinterpret_cast<T *>(address) = value;
}

/* Both addresses are multiples of the size. Copies of 4 bytes and more pass no register, and are not waited for. */
template <int bytes> DEVICE void start_copy(uint32_t address, const char *source)
{
    if constexpr (bytes == 1)
        store_shared(address, __ldg(source));
    else if constexpr (bytes == 2)
        store_shared(address, __ldg(reinterpret_cast<const uint16_t *>(source)));
    else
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

DEVICE float float_of_half(uint16_t bits)
{
    return __half2float(__ushort_as_half(bits));
}

DEVICE uint16_t half_of_float(float value)
{
    return __half_as_ushort(__float2half_rn(value));
}

#endif
