/* Sums and means of integers and bools. */
#include "cuda/kernels/block.cuh"

template <class State> struct integer_sum : algebra_defaults<false> {
    using state = State;
    static_assert(TR_CUDA_SHARED_BYTES / 2 <= INT32_MAX / UINT16_MAX, "a tile of narrow elements is summed in 32 bits");

    template <class T> static DEVICE auto of(const tr_cuda_recipe &, T x)
    {
        return std::conditional_t<sizeof(T) <= 2, int32_t, State>(x);
    }

    template <class T> static DEVICE T neutral() { return 0; }
    template <class T> static DEVICE T combine(T a, T b) { return a + b; }

    /* A mean has no initial value, and the bits above a narrow sum's own are not stored, so the sign does not matter.
     */
    static DEVICE State initial(const tr_cuda_recipe &recipe) { return recipe.initial; }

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

DEFINE_KERNELS(sum_i64, integer_sum<uint64_t>, boolean, int8, uint8, int16, uint16, int32, uint32, uint64)
DEFINE_KERNELS(sum_i128, integer_sum<__uint128_t>, int32, uint32, int64, uint64)
