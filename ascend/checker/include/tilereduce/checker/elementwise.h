// Element-wise vector calls. Each has a count form and two repeat forms, whose mask is a length or an array of bits.
#ifndef TILEREDUCE_CHECKER_ELEMENTWISE_H
#define TILEREDUCE_CHECKER_ELEMENTWISE_H

#include <tilereduce/checker/mask.h>
#include <tilereduce/checker/tensors.h>

namespace AscendC
{
struct BinaryRepeatParams {
    BinaryRepeatParams() = default;
    BinaryRepeatParams(uint8_t dstBlock, uint8_t src0Block, uint8_t src1Block, uint8_t dstRepeat, uint8_t src0Repeat,
                       uint8_t src1Repeat)
        : dstBlkStride(dstBlock), src0BlkStride(src0Block), src1BlkStride(src1Block), dstRepStride(dstRepeat),
          src0RepStride(src0Repeat), src1RepStride(src1Repeat)
    {
    }

    uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
    uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
};

struct UnaryRepeatParams {
    UnaryRepeatParams() = default;
    UnaryRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint8_t dstRepeat, uint8_t srcRepeat)
        : dstBlkStride(dstBlock), srcBlkStride(srcBlock), dstRepStride(dstRepeat), srcRepStride(srcRepeat)
    {
    }

    uint16_t dstBlkStride = 1, srcBlkStride = 1;
    uint8_t dstRepStride = 8, srcRepStride = 8;
};

struct CopyRepeatParams {
    CopyRepeatParams() = default;
    CopyRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint16_t dstRepeat, uint16_t srcRepeat)
        : dstStride(dstBlock), srcStride(srcBlock), dstRepeatSize(dstRepeat), srcRepeatSize(srcRepeat)
    {
    }

    uint16_t dstStride = 1, srcStride = 1, dstRepeatSize = 8, srcRepeatSize = 8;
};

struct BrcbRepeatParams {
    BrcbRepeatParams() = default;
    BrcbRepeatParams(uint16_t dstBlock, uint16_t dstRepeat) : dstBlkStride(dstBlock), dstRepStride(dstRepeat) {}

    uint16_t dstBlkStride = 1, dstRepStride = 8;
};

