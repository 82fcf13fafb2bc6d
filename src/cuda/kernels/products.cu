/* Products of every type. */
#include "cuda/kernels/block.cuh"

/* Every float is multiplied as a float64. The exponent is kept apart, so nothing overflows or underflows on the way. */
struct float_product : algebra_defaults<true> {
    struct alignas(16) state {
        double mantissa;
        uint64_t exponent; /* unsigned, as items past a tile's edge add up whatever shared memory holds */
    };

    static DEVICE double power_of_two(int64_t exponent) { return bit_cast<double>((exponent + 1023) << 52); }

    /* Scales a normal mantissa to between 1 and 4. Zeros, infinities and NaNs stay, with no need for frexp's tests. */
    static DEVICE state settle(state s)
    {
        const int exponent = least(int(bit_cast<uint64_t>(s.mantissa) >> 52) & 2047, 2045) - 1023;
        return {s.mantissa * power_of_two(-exponent), s.exponent + exponent};
    }

    /* Four float32 values always multiply to a normal float64, and so do four float64 values that were settled once. */
    static DEVICE state of(const tr_cuda_recipe &, float x) { return {x, 0}; }
    static DEVICE state of(const tr_cuda_recipe &, double x) { return settle({x, 0}); }
    template <class> static DEVICE state neutral() { return {1, 0}; }
    static DEVICE state combine(state a, state b) { return {a.mantissa * b.mantissa, a.exponent + b.exponent}; }
    static DEVICE state initial(const tr_cuda_recipe &recipe) { return of(recipe, initial_float<double>(recipe)); }

    /* The first product is exact, so a subnormal float64 result is rounded once. */
    static DEVICE uint64_t finish(const tr_cuda_recipe &recipe, state s)
    {
        const int64_t exponent = greatest<int64_t>(-1200, least<int64_t>(int64_t(s.exponent), 1200));
        const double value = s.mantissa * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
        const tr_dtype dtype = recipe.result_dtype;
        return dtype == TR_FLOAT64 ? result_bits(dtype, value) : result_bits(dtype, float(value));
    }
};

struct integer_product : algebra_defaults<false> {
    using state = uint64_t;

    template <class T> static DEVICE state of(const tr_cuda_recipe &, T x) { return state(x); }
    template <class> static DEVICE state neutral() { return 1; }
    static DEVICE state combine(state a, state b) { return a * b; }
    static DEVICE state initial(const tr_cuda_recipe &recipe) { return recipe.initial; }
    static DEVICE uint64_t finish(const tr_cuda_recipe &, state product) { return product; }
};

DEFINE_KERNELS(prod_f64, float_product, float16, bfloat16, float32, float64)
DEFINE_KERNELS(prod_i64, integer_product, boolean, int8, uint8, int16, uint16, int32, uint32, uint64)
