// What an operator does to tiles in UB. Every operator works in float32, whatever the tensor's type.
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
    static constexpr Bits kOne = one;
    static constexpr Bits kInfinity = infinity;
    static constexpr Bits kNegativeInfinity = infinity | 1U << (8 * sizeof(Bits) - 1);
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

template <typename T> using Bits = typename Element<T>::Bits;

template <typename T> __aicore__ inline Bits<T> Identity(tr_op op)
{
    switch (op) {
    case TR_MAX:
        return Element<T>::kNegativeInfinity;
    case TR_MIN:
        return Element<T>::kInfinity;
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

// into = into (op) from. Any is a max, and all a min, of the bytes' values.
__aicore__ inline void Combine(tr_op op, const LocalTensor<float> &into, const LocalTensor<float> &from, int32_t count)
{
    if (op == TR_MAX || op == TR_ANY)
        AscendC::Max(into, into, from, count);
    else if (op == TR_MIN || op == TR_ALL)
        AscendC::Min(into, into, from, count);
    else if (op == TR_PROD)
        AscendC::Mul(into, into, from, count);
    else
        AscendC::Add(into, into, from, count);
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

// Only bool uses `staging`, for `count` halves: no cast joins bytes and float32.
template <typename T>
__aicore__ inline void Widen(const LocalTensor<float> &wide, const LocalTensor<Bits<T>> &raw, WorkBuffer &staging,
                             int32_t count)
{
    if constexpr (sizeof(T) == sizeof(float)) {
        AscendC::Muls(wide, raw.template ReinterpretCast<float>(), 1.0f, count);
    } else if constexpr (sizeof(T) == sizeof(half)) {
        AscendC::Cast(wide, raw.template ReinterpretCast<T>(), RoundMode::CAST_NONE, count);
    } else {
        AscendC::Cast(staging.Get<half>(), raw, RoundMode::CAST_NONE, count);
        AscendC::Cast(wide, staging.Get<half>(), RoundMode::CAST_NONE, count);
    }
}

// Scales a mean and rounds once, into a new tensor of `queue`, which it enqueues. It may change `result`.
template <typename T>
__aicore__ inline void Finish(tr_op op, OutQueue &queue, const LocalTensor<float> &result, WorkBuffer &staging,
                              int32_t count, float mean_scale)
{
    const LocalTensor<Bits<T>> narrow = queue.AllocTensor<Bits<T>>();
    if constexpr (sizeof(T) == sizeof(float)) {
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