#define TILEREDUCE_BINARY(Name)                                                                                        \
    template <typename T>                                                                                              \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1, const int32_t &count, \
              TILEREDUCE_SITE)                                                                                         \
    {                                                                                                                  \
        checker::elementwise({#Name, site}, checker::Op::Name, checker::Extent::of(count), {&dst.view}, {&src0.view},  \
                             {&src1.view}, nullptr);                                                                   \
    }                                                                                                                  \
    template <typename T, bool isSetMask = true>                                                                       \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1, checker::Mask mask,   \
              uint8_t repeatTimes, const BinaryRepeatParams &p, TILEREDUCE_SITE)                                       \
    {                                                                                                                  \
        checker::elementwise({#Name, site}, checker::Op::Name, mask.over<isSetMask>(repeatTimes, sizeof(T)),           \
                             {&dst.view, p.dstBlkStride, p.dstRepStride},                                              \
                             {&src0.view, p.src0BlkStride, p.src0RepStride},                                           \
                             {&src1.view, p.src1BlkStride, p.src1RepStride}, nullptr);                                 \
    }

#define TILEREDUCE_WITH_SCALAR(Name, Binary)                                                                           \
    template <typename T, bool isSetMask = true>                                                                       \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const T &scalar, const int32_t &count,             \
              TILEREDUCE_SITE)                                                                                         \
    {                                                                                                                  \
        checker::elementwise({#Name, site}, checker::Op::Binary, checker::Extent::of_count(count, isSetMask),          \
                             {&dst.view}, {&src.view}, {}, &scalar);                                                   \
    }                                                                                                                  \
    template <typename T, bool isSetMask = true>                                                                       \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const T &scalar, checker::Mask mask,               \
              uint8_t repeatTimes, const UnaryRepeatParams &p, TILEREDUCE_SITE)                                        \
    {                                                                                                                  \
        checker::elementwise({#Name, site}, checker::Op::Binary, mask.over<isSetMask>(repeatTimes, sizeof(T)),         \
                             {&dst.view, p.dstBlkStride, p.dstRepStride}, {&src.view, p.srcBlkStride, p.srcRepStride}, \
                             {}, &scalar);                                                                             \
    }

#define TILEREDUCE_UNARY(Name)                                                                                         \
    template <typename T>                                                                                              \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const int32_t &count, TILEREDUCE_SITE)             \
    {                                                                                                                  \
        checker::elementwise({#Name, site}, checker::Op::Name, checker::Extent::of(count), {&dst.view}, {&src.view},   \
                             {}, nullptr);                                                                             \
    }                                                                                                                  \
    template <typename T, bool isSetMask = true>                                                                       \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, checker::Mask mask, uint8_t repeatTimes,           \
              const UnaryRepeatParams &p, TILEREDUCE_SITE)                                                             \
    {                                                                                                                  \
        checker::elementwise({#Name, site}, checker::Op::Name, mask.over<isSetMask>(repeatTimes, sizeof(T)),           \
                             {&dst.view, p.dstBlkStride, p.dstRepStride}, {&src.view, p.srcBlkStride, p.srcRepStride}, \
                             {}, nullptr);                                                                             \
    }

TILEREDUCE_BINARY(Add)
TILEREDUCE_BINARY(Sub)
TILEREDUCE_BINARY(Mul)
TILEREDUCE_BINARY(Div)
TILEREDUCE_BINARY(Max)
TILEREDUCE_BINARY(Min)
TILEREDUCE_BINARY(AddRelu)
TILEREDUCE_BINARY(SubRelu)
TILEREDUCE_BINARY(And)
TILEREDUCE_BINARY(Or)
TILEREDUCE_WITH_SCALAR(Adds, Add)
TILEREDUCE_WITH_SCALAR(Muls, Mul)
TILEREDUCE_WITH_SCALAR(Maxs, Max)
TILEREDUCE_WITH_SCALAR(Mins, Min)
TILEREDUCE_WITH_SCALAR(LeakyRelu, LeakyRelu)
TILEREDUCE_WITH_SCALAR(ShiftLeft, ShiftLeft)
TILEREDUCE_WITH_SCALAR(ShiftRight, ShiftRight)
TILEREDUCE_UNARY(Not)
TILEREDUCE_UNARY(Exp)
TILEREDUCE_UNARY(Ln)
TILEREDUCE_UNARY(Sqrt)
TILEREDUCE_UNARY(Rsqrt)
TILEREDUCE_UNARY(Reciprocal)
TILEREDUCE_UNARY(Abs)
TILEREDUCE_UNARY(Relu)
#undef TILEREDUCE_BINARY
#undef TILEREDUCE_WITH_SCALAR
#undef TILEREDUCE_UNARY

template <typename T> void Duplicate(const LocalTensor<T> &dst, const T &value, const int32_t &count, TILEREDUCE_SITE)
{
    checker::elementwise({"Duplicate", site}, checker::Op::Duplicate, checker::Extent::of(count), {&dst.view}, {}, {},
                         &value);
}

template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T> &dst, const T &value, checker::Mask mask, uint8_t repeatTimes,
               uint16_t dstBlockStride, uint8_t dstRepeatStride, TILEREDUCE_SITE)
{
    checker::elementwise({"Duplicate", site}, checker::Op::Duplicate, mask.over<isSetMask>(repeatTimes, sizeof(T)),
                         {&dst.view, dstBlockStride, dstRepeatStride}, {}, {}, &value);
}

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T> &dst, const LocalTensor<T> &src, checker::Mask mask, uint8_t repeatTimes,
          const CopyRepeatParams &p, TILEREDUCE_SITE)
{
    checker::elementwise({"Copy", site}, checker::Op::Copy, mask.over<isSetMask>(repeatTimes, sizeof(T)),
                         {&dst.view, p.dstStride, p.dstRepeatSize}, {&src.view, p.srcStride, p.srcRepeatSize}, {},
                         nullptr);
}

