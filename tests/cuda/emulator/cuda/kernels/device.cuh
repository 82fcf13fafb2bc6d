/* Takes the place of src/cuda/kernels/device.cuh. */
#ifndef TR_CUDA_KERNELS_DEVICE_CUH
#define TR_CUDA_KERNELS_DEVICE_CUH

#include <cmath>
#include <cstring>

#include "cuda/tuning.h"
#include "emulator.h"

#define DEVICE inline
#define ROLLED
#define UNROLLED
#define KERNEL(name) static void name(const tr_cuda_pass &pass)

/* The emulator runs one pass after another. */
template <class T> T load_shared(uint32_t address)
{
    T value;
    memcpy(&value, emulator_touch_shared(address, sizeof value, false), sizeof value);
    return value;
}

template <class T> void store_shared(uint32_t address, T value)
{
    memcpy(emulator_touch_shared(address, sizeof value, true), &value, sizeof value);
}

template <class T> T load_global(const char *address)
{
    T value;
    emulator_check_global(address, sizeof value);
    memcpy(&value, address, sizeof value);
    return value;
}

template <class T> void store_global(char *address, T value)
{
    emulator_check_global(address, sizeof value);
    memcpy(address, &value, sizeof value);
}

template <int bytes> void start_copy(uint32_t address, const char *source)
{
    emulator_start_copy(address, source, bytes);
}

inline uint32_t multiply_high(uint32_t a, uint32_t b)
{
    return uint32_t(uint64_t{a} * b >> 32);
}

inline uint64_t multiply_high(uint64_t a, uint64_t b)
{
    return uint64_t(__uint128_t{a} * b >> 64);
}

inline float maximum(float a, float b)
{
    if (std::isnan(a) || std::isnan(b))
        return NAN;
    return a == b ? (std::signbit(a) ? b : a) : std::fmax(a, b);
}

#endif
