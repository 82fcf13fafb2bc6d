/* The arithmetic of the kernels. An algebra has
 *
 *   state          a partial result
 *   neutral<T>()   what changes no bit when combined
 *   combine(a, b)
 *   settle(s)      to be called on a combination of up to 16 settled states
 *   with_reader(recipe, dtype, use)   calls `use` with an element of that type, and a function from such to states
 *   finish(recipe, s)                 the bits of the result */
#ifndef TR_CUDA_KERNELS_ALGEBRA_CUH
#define TR_CUDA_KERNELS_ALGEBRA_CUH

#include <cmath>
#include <cstring>
#include <limits>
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

/* Floats */

DEVICE uint64_t nan_bits(tr_dtype dtype)
{
    return dtype == TR_FLOAT16    ? 0x7e00
           : dtype == TR_BFLOAT16 ? 0x7fc0
           : dtype == TR_FLOAT32  ? 0x7fc00000
                                  : 0x7ff8000000000000;
}

DEVICE uint64_t result_bits(tr_dtype, double value)
{
    return std::isnan(value) ? nan_bits(TR_FLOAT64) : bit_cast<uint64_t>(value);
}

DEVICE uint64_t result_bits(tr_dtype dtype, float value)
{
    const auto bits = bit_cast<uint32_t>(value);
    if (std::isnan(value))
        return nan_bits(dtype);
    if (dtype == TR_BFLOAT16)
        return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    return dtype == TR_FLOAT16 ? half_of_float(value) : bits;
}

template <class Algebra, class F> struct float_algebra {
    static constexpr bool ordered = true;

    template <class Use> static DEVICE void with_reader(const tr_cuda_recipe &, tr_dtype dtype, Use use)
    {
        if constexpr (std::is_same_v<F, double>)
            use(uint64_t{}, [](uint64_t x) { return Algebra::of(bit_cast<double>(x)); });
        else if (dtype == TR_FLOAT16)
            use(uint16_t{}, [](uint16_t x) { return Algebra::of(float_of_half(x)); });
        else if (dtype == TR_BFLOAT16)
            use(uint16_t{}, [](uint16_t x) { return Algebra::of(bit_cast<float>(uint32_t{x} << 16)); });
        else
            use(uint32_t{}, [](uint32_t x) { return Algebra::of(bit_cast<float>(x)); });
    }
};

/* The overflow rescue runs beside the plain sum: a GPU has the arithmetic to spare, and no flags to ask. */
template <class F> struct float_sum : float_algebra<float_sum<F>, F> {
    struct alignas(2 * sizeof(F)) state {
        F plain, scaled;
    };

    static DEVICE state of(F x) { return {x, x * F(0x1p-64)}; }
    template <class> static DEVICE state neutral() { return {F(-0.0), F(-0.0)}; }
    static DEVICE state combine(state a, state b) { return {a.plain + b.plain, a.scaled + b.scaled}; }
    static DEVICE state settle(state s) { return s; }

    static DEVICE uint64_t finish(const tr_cuda_recipe &recipe, state s)
    {
        const bool rescued = !std::isfinite(s.plain);
        F total = rescued ? s.scaled : s.plain;
        if (recipe.averages) /* dividing by a count that F holds exactly gives the bits of dividing in float64 */
            total = recipe.divisor <= 0x1p24 ? total / F(recipe.divisor) : F(total / recipe.divisor);
        return result_bits(recipe.result_dtype, rescued ? total * F(0x1p64) : total);
    }
};

/* The exponent is kept apart, so nothing overflows or underflows on the way. */
template <class F> struct float_product : float_algebra<float_product<F>, F> {
    struct alignas(16) state {
        F mantissa;
        uint64_t exponent; /* unsigned, as items past a tile's edge add up whatever shared memory holds */
    };

    /* Enough for the few elements of one item. */
    struct factor {
        F mantissa;
        int exponent;

        DEVICE explicit operator state() const { return {mantissa, uint64_t(exponent)}; }
    };

    /* Scales a normal number to between 1 and 4. Zeros, infinities and NaNs stay, with no need for frexp's tests. */
    static DEVICE factor split(F x)
    {
        using bits = std::conditional_t<sizeof(F) == 8, uint64_t, uint32_t>;
        constexpr int shift = std::numeric_limits<F>::digits - 1;
        constexpr int bias = std::numeric_limits<F>::max_exponent - 1;
        const int field = least(int(bit_cast<bits>(x) >> shift) & (2 * bias + 1), 2 * bias - 1);
        return {x * bit_cast<F>(bits(2 * bias - field) << shift), field - bias};
    }

    template <class T> static DEVICE T settle(T s)
    {
        const factor f = split(s.mantissa);
        return {f.mantissa, s.exponent + f.exponent};
    }

    /* Sixteen float64 subnormals that were split once still multiply to a normal number; float32 ones do not. */
    static DEVICE factor of(F x) { return sizeof(F) == 8 ? split(x) : settle(split(x)); }
    template <class T> static DEVICE T neutral() { return {1, 0}; }
    template <class T> static DEVICE T combine(T a, T b) { return {a.mantissa * b.mantissa, a.exponent + b.exponent}; }

    static DEVICE double power_of_two(int64_t exponent) { return bit_cast<double>((exponent + 1023) << 52); }

    /* The first product is exact, so a subnormal result is rounded once. */
    static DEVICE uint64_t finish(const tr_cuda_recipe &recipe, state s)
    {
        const int64_t exponent = greatest<int64_t>(-1200, least<int64_t>(int64_t(s.exponent), 1200));
        const double value = s.mantissa * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
        return result_bits(recipe.result_dtype, F(value));
    }
};

