/* Elements as numbers, numbers as results, and small arithmetic. */
#ifndef TR_CUDA_KERNELS_NUMBERS_CUH
#define TR_CUDA_KERNELS_NUMBERS_CUH

#include <cmath>
#include <cstring>
#include <type_traits>

#include <cuda/kernels/device.cuh>

template <class To, class From> DEVICE To bit_cast(From from)
{
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

template <class T> DEVICE T least(T a, T b)
{
    return a < b ? a : b;
}

template <class T> DEVICE T greatest(T a, T b)
{
    return a > b ? a : b;
}

struct division {
    uint32_t quotient, remainder;
};

DEVICE division divide(uint32_t dividend, const tr_cuda_divisor &divisor)
{
    const uint32_t quotient = multiply_high(2 * dividend, divisor.multiplier) >> divisor.shift;
    return {quotient, dividend - quotient * divisor.value};
}

/* An element type has the `stored` form that memory holds, and the number that this stands for. */
template <tr_dtype type, class T> struct element {
    static constexpr tr_dtype dtype = type;
    using stored = T;
    static DEVICE T number(T x) { return x; }
};

using int8 = element<TR_INT8, int8_t>;
using int16 = element<TR_INT16, int16_t>;
using int32 = element<TR_INT32, int32_t>;
using int64 = element<TR_INT64, int64_t>;
using uint8 = element<TR_UINT8, uint8_t>;
using uint16 = element<TR_UINT16, uint16_t>;
using uint32 = element<TR_UINT32, uint32_t>;
using uint64 = element<TR_UINT64, uint64_t>;
using float32 = element<TR_FLOAT32, float>;
using float64 = element<TR_FLOAT64, double>;

struct boolean : element<TR_BOOL, uint8_t> {
    static DEVICE uint8_t number(uint8_t x) { return uint8_t(least<uint32_t>(x, 1)); }
};

struct float16 : element<TR_FLOAT16, uint16_t> {
    static DEVICE float number(uint16_t x) { return float_of_half(x); }
};

struct bfloat16 : element<TR_BFLOAT16, uint16_t> {
    static DEVICE float number(uint16_t x) { return bit_cast<float>(uint32_t{x} << 16); }
};

/* The initial value of a reduction of floats, which F can hold. */
template <class F> DEVICE F initial_float(const tr_cuda_recipe &recipe)
{
    if (sizeof(F) == 8 && recipe.result_dtype == TR_FLOAT64)
        return F(bit_cast<double>(recipe.initial));
    const auto bits = uint32_t(recipe.initial);
    return recipe.result_dtype == TR_FLOAT16    ? float16::number(uint16_t(bits))
           : recipe.result_dtype == TR_BFLOAT16 ? bfloat16::number(uint16_t(bits))
                                                : bit_cast<float>(bits);
}

/* Every NaN result is the positive quiet NaN. */
DEVICE uint64_t result_bits(tr_dtype, double value)
{
    return std::isnan(value) ? 0x7ff8000000000000 : bit_cast<uint64_t>(value);
}

DEVICE uint32_t result_bits(tr_dtype dtype, float value)
{
    const uint32_t bits = std::isnan(value) ? 0x7fc00000 : bit_cast<uint32_t>(value);
    if (dtype == TR_BFLOAT16)
        return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    if (dtype == TR_FLOAT16)
        return std::isnan(value) ? 0x7e00 : half_of_float(value);
    return bits;
}

#endif
