// Vector calls that compare, choose and gather elements.
#ifndef TILEREDUCE_CHECKER_SELECT_H
#define TILEREDUCE_CHECKER_SELECT_H

#include <tilereduce/checker/elementwise.h>

namespace AscendC
{
template <typename T, typename U>
void Compare(const LocalTensor<U> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1, CMPMODE mode,
             uint32_t count, TILEREDUCE_SITE)
{
    checker::compare({"Compare", site}, mode, checker::Extent::of(count), &dst.view, {&src0.view}, {&src1.view},
                     nullptr);
}

template <typename T, typename U, bool isSetMask = true>
void Compare(const LocalTensor<U> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1, CMPMODE mode,
             checker::Mask mask, uint8_t repeatTimes, const BinaryRepeatParams &p, TILEREDUCE_SITE)
{
    checker::compare({"Compare", site}, mode, mask.over<isSetMask>(repeatTimes, sizeof(T)), &dst.view,
                     {&src0.view, p.src0BlkStride, p.src0RepStride}, {&src1.view, p.src1BlkStride, p.src1RepStride},
                     nullptr);
}

// One repeat, into the compare register.
template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T> &src0, const LocalTensor<T> &src1, CMPMODE mode, checker::Mask mask,
             const BinaryRepeatParams &p, TILEREDUCE_SITE)
{
    checker::compare({"Compare", site}, mode, mask.over<isSetMask>(1, sizeof(T)), nullptr,
                     {&src0.view, p.src0BlkStride}, {&src1.view, p.src1BlkStride}, nullptr);
}

template <typename T> void GetCmpMask(const LocalTensor<T> &dst, TILEREDUCE_SITE)
{
    checker::read_compare_register({"GetCmpMask", site}, dst.view);
}

#define TILEREDUCE_COMPARE_SCALAR(Name)                                                                                \
    template <typename T, typename U>                                                                                  \
    void Name(const LocalTensor<U> &dst, const LocalTensor<T> &src, T scalar, CMPMODE mode, uint32_t count,            \
              TILEREDUCE_SITE)                                                                                         \
    {                                                                                                                  \
        checker::compare({#Name, site}, mode, checker::Extent::of(count), &dst.view, {&src.view}, {}, &scalar);        \
    }                                                                                                                  \
    template <typename T, typename U, bool isSetMask = true>                                                           \
    void Name(const LocalTensor<U> &dst, const LocalTensor<T> &src, T scalar, CMPMODE mode, checker::Mask mask,        \
              uint8_t repeatTimes, const UnaryRepeatParams &p, TILEREDUCE_SITE)                                        \
    {                                                                                                                  \
        checker::compare({#Name, site}, mode, mask.over<isSetMask>(repeatTimes, sizeof(T)), &dst.view,                 \
                         {&src.view, p.srcBlkStride, p.srcRepStride}, {}, &scalar);                                    \
    }

TILEREDUCE_COMPARE_SCALAR(Compares)
TILEREDUCE_COMPARE_SCALAR(CompareScalar)
#undef TILEREDUCE_COMPARE_SCALAR

template <typename T, typename U>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const LocalTensor<T> &src0,
            const LocalTensor<T> &src1, SELMODE mode, uint32_t count, TILEREDUCE_SITE)
{
    checker::select({"Select", site}, mode, checker::Extent::of(count), {&dst.view}, bits.view, {&src0.view},
                    {&src1.view}, nullptr);
}

template <typename T, typename U>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const LocalTensor<T> &src0, T scalar, SELMODE mode,
            uint32_t count, TILEREDUCE_SITE)
{
    checker::select({"Select", site}, mode, checker::Extent::of(count), {&dst.view}, bits.view, {&src0.view}, {},
                    &scalar);
}

template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const LocalTensor<T> &src0,
            const LocalTensor<T> &src1, SELMODE mode, checker::Mask mask, uint8_t repeatTimes,
            const BinaryRepeatParams &p, TILEREDUCE_SITE)
{
    checker::select({"Select", site}, mode, mask.over<isSetMask>(repeatTimes, sizeof(T)),
                    {&dst.view, p.dstBlkStride, p.dstRepStride}, bits.view,
                    {&src0.view, p.src0BlkStride, p.src0RepStride}, {&src1.view, p.src1BlkStride, p.src1RepStride},
                    nullptr);
}

template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const LocalTensor<T> &src0, T scalar, SELMODE mode,
            checker::Mask mask, uint8_t repeatTimes, const BinaryRepeatParams &p, TILEREDUCE_SITE)
{
    checker::select({"Select", site}, mode, mask.over<isSetMask>(repeatTimes, sizeof(T)),
                    {&dst.view, p.dstBlkStride, p.dstRepStride}, bits.view,
                    {&src0.view, p.src0BlkStride, p.src0RepStride}, {}, &scalar);
}

template <typename T>
void Gather(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<uint32_t> &offsets, uint32_t base,
            uint32_t count, TILEREDUCE_SITE)
{
    checker::gather({"Gather", site}, checker::Extent::of(count), {&dst.view}, src.view, offsets.view, base);
}

template <typename T>
void Gather(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<uint32_t> &offsets, uint32_t base,
            checker::Mask mask, uint8_t repeatTimes, uint16_t dstRepStride, TILEREDUCE_SITE)
{
    checker::gather({"Gather", site}, mask.over(repeatTimes, sizeof(T)), {&dst.view, 1, dstRepStride}, src.view,
                    offsets.view, base);
}

struct GatherRepeatParams {
    GatherRepeatParams() = default;
    GatherRepeatParams(uint8_t dstBlock, uint8_t dstRepeat) : dstBlkStride(dstBlock), dstRepStride(dstRepeat) {}

    uint8_t dstBlkStride = 1, dstRepStride = 8;
};

template <typename T>
void Gatherb(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<uint32_t> &offsets,
             uint8_t repeatTimes, const GatherRepeatParams &p, TILEREDUCE_SITE)
{
    checker::gather_blocks({"Gatherb", site}, repeatTimes, {&dst.view, p.dstBlkStride, p.dstRepStride}, src.view,
                           offsets.view);
}

template <typename T, typename U>
void GatherMask(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<U> &pattern, bool counted,
                uint32_t count, const GatherMaskParams &params, uint64_t &kept, TILEREDUCE_SITE)
{
    kept = checker::gather_mask({"GatherMask", site}, dst.view, src.view, &pattern.view, 0, counted, count, params);
}

template <typename T>
void GatherMask(const LocalTensor<T> &dst, const LocalTensor<T> &src, uint8_t pattern, bool counted, uint32_t count,
                const GatherMaskParams &params, uint64_t &kept, TILEREDUCE_SITE)
{
    kept = checker::gather_mask({"GatherMask", site}, dst.view, src.view, nullptr, pattern, counted, count, params);
}

template <typename T> void CreateVecIndex(const LocalTensor<T> &dst, const T &first, uint32_t count, TILEREDUCE_SITE)
{
    checker::create_index({"CreateVecIndex", site}, checker::Extent::of(count), {&dst.view}, &first);
}

template <typename T>
void CreateVecIndex(const LocalTensor<T> &dst, const T &first, checker::Mask mask, uint8_t repeatTimes,
                    uint16_t dstBlkStride, uint8_t dstRepStride, TILEREDUCE_SITE)
{
    checker::create_index({"CreateVecIndex", site}, mask.over(repeatTimes, sizeof(T)),
                          {&dst.view, dstBlkStride, dstRepStride}, &first);
}
} // namespace AscendC

#endif
