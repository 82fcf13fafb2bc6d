// What an operator does to tiles in UB. Floats and bool are reduced in float32, and integers in integers.
//
// Vector calls follow each other without PipeBarrier<PIPE_V>: the compiler adds it on A2 and A3 (--cce-auto-sync, on
// by default), and the 950 needs none.
#ifndef TILEREDUCE_KERNELS_OPERATOR_H
#define TILEREDUCE_KERNELS_OPERATOR_H

#include <kernel_operator.h>
#include <tilereduce/tilereduce.h>

namespace tilereduce::kernels
{
using AscendC::GlobalTensor;
using AscendC::LocalTensor;
using AscendC::RoundMode;

using InQueue = AscendC::TQue<AscendC::TPosition::VECIN, 1>;
using OutQueue = AscendC::TQue<AscendC::TPosition::VECOUT, 1>;
using WorkBuffer = AscendC::TBuf<AscendC::TPosition::VECCALC>;

// Elements are copied and filled as their bits: A2 has no copy of bool, and scalar code cannot convert bfloat16.
template <typename Unsigned, Unsigned one, Unsigned infinity> struct Format {
    using Bits = Unsigned;
    using Number = float; // what it is reduced in
    static constexpr Bits kOne = one;
    static constexpr Bits kHighest = infinity;
    static constexpr Bits kLowest = infinity | 1U << (8 * sizeof(Bits) - 1);
    static constexpr Bits kNan = infinity | infinity >> 1;
};

template <typename T> struct Element;
template <> struct Element<float> : Format<uint32_t, 0x3f800000, 0x7f800000> {
};
template <> struct Element<half> : Format<uint16_t, 0x3c00, 0x7c00> {
};
template <> struct Element<bfloat16_t> : Format<uint16_t, 0x3f80, 0x7f80> {
};
template <> struct Element<bool> : Format<uint8_t, 1, 0> {
};

template <typename Unsigned, bool is_signed, typename Wide = int32_t> struct IntegerFormat {
    using Bits = Unsigned;
    using Number = Wide;
    static constexpr Bits kOne = 1;
    static constexpr Bits kHighest = static_cast<Bits>(~Bits{0}) >> (is_signed ? 1 : 0);
    static constexpr Bits kLowest = static_cast<Bits>(~kHighest);
};

template <> struct Element<int8_t> : IntegerFormat<uint8_t, true> {
};
template <> struct Element<uint8_t> : IntegerFormat<uint8_t, false> {
};
template <> struct Element<int16_t> : IntegerFormat<uint16_t, true> {
};
template <> struct Element<int32_t> : IntegerFormat<uint32_t, true> {
};
template <> struct Element<int64_t> : IntegerFormat<uint64_t, true, int64_t> {
};

template <typename T> using Bits = typename Element<T>::Bits;
template <typename T> using Number = typename Element<T>::Number;
template <typename T> constexpr bool kIsInteger = !AscendC::IsSameType<Number<T>, float>::value;

template <typename T> __aicore__ inline Bits<T> Identity(tr_op op)
{
    switch (op) {
    case TR_MAX:
        return Element<T>::kLowest;
    case TR_MIN:
        return Element<T>::kHighest;
    case TR_PROD:
    case TR_ALL:
        return Element<T>::kOne;
    default:
        return 0;
    }
}

__aicore__ inline void FillWithIdentity(tr_op op, const LocalTensor<float> &tile, int32_t count)
{
    AscendC::Duplicate(tile.ReinterpretCast<uint32_t>(), Identity<float>(op), count);
}

// into = into (op) from, over an extent that is a count, or a mask with its repeats and strides. Any is a max, and all
// a min, of the bytes' values.
template <typename N, typename... Extent>
__aicore__ inline void Combine(tr_op op, const LocalTensor<N> &into, const LocalTensor<N> &from, Extent... extent)
{
    if (op == TR_MAX || op == TR_ANY)
        AscendC::Max(into, into, from, extent...);
    else if (op == TR_MIN || op == TR_ALL)
        AscendC::Min(into, into, from, extent...);
    else if (op == TR_PROD)
        AscendC::Mul(into, into, from, extent...);
    else
        AscendC::Add(into, into, from, extent...);
}

template <typename N>
__aicore__ inline void CopyNumbers(const LocalTensor<N> &to, const LocalTensor<N> &from, int32_t count)
{
    AscendC::Max(to, from, from, count);
}

// Destroys `tile`, whose rows are whole blocks: that is the one layout on which the chips agree. The scratch needs
// TR_ASCEND_PROD_SCRATCH_BYTES for a product along rows, and otherwise nothing.
template <class Pattern>
__aicore__ inline void ReduceMatrix(tr_op op, const LocalTensor<float> &result, const LocalTensor<float> &tile,
                                    const LocalTensor<uint8_t> &scratch, uint32_t rows, uint32_t columns)
{
    const uint32_t shape[2] = {rows, columns};
    if (op == TR_MAX || op == TR_ANY)
        AscendC::ReduceMax<float, Pattern, true>(result, tile, scratch, shape, true);
    else if (op == TR_MIN || op == TR_ALL)
        AscendC::ReduceMin<float, Pattern, true>(result, tile, scratch, shape, true);
    else if (op == TR_PROD)
        AscendC::ReduceProd<float, Pattern, true>(result, tile, scratch, shape, true);
    else
        AscendC::ReduceSum<float, Pattern, true>(result, tile, scratch, shape, true);
}

// One result for each column.
__aicore__ inline void ReduceColumns(tr_op op, const LocalTensor<float> &result, const LocalTensor<float> &tile,
                                     const LocalTensor<uint8_t> &scratch, uint32_t rows, uint32_t columns)
{
    ReduceMatrix<AscendC::Pattern::Reduce::RA>(op, result, tile, scratch, rows, columns);
}

// One result for each row.
__aicore__ inline void ReduceRows(tr_op op, const LocalTensor<float> &result, const LocalTensor<float> &tile,
                                  const LocalTensor<uint8_t> &scratch, uint32_t rows, uint32_t columns)
{
    // With more rows than these, A2's ReduceSum appears to misplace its scratch, or to wrap an 8-bit stride.
    const uint32_t batch = columns == 2048 ? 16 : 248;
    for (uint32_t row = 0; row < rows; row += batch)
        ReduceMatrix<AscendC::Pattern::Reduce::AR>(op, result[row], tile[row * columns], scratch,
                                                   rows - row < batch ? rows - row : batch, columns);
}

// Only 1-byte types use `staging`, for `count` halves: on A2 no cast joins bytes and a wider type than half.
template <typename T>
__aicore__ inline void Widen(const LocalTensor<Number<T>> &wide, const LocalTensor<Bits<T>> &raw, WorkBuffer &staging,
                             int32_t count)
{
    if constexpr (sizeof(T) == sizeof(Number<T>)) {
        AscendC::Muls(wide, raw.template ReinterpretCast<T>(), static_cast<T>(1), count);
    } else if constexpr (sizeof(T) == sizeof(half)) {
        const LocalTensor<float> floats = wide.template ReinterpretCast<float>();
        AscendC::Cast(floats, raw.template ReinterpretCast<T>(), RoundMode::CAST_NONE, count);
        if constexpr (kIsInteger<T>)
            AscendC::Cast(wide, floats, RoundMode::CAST_RINT, count);
    } else if constexpr (kIsInteger<T>) {
        AscendC::Cast(staging.Get<half>(), raw.template ReinterpretCast<T>(), RoundMode::CAST_NONE, count);
        AscendC::Cast(wide, staging.Get<half>(), RoundMode::CAST_RINT, count);
    } else {
        AscendC::Cast(staging.Get<half>(), raw, RoundMode::CAST_NONE, count);
        AscendC::Cast(wide, staging.Get<half>(), RoundMode::CAST_NONE, count);
    }
}

// The reverse, for integers that are in T's range. It may change `wide`.
template <typename T>
__aicore__ inline void NarrowIntegers(const LocalTensor<T> &narrow, const LocalTensor<Number<T>> &wide,
                                      WorkBuffer &staging, int32_t count)
{
    if constexpr (sizeof(T) == sizeof(Number<T>)) {
        CopyNumbers(narrow, wide, count);
    } else if constexpr (sizeof(T) == sizeof(int16_t)) {
        AscendC::Cast(narrow, wide, RoundMode::CAST_NONE, count);
    } else {
        const LocalTensor<float> floats = wide.template ReinterpretCast<float>();
        AscendC::Cast(floats, wide, RoundMode::CAST_RINT, count);
        AscendC::Cast(staging.Get<half>(), floats, RoundMode::CAST_RINT, count);
        AscendC::Cast(narrow, staging.Get<half>(), RoundMode::CAST_RINT, count);
    }
}

// Scales a mean and rounds once, into a new tensor of `queue`, which it enqueues. It may change `result`.
template <typename T>
__aicore__ inline void Finish([[maybe_unused]] tr_op op, OutQueue &queue, const LocalTensor<Number<T>> &result,
                              WorkBuffer &staging, int32_t count, [[maybe_unused]] float mean_scale)
{
    const LocalTensor<Bits<T>> narrow = queue.AllocTensor<Bits<T>>();
    if constexpr (kIsInteger<T>) {
        NarrowIntegers<T>(narrow.template ReinterpretCast<T>(), result, staging, count);
    } else if constexpr (sizeof(T) == sizeof(float)) {
        AscendC::Muls(narrow.template ReinterpretCast<float>(), result, op == TR_MEAN ? mean_scale : 1.0f, count);
    } else if constexpr (sizeof(T) == sizeof(half)) {
        if (op == TR_MEAN)
            AscendC::Muls(result, result, mean_scale, count);
        AscendC::Cast(narrow.template ReinterpretCast<T>(), result, RoundMode::CAST_RINT, count);
    } else {
        AscendC::Mins(result, result, 1.0f, count);
        AscendC::Cast(staging.Get<half>(), result, RoundMode::CAST_RINT, count);
        AscendC::Cast(narrow, staging.Get<half>(), RoundMode::CAST_RINT, count);
    }
    queue.EnQue(narrow);
}
} // namespace tilereduce::kernels

#endif
