// The high-level calls. Each takes a scratch tensor, or borrows the UB that no buffer holds.
#ifndef TILEREDUCE_CHECKER_HIGH_LEVEL_H
#define TILEREDUCE_CHECKER_HIGH_LEVEL_H

#include <kernel_tiling/kernel_tiling.h>
#include <tilereduce/checker/tensors.h>

namespace tilereduce::check::detail
{
// An argument of Power: a tensor or a scalar.
template <typename T> struct TensorOrScalar {
    TensorOrScalar(const AscendC::LocalTensor<T> &from) : tensor(&from.view) {}
    TensorOrScalar(const T &from) : scalar(from) {}
    template <typename S, typename = IfNumber<S>> TensorOrScalar(S from) : scalar(static_cast<T>(from)) {}
    Argument argument() const { return {tensor, &scalar}; }

    const Local *tensor = nullptr;
    T scalar{};
};

// A parameter of this type takes no part in deducing T.
template <typename T> using PowerArgument = std::enable_if_t<true, TensorOrScalar<T>>;
} // namespace tilereduce::check::detail

namespace AscendC
{
// The four forms of a function: with or without scratch, and with a count or over the whole source.
#define TILEREDUCE_FORMS(Name, first, second, ...)                                                                     \
    template <typename T, bool isReuseSource = false>                                                                  \
    void Name(const LocalTensor<T> &dst, __VA_ARGS__, const LocalTensor<uint8_t> &tmp, uint32_t count,                 \
              TILEREDUCE_SITE)                                                                                         \
    {                                                                                                                  \
        checker::math({#Name, site}, checker::Math::Name, dst.view, first, second, &tmp.view, count);                  \
    }                                                                                                                  \
    template <typename T, bool isReuseSource = false>                                                                  \
    void Name(const LocalTensor<T> &dst, __VA_ARGS__, uint32_t count, TILEREDUCE_SITE)                                 \
    {                                                                                                                  \
        checker::math({#Name, site}, checker::Math::Name, dst.view, first, second, nullptr, count);                    \
    }                                                                                                                  \
    template <typename T, bool isReuseSource = false>                                                                  \
    void Name(const LocalTensor<T> &dst, __VA_ARGS__, const LocalTensor<uint8_t> &tmp, TILEREDUCE_SITE)                \
    {                                                                                                                  \
        checker::math({#Name, site}, checker::Math::Name, dst.view, first, second, &tmp.view, checker::kWholeTensor);  \
    }                                                                                                                  \
    template <typename T, bool isReuseSource = false>                                                                  \
    void Name(const LocalTensor<T> &dst, __VA_ARGS__, TILEREDUCE_SITE)                                                 \
    {                                                                                                                  \
        checker::math({#Name, site}, checker::Math::Name, dst.view, first, second, nullptr, checker::kWholeTensor);    \
    }

#define TILEREDUCE_FUNCTION(Name, ...) TILEREDUCE_FORMS(Name, {&src.view}, {}, const LocalTensor<T> &src)

TILEREDUCE_MATH_FUNCTIONS(TILEREDUCE_FUNCTION)
TILEREDUCE_FORMS(Power, base.argument(), exponent.argument(), const checker::PowerArgument<T> &base,
                 const checker::PowerArgument<T> &exponent)
#undef TILEREDUCE_FUNCTION
#undef TILEREDUCE_FORMS

#define TILEREDUCE_BROADCAST(Name)                                                                                     \
    template <typename T, int32_t rank, int32_t axis, bool isReuseSource = false>                                      \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const uint32_t *dstShape,                          \
              const uint32_t *srcShape, const LocalTensor<uint8_t> &tmp, TILEREDUCE_SITE)                              \
    {                                                                                                                  \
        checker::broadcast({#Name, site}, dst.view, src.view, rank, axis, dstShape, srcShape, &tmp.view);              \
    }                                                                                                                  \
    template <typename T, int32_t rank, int32_t axis, bool isReuseSource = false>                                      \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const uint32_t *dstShape,                          \
              const uint32_t *srcShape, TILEREDUCE_SITE)                                                               \
    {                                                                                                                  \
        checker::broadcast({#Name, site}, dst.view, src.view, rank, axis, dstShape, srcShape, nullptr);                \
    }

TILEREDUCE_BROADCAST(Broadcast)
TILEREDUCE_BROADCAST(BroadCast)
#undef TILEREDUCE_BROADCAST

// These choose among the vendor's implementations, which compute the same thing.
enum class SoftmaxMode { SOFTMAX_NORMAL };
struct SoftmaxConfig {
    bool isCheckTiling = true;
    uint32_t oriSrcM = 0, oriSrcK = 0;
    SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG{};

template <typename T, bool isReuseSource = false, bool isBasicBlock = false, bool isDataFormatNZ = false,
          const SoftmaxConfig &config = SOFTMAX_DEFAULT_CFG, typename U>
void SoftMax(const LocalTensor<T> &dst, const LocalTensor<U> &sum, const LocalTensor<U> &max, const LocalTensor<T> &src,
             const LocalTensor<uint8_t> &tmp, const SoftMaxTiling &tiling, const SoftMaxShapeInfo &shape = {},
             TILEREDUCE_SITE)
{
    static_assert(!isDataFormatNZ, "the checker does not model the NZ format");
    checker::softmax({"SoftMax", site}, dst.view, &sum.view, &max.view, src.view, &tmp.view, tiling, shape);
}

template <typename T, bool isReuseSource = false, bool isBasicBlock = false, bool isDataFormatNZ = false,
          const SoftmaxConfig &config = SOFTMAX_DEFAULT_CFG, typename U>
void SoftMax(const LocalTensor<T> &dst, const LocalTensor<U> &sum, const LocalTensor<U> &max, const LocalTensor<T> &src,
             const SoftMaxTiling &tiling, const SoftMaxShapeInfo &shape = {}, TILEREDUCE_SITE)
{
    static_assert(!isDataFormatNZ, "the checker does not model the NZ format");
    checker::softmax({"SoftMax", site}, dst.view, &sum.view, &max.view, src.view, nullptr, tiling, shape);
}

template <typename T, bool isReuseSource = false, bool isBasicBlock = false,
          const SoftmaxConfig &config = SOFTMAX_DEFAULT_CFG>
void SoftMax(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<uint8_t> &tmp,
             const SoftMaxTiling &tiling, const SoftMaxShapeInfo &shape = {}, TILEREDUCE_SITE)
{
    checker::softmax({"SoftMax", site}, dst.view, nullptr, nullptr, src.view, &tmp.view, tiling, shape);
}

template <typename T, bool isReuseSource = false, bool isBasicBlock = false,
          const SoftmaxConfig &config = SOFTMAX_DEFAULT_CFG>
void SoftMax(const LocalTensor<T> &dst, const LocalTensor<T> &src, const SoftMaxTiling &tiling,
             const SoftMaxShapeInfo &shape = {}, TILEREDUCE_SITE)
{
    checker::softmax({"SoftMax", site}, dst.view, nullptr, nullptr, src.view, nullptr, tiling, shape);
}

template <typename T, typename U>
bool AdjustSoftMaxRes(const LocalTensor<T> &results, const LocalTensor<U> &max, uint32_t from, T to,
                      const SoftMaxShapeInfo &shape, TILEREDUCE_SITE)
{
    return checker::adjust_softmax({"AdjustSoftMaxRes", site}, results.view, max.view, from, to, shape);
}

#define TILEREDUCE_ROWS(Name, mean, Accumulator, ...)                                                                  \
    template <typename T, __VA_ARGS__, bool isReuseSource = false, bool isBasicBlock = false>                          \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<uint8_t> &tmp,                   \
              const SumParams &shape, TILEREDUCE_SITE)                                                                 \
    {                                                                                                                  \
        checker::sum_rows({#Name, site}, mean, checker::type_of<Accumulator>(), dst.view, src.view, &tmp.view, shape); \
    }                                                                                                                  \
    template <typename T, __VA_ARGS__, bool isReuseSource = false, bool isBasicBlock = false>                          \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const SumParams &shape, TILEREDUCE_SITE)           \
    {                                                                                                                  \
        checker::sum_rows({#Name, site}, mean, checker::type_of<Accumulator>(), dst.view, src.view, nullptr, shape);   \
    }

TILEREDUCE_ROWS(Sum, false, T, int32_t reduceDim = -1)
TILEREDUCE_ROWS(Mean, true, accType, typename accType = T)
#undef TILEREDUCE_ROWS

template <typename T, bool isBasicBlock = false>
void RmsNorm(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<T> &gamma,
             const LocalTensor<uint8_t> &tmp, T epsilon, const RmsNormTiling &tiling, TILEREDUCE_SITE)
{
    checker::rms_norm({"RmsNorm", site}, dst.view, src.view, gamma.view, &tmp.view, epsilon, tiling);
}

template <typename T, bool isBasicBlock = false>
void RmsNorm(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<T> &gamma, T epsilon,
             const RmsNormTiling &tiling, TILEREDUCE_SITE)
{
    checker::rms_norm({"RmsNorm", site}, dst.view, src.view, gamma.view, nullptr, epsilon, tiling);
}
} // namespace AscendC

#endif