template <typename T, typename U>
void Axpy(const LocalTensor<T> &dst, const LocalTensor<U> &src, const U &scalar, const int32_t &count, TILEREDUCE_SITE)
{
    checker::multiply_add({"Axpy", site}, false, checker::Extent::of(count), {&dst.view}, {&src.view}, {}, &scalar);
}

template <typename T, typename U, bool isSetMask = true>
void Axpy(const LocalTensor<T> &dst, const LocalTensor<U> &src, const U &scalar, checker::Mask mask,
          uint8_t repeatTimes, const UnaryRepeatParams &p, TILEREDUCE_SITE)
{
    checker::multiply_add({"Axpy", site}, false, mask.over<isSetMask>(repeatTimes, sizeof(T)),
                          {&dst.view, p.dstBlkStride, p.dstRepStride}, {&src.view, p.srcBlkStride, p.srcRepStride}, {},
                          &scalar);
}

#define TILEREDUCE_MULTIPLY_ADD(Name, scales_dst)                                                                      \
    template <typename T, typename U = T>                                                                              \
    void Name(const LocalTensor<T> &dst, const LocalTensor<U> &src0, const LocalTensor<U> &src1, const int32_t &count, \
              TILEREDUCE_SITE)                                                                                         \
    {                                                                                                                  \
        checker::multiply_add({#Name, site}, scales_dst, checker::Extent::of(count), {&dst.view}, {&src0.view},        \
                              {&src1.view}, nullptr);                                                                  \
    }                                                                                                                  \
    template <typename T, typename U = T, bool isSetMask = true>                                                       \
    void Name(const LocalTensor<T> &dst, const LocalTensor<U> &src0, const LocalTensor<U> &src1, checker::Mask mask,   \
              uint8_t repeatTimes, const BinaryRepeatParams &p, TILEREDUCE_SITE)                                       \
    {                                                                                                                  \
        checker::multiply_add({#Name, site}, scales_dst, mask.over<isSetMask>(repeatTimes, sizeof(T)),                 \
                              {&dst.view, p.dstBlkStride, p.dstRepStride},                                             \
                              {&src0.view, p.src0BlkStride, p.src0RepStride},                                          \
                              {&src1.view, p.src1BlkStride, p.src1RepStride}, nullptr);                                \
    }

TILEREDUCE_MULTIPLY_ADD(MulAddDst, false)
TILEREDUCE_MULTIPLY_ADD(FusedMulAdd, true)
#undef TILEREDUCE_MULTIPLY_ADD

// The factor by which Cast multiplies an int32 on its way to half.
inline void SetDeqScale(half scale, TILEREDUCE_SITE)
{
    checker::set_dequantize_scale({"SetDeqScale", site}, scale);
}

template <typename T, typename U>
void Cast(const LocalTensor<T> &dst, const LocalTensor<U> &src, const RoundMode &mode, uint32_t count, TILEREDUCE_SITE)
{
    checker::cast({"Cast", site}, mode, checker::Extent::of(count), {&dst.view}, {&src.view});
}

template <typename T, typename U, bool isSetMask = true>
void Cast(const LocalTensor<T> &dst, const LocalTensor<U> &src, const RoundMode &mode, checker::Mask mask,
          uint8_t repeatTimes, const UnaryRepeatParams &p, TILEREDUCE_SITE)
{
    checker::cast({"Cast", site}, mode,
                  mask.over<isSetMask>(repeatTimes, sizeof(T) > sizeof(U) ? sizeof(T) : sizeof(U)),
                  {&dst.view, p.dstBlkStride, p.dstRepStride}, {&src.view, p.srcBlkStride, p.srcRepStride});
}

template <typename T>
void Brcb(const LocalTensor<T> &dst, const LocalTensor<T> &src, uint8_t repeatTimes, const BrcbRepeatParams &p,
          TILEREDUCE_SITE)
{
    checker::broadcast_blocks({"Brcb", site}, repeatTimes, {&dst.view, p.dstBlkStride, p.dstRepStride}, src.view);
}
} // namespace AscendC

#endif
