// Reductions: of a run of elements, of a matrix, and the low-level instructions.
#ifndef TILEREDUCE_CHECKER_REDUCE_H
#define TILEREDUCE_CHECKER_REDUCE_H

#include <tilereduce/checker/elementwise.h>

namespace AscendC
{
template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<T> &tmp, int32_t count,
               TILEREDUCE_SITE)
{
    checker::reduce_all({"ReduceSum", site}, TR_SUM, checker::Extent::of_count(count, isSetMask), dst.view, {&src.view},
                        tmp.view, false);
}

template <typename T>
void ReduceSum(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<T> &tmp, checker::Mask mask,
               int32_t repeatTimes, int32_t srcRepStride, TILEREDUCE_SITE)
{
    checker::reduce_all({"ReduceSum", site}, TR_SUM, mask.over(repeatTimes, sizeof(T)), dst.view,
                        {&src.view, 1, srcRepStride}, tmp.view, false);
}

// The result of the latest ReduceSum in its count form, under the call's present name and its older one.

template <typename T> T GetReduceRepeatSumSpr(TILEREDUCE_SITE)
{
    T value;
    checker::read_accumulator({"GetReduceRepeatSumSpr", site}, checker::type_of<T>(), &value);
    return value;
}

template <typename T> T GetAccVal(TILEREDUCE_SITE)
{
    return GetReduceRepeatSumSpr<T>(site);
}

#define TILEREDUCE_EXTREME(Name, op)                                                                                   \
    template <typename T>                                                                                              \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<T> &tmp, int32_t count,          \
              bool calIndex = false, TILEREDUCE_SITE)                                                                  \
    {                                                                                                                  \
        checker::reduce_all({#Name, site}, op, checker::Extent::of(count), dst.view, {&src.view}, tmp.view, calIndex); \
    }                                                                                                                  \
    template <typename T>                                                                                              \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<T> &tmp, checker::Mask mask,     \
              int32_t repeatTimes, int32_t srcRepStride, bool calIndex = false, TILEREDUCE_SITE)                       \
    {                                                                                                                  \
        checker::reduce_all({#Name, site}, op, mask.over(repeatTimes, sizeof(T)), dst.view,                            \
                            {&src.view, 1, srcRepStride}, tmp.view, calIndex);                                         \
    }

TILEREDUCE_EXTREME(ReduceMax, TR_MAX)
TILEREDUCE_EXTREME(ReduceMin, TR_MIN)
#undef TILEREDUCE_EXTREME

namespace Pattern::Reduce
{
struct AR {
    static constexpr bool kAlongRows = true;
};
struct RA {
    static constexpr bool kAlongRows = false;
};
} // namespace Pattern::Reduce

#define TILEREDUCE_PATTERN(Name, op)                                                                                   \
    template <class T, class pattern, bool isReuseSource = false>                                                      \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<uint8_t> &tmp,                   \
              const uint32_t shape[], bool srcInnerPad, TILEREDUCE_SITE)                                               \
    {                                                                                                                  \
        checker::reduce_matrix({#Name, site}, op,                                                                      \
                               {shape[0], shape[1], pattern::kAlongRows, srcInnerPad, isReuseSource}, dst.view,        \
                               src.view, &tmp.view);                                                                   \
    }                                                                                                                  \
    template <class T, class pattern, bool isReuseSource = false>                                                      \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const uint32_t shape[], bool srcInnerPad,          \
              TILEREDUCE_SITE)                                                                                         \
    {                                                                                                                  \
        checker::reduce_matrix({#Name, site}, op,                                                                      \
                               {shape[0], shape[1], pattern::kAlongRows, srcInnerPad, isReuseSource}, dst.view,        \
                               src.view, nullptr);                                                                     \
    }

TILEREDUCE_PATTERN(ReduceSum, TR_SUM)
TILEREDUCE_PATTERN(ReduceMean, TR_MEAN)
TILEREDUCE_PATTERN(ReduceMax, TR_MAX)
TILEREDUCE_PATTERN(ReduceMin, TR_MIN)
TILEREDUCE_PATTERN(ReduceProd, TR_PROD)
TILEREDUCE_PATTERN(ReduceAny, TR_ANY)
TILEREDUCE_PATTERN(ReduceAll, TR_ALL)
#undef TILEREDUCE_PATTERN

// The low-level instructions, under their present names and their older ones.

#define TILEREDUCE_GROUPS(Name, type, group, order)                                                                    \
    checker::reduce_groups({#Name, site}, type, checker::Group::group, mask.over<isSetMask>(repeatTimes, sizeof(T)),   \
                           {&dst.view, 1, dstRepStride}, {&src.view, srcBlkStride, srcRepStride}, order)

#define TILEREDUCE_STRIDES int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride

template <ReduceType type, typename T, typename U = T, bool isSetMask = true>
void ReduceRepeat(const LocalTensor<T> &dst, const LocalTensor<T> &src, checker::Mask mask, int32_t repeatTimes,
                  TILEREDUCE_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, TILEREDUCE_SITE)
{
    TILEREDUCE_GROUPS(ReduceRepeat, type, Repeat, order);
}

#define TILEREDUCE_BY_TYPE(Name, group)                                                                                \
    template <ReduceType type, typename T, typename U = T, bool isSetMask = true>                                      \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, checker::Mask mask, int32_t repeatTimes,           \
              TILEREDUCE_STRIDES, TILEREDUCE_SITE)                                                                     \
    {                                                                                                                  \
        TILEREDUCE_GROUPS(Name, type, group, ReduceOrder::ORDER_ONLY_VALUE);                                           \
    }

#define TILEREDUCE_WHOLE(Name, type)                                                                                   \
    template <typename T, bool isSetMask = true>                                                                       \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, checker::Mask mask, int32_t repeatTimes,           \
              TILEREDUCE_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, TILEREDUCE_SITE)                 \
    {                                                                                                                  \
        TILEREDUCE_GROUPS(Name, ReduceType::type, Repeat, order);                                                      \
    }

#define TILEREDUCE_PARTS(Name, type, group)                                                                            \
    template <typename T, bool isSetMask = true>                                                                       \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, int32_t repeatTimes, checker::Mask mask,           \
              TILEREDUCE_STRIDES, TILEREDUCE_SITE)                                                                     \
    {                                                                                                                  \
        TILEREDUCE_GROUPS(Name, ReduceType::type, group, ReduceOrder::ORDER_ONLY_VALUE);                               \
    }

