/* Sums and means of floats. */
#include "cuda/kernels/block.cuh"

/* Dividing by a count that F holds exactly gives the bits of dividing in float64. */
template <class F> DEVICE F mean_or_sum(const tr_cuda_recipe &recipe, F total)
{
    if (!recipe.averages)
        return total;
    return recipe.divisor <= 0x1p24 ? total / F(recipe.divisor) : F(total / recipe.divisor);
}

/* A sum with no rescue. It is right if it is finite, and always for float16, whose sums cannot overflow a float. */
template <class F> struct plain_sum : algebra_defaults<true> {
    using state = F;

    static DEVICE F of(const tr_cuda_recipe &, F x) { return x; }
    template <class> static DEVICE F neutral() { return F(-0.0); }
    static DEVICE F combine(F a, F b) { return a + b; }
    static DEVICE F initial(const tr_cuda_recipe &recipe) { return initial_float<F>(recipe); }
    static DEVICE bool needs_more(F total) { return !std::isfinite(total); }

    static DEVICE uint64_t finish(const tr_cuda_recipe &recipe, F total)
    {
        return result_bits(recipe.result_dtype, mean_or_sum(recipe, total));
    }
};

/* A sum beside the rescue's sum of scaled values. A result that spans several tiles carries both from the start: that
 * arithmetic hides behind the memory's latency, whereas a second try would read the source again, and for every NaN. */
template <class F> struct rescued_sum : algebra_defaults<true> {
    struct alignas(2 * sizeof(F)) state {
        F plain, scaled;
    };
    using lean = plain_sum<F>;

    static DEVICE state of(const tr_cuda_recipe &, F x) { return {x, x * F(0x1p-64)}; }
    template <class> static DEVICE state neutral() { return {F(-0.0), F(-0.0)}; }
    static DEVICE state combine(state a, state b) { return {a.plain + b.plain, a.scaled + b.scaled}; }
    static DEVICE state initial(const tr_cuda_recipe &recipe) { return of(recipe, initial_float<F>(recipe)); }

    static DEVICE uint64_t finish(const tr_cuda_recipe &recipe, state s)
    {
        const bool rescued = lean::needs_more(s.plain);
        const F total = mean_or_sum(recipe, rescued ? s.scaled : s.plain);
        return result_bits(recipe.result_dtype, rescued ? total * F(0x1p64) : total);
    }
};

DEFINE_KERNELS(sum_f16, plain_sum<float>, float16)
DEFINE_KERNELS(sum_f32, rescued_sum<float>, bfloat16, float32)
DEFINE_KERNELS(sum_f64, rescued_sum<double>, float64)