/* Integers */

template <class State> struct free_algebra {
    using state = State;
    static constexpr bool ordered = false;

    template <class T> static DEVICE T neutral() { return 0; }
    static DEVICE state settle(state s) { return s; }
};

/* Elements of one or two bytes are read as Narrow, and the others as Wide. */
template <class Narrow, class Wide, class Use> DEVICE void with_integer_reader(tr_dtype dtype, Use use)
{
    const auto narrow = [](auto x) { return Narrow(x); };
    const auto wide = [](auto x) { return Wide(x); };
    switch (dtype) {
    case TR_BOOL:
        return use(uint8_t{}, [](uint8_t x) { return Narrow(least<uint32_t>(x, 1)); });
    case TR_INT8:
        return use(int8_t{}, narrow);
    case TR_UINT8:
        return use(uint8_t{}, narrow);
    case TR_INT16:
        return use(int16_t{}, narrow);
    case TR_UINT16:
        return use(uint16_t{}, narrow);
    case TR_INT32:
        return use(int32_t{}, wide);
    case TR_UINT32:
        return use(uint32_t{}, wide);
    case TR_INT64:
        return use(int64_t{}, wide);
    default:
        return use(uint64_t{}, wide);
    }
}

template <class State> struct integer_sum : free_algebra<State> {
    static_assert(TR_CUDA_TILE_BYTES / 2 <= INT32_MAX / UINT16_MAX, "a tile of narrow elements is summed in 32 bits");

    template <class T> static DEVICE T combine(T a, T b) { return a + b; }

    template <class Use> static DEVICE void with_reader(const tr_cuda_recipe &, tr_dtype dtype, Use use)
    {
        with_integer_reader<int32_t, State>(dtype, use);
    }

    static DEVICE double to_double(uint64_t sum) { return double(int64_t(sum)); }

    /* Both parts convert exactly below 2^106, so the sum is rounded once. */
    static DEVICE double to_double(__uint128_t sum)
    {
        return to_double(uint64_t(sum >> 53)) * 0x1p53 + to_double(uint64_t(sum) & UINT64_MAX >> 11);
    }

    static DEVICE uint64_t finish(const tr_cuda_recipe &recipe, State sum)
    {
        return recipe.averages ? result_bits(TR_FLOAT64, to_double(sum) / recipe.divisor) : uint64_t(sum);
    }
};

struct integer_product : free_algebra<uint64_t> {
    template <class> static DEVICE state neutral() { return 1; }
    static DEVICE state combine(state a, state b) { return a * b; }
    static DEVICE uint64_t finish(const tr_cuda_recipe &, state product) { return product; }

    template <class Use> static DEVICE void with_reader(const tr_cuda_recipe &, tr_dtype dtype, Use use)
    {
        with_integer_reader<state, state>(dtype, use);
    }
};

/* max, min, any and all: tr_cuda_recipe explains the keys. */
template <class Key> struct top : free_algebra<Key> {
    static DEVICE Key combine(Key a, Key b) { return greatest(a, b); }

    template <class Bits, class Use> static DEVICE void with_bits(const tr_cuda_recipe &recipe, Use use)
    {
        const auto keep = Key(recipe.keep);
        const auto flip = Key(recipe.flip);
        const auto turn = Key(recipe.turn);
        if (sizeof(Bits) > 1 && turn) /* a negative float's rank is its bits inverted; another's has the sign set */
            use(Bits{}, [=](Bits x) { return Key((x ^ (x > keep ? keep : 0) ^ (keep + 1) ^ flip) - turn); });
        else
            use(Bits{}, [=](Bits x) { return Key((x & keep) ^ flip); });
    }

    template <class Use> static DEVICE void with_reader(const tr_cuda_recipe &recipe, tr_dtype, Use use)
    {
        if (sizeof(Key) == 8 || recipe.keep > UINT16_MAX)
            with_bits<Key>(recipe, use);
        else if (recipe.keep > UINT8_MAX)
            with_bits<uint16_t>(recipe, use);
        else
            with_bits<uint8_t>(recipe, use);
    }

    static DEVICE uint64_t finish(const tr_cuda_recipe &recipe, Key key)
    {
        const auto keep = Key(recipe.keep);
        const auto turn = Key(recipe.turn);
        const Key rank = (key + turn) ^ Key(recipe.flip);
        if (!turn)
            return recipe.result_dtype == TR_BOOL ? rank != 0 : rank;
        const Key bits = rank ^ (rank > keep ? 0 : keep) ^ (keep + 1);
        return (bits & keep) > keep - turn ? nan_bits(recipe.result_dtype) : bits;
    }
};

using sum_f32 = float_sum<float>;
using sum_f64 = float_sum<double>;
using prod_f32 = float_product<float>;
using prod_f64 = float_product<double>;
using sum_i64 = integer_sum<uint64_t>;
using sum_i128 = integer_sum<__uint128_t>;
using prod_i64 = integer_product;
using top_32 = top<uint32_t>;
using top_64 = top<uint64_t>;

#endif