TILEREDUCE_BY_TYPE(ReduceDataBlock, Block)
TILEREDUCE_BY_TYPE(ReducePairElem, Pair)
TILEREDUCE_WHOLE(WholeReduceSum, SUM)
TILEREDUCE_WHOLE(WholeReduceMax, MAX)
TILEREDUCE_WHOLE(WholeReduceMin, MIN)
TILEREDUCE_PARTS(BlockReduceSum, SUM, Block)
TILEREDUCE_PARTS(BlockReduceMax, MAX, Block)
TILEREDUCE_PARTS(BlockReduceMin, MIN, Block)
TILEREDUCE_PARTS(PairReduceSum, SUM, Pair)

template <typename T, bool isSetMask = true>
void RepeatReduceSum(const LocalTensor<T> &dst, const LocalTensor<T> &src, int32_t repeatTimes, checker::Mask mask,
                     int32_t /*dstBlkStride*/, int32_t srcBlkStride, int32_t dstRepStride, int32_t srcRepStride,
                     TILEREDUCE_SITE)
{
    TILEREDUCE_GROUPS(RepeatReduceSum, ReduceType::SUM, Repeat, ReduceOrder::ORDER_ONLY_VALUE);
}

#undef TILEREDUCE_BY_TYPE
#undef TILEREDUCE_WHOLE
#undef TILEREDUCE_PARTS
#undef TILEREDUCE_STRIDES
#undef TILEREDUCE_GROUPS
} // namespace AscendC

#endif
