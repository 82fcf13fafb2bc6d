/* max, min, any and all. Each seeks the top key, and tr_cuda_recipe explains the keys. */
#include "cuda/kernels/block.cuh"

/* As device.cuh's for floats. No one instruction does this for doubles. */
DEVICE double maximum(double a, double b)
{
    return std::isnan(a) || a > b || (a == b && std::signbit(b)) ? a : b;
}

template <class F> struct top_float : algebra_defaults<false> {
    using state = F;

    static DEVICE F of(const tr_cuda_recipe &recipe, F x) { return x * recipe.sign; }
    template <class> static DEVICE F neutral() { return -F(INFINITY); }
    static DEVICE F combine(F a, F b) { return maximum(a, b); }
    static DEVICE F initial(const tr_cuda_recipe &recipe) { return of(recipe, initial_float<F>(recipe)); }

    static DEVICE uint64_t finish(const tr_cuda_recipe &recipe, F key)
    {
        return result_bits(recipe.result_dtype, key * recipe.sign);
    }
};

template <class Key> struct top_bits : algebra_defaults<false> {
    using state = Key;

    static DEVICE Key of(const tr_cuda_recipe &recipe, Key bits)
    {
        return (bits & Key(recipe.keep)) ^ Key(recipe.flip);
    }
    template <class> static DEVICE Key neutral() { return 0; }
    static DEVICE Key combine(Key a, Key b) { return greatest(a, b); }
    static DEVICE Key initial(const tr_cuda_recipe &recipe) { return of(recipe, Key(recipe.initial)); }

    static DEVICE uint64_t finish(const tr_cuda_recipe &recipe, Key key)
    {
        return least(key ^ Key(recipe.flip), recipe.result_dtype == TR_BOOL ? Key{1} : ~Key{0});
    }
};

DEFINE_KERNELS(top_f32, top_float<float>, float16, bfloat16, float32)
DEFINE_KERNELS(top_f64, top_float<double>, float64)
DEFINE_KERNELS(top_u32, top_bits<uint32_t>, uint8, uint16, uint32)
DEFINE_KERNELS(top_u64, top_bits<uint64_t>, uint64)
