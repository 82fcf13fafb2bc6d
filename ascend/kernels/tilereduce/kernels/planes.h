// The Dense template's arithmetic. A result in the making is one number in each of a few planes:
//
//     argmax, argmin             the value, and its index
//     sum of 8 to 32-bit ints    three digits to the base 65536, as A2 adds no integer wider than 32 bits
//     the rest                   the value
#ifndef TILEREDUCE_KERNELS_PLANES_H
#define TILEREDUCE_KERNELS_PLANES_H

#include <tilereduce/kernels/transfer.h>

namespace tilereduce::kernels
{
constexpr int32_t kDigitBits = 16;

// N is float, int32_t or int64_t. An index has the same size, and A2's Select moves only floats.
template <typename N> struct PlaneTypes {
    using Index = int32_t;
    using Selected = float;
};
template <> struct PlaneTypes<int64_t> {
    using Index = int64_t;
    using Selected = int64_t;
};

template <typename N> struct Planes {
    LocalTensor<N> first;
    int64_t pitch;
    int32_t count;

    __aicore__ inline LocalTensor<N> operator[](int32_t plane) const { return first[plane * pitch]; }
    __aicore__ inline Planes From(int64_t offset) const { return {first[offset], pitch, count}; }

    __aicore__ inline LocalTensor<typename PlaneTypes<N>::Index> Indices() const
    {
        return first[pitch].template ReinterpretCast<typename PlaneTypes<N>::Index>();
    }
};

// `count` matrices of `rows` by `width`, which start `pitch` apart.
struct Slabs {
    int64_t count, pitch, rows, width;
};

template <typename N> class Arithmetic
{
public:
    __aicore__ inline Arithmetic(tr_op op, WorkBuffer &spare)
        : indexed(op == TR_ARGMAX || op == TR_ARGMIN),
          in_digits(AscendC::IsSameType<N, int32_t>::value && op == TR_SUM), plane_count(indexed     ? 2
                                                                                         : in_digits ? 3
                                                                                                     : 1),
          op_(op == TR_ARGMAX   ? TR_MAX
              : op == TR_ARGMIN ? TR_MIN
                                : op),
          spare_(spare)
    {
    }

    // into = into (op) from. It may change `from`, and leaves digits to be carried.
    __aicore__ inline void Merge(const Planes<N> &into, const Planes<N> &from, int32_t count) const
    {
        if (indexed && into.count > 1)
            MergeIndexed(into, from, count);
        else
            for (int32_t plane = 0; plane < into.count; plane++)
                Combine(op_, into[plane], from[plane], count);
    }

    // Folds the upper rows of each slab onto the lower, until at most `left` remain. That many fill whole blocks.
    __aicore__ inline void Fold(const Planes<N> &tile, const Slabs &slabs, int64_t left) const
    {
        for (int64_t rows = slabs.rows; rows > left;) {
            const int64_t kept = RoundUp(DivideUp(rows, 2), left);
            MergeSlabs(tile, tile.From(kept * slabs.width), slabs, static_cast<int32_t>((rows - kept) * slabs.width));
            rows = kept;
        }
    }

    // Copies a row of a tile's planes to a full set. Digits that the tile lacks are 0.
    __aicore__ inline void Assign(const Planes<N> &to, const Planes<N> &from, int32_t count) const
    {
        using Index = typename PlaneTypes<N>::Index;
        CopyNumbers(to.first, from.first, count);
        for (int32_t plane = 1; plane < to.count; plane++) {
            const LocalTensor<Index> integers = to[plane].template ReinterpretCast<Index>();
            if (plane < from.count)
                CopyNumbers(integers, from[plane].template ReinterpretCast<Index>(), count);
            else
                AscendC::Duplicate(integers, static_cast<Index>(0), count);
        }
    }

    // Brings the lower two digits to 0 ... 65535, which leaves room for 32767 further additions. The top has the sign.
    __aicore__ inline void Carry(const Planes<N> &sums, int32_t count) const
    {
        for (int32_t plane = 0; in_digits && plane < 2; plane++) {
            const LocalTensor<int32_t> carried = spare_.Get<int32_t>();
            const LocalTensor<int32_t> low = sums[plane].template ReinterpretCast<int32_t>();
            const LocalTensor<int32_t> high = sums[plane + 1].template ReinterpretCast<int32_t>();
            AscendC::ShiftRight(carried, low, kDigitBits, count);
            AscendC::Add(high, high, carried, count);
            AscendC::Muls(carried, carried, 1 << kDigitBits, count);
            AscendC::Sub(low, low, carried, count);
        }
    }

    // Notes which values are the best, and which are NaN, for DropLosers. Compare takes whole vectors.
    __aicore__ inline void MarkWinners(const LocalTensor<N> &values, const LocalTensor<N> &best, int32_t count) const
    {
        const auto compared = static_cast<uint32_t>(RoundUp(count, kVectorLanes));
        AscendC::Compare(Mask(0, count), values, best, AscendC::CMPMODE::EQ, compared);
        if constexpr (kHasNan)
            AscendC::Compare(Mask(1, count), values, values, AscendC::CMPMODE::EQ, compared);
    }

    // Gives the greatest index to each value that was neither the best nor NaN, and destroys the values.
    __aicore__ inline void DropLosers(const Planes<N> &side, int32_t count) const
    {
        using Index = typename PlaneTypes<N>::Index;
        using Selected = typename PlaneTypes<N>::Selected;
        constexpr AscendC::SELMODE kTensors = AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE;
        const LocalTensor<Selected> otherwise = side.first.template ReinterpretCast<Selected>();
        const LocalTensor<Selected> indices = side.Indices().template ReinterpretCast<Selected>();
        AscendC::Duplicate(side.first.template ReinterpretCast<Index>(), static_cast<Index>(INT32_MAX), count);
        if constexpr (kHasNan)
            AscendC::Select(otherwise, Mask(1, count), otherwise, indices, kTensors, static_cast<uint32_t>(count));
        AscendC::Select(indices, Mask(0, count), indices, otherwise, kTensors, static_cast<uint32_t>(count));
    }

    const bool indexed, in_digits;
    const int32_t plane_count;

private:
    // A call for each slab, or if that makes fewer, one for each vector of a slab that repeats over the slabs.
    // Only planes without indices come in several slabs.
    __aicore__ inline void MergeSlabs(const Planes<N> &into, const Planes<N> &from, const Slabs &slabs,
                                      int32_t count) const
    {
        if constexpr (sizeof(N) == sizeof(float)) {
            const int64_t blocks = slabs.pitch / Padded<N>(1);
            if (blocks <= kMaxRepeats && DivideUp(count, kVectorLanes) < slabs.count) {
                const auto step = static_cast<uint8_t>(blocks);
                const AscendC::BinaryRepeatParams strides(1, 1, 1, step, step, step);
                for (int64_t slab = 0; slab < slabs.count; slab += kMaxRepeats)
                    for (int32_t lane = 0; lane < count; lane += kVectorLanes)
                        for (int32_t plane = 0; plane < into.count; plane++)
                            Combine(op_, into[plane][slab * slabs.pitch + lane], from[plane][slab * slabs.pitch + lane],
                                    static_cast<uint64_t>(Least(kVectorLanes, count - lane)),
                                    static_cast<uint8_t>(Least(kMaxRepeats, slabs.count - slab)), strides);
                return;
            }
        }
        for (int64_t slab = 0; slab < slabs.count; slab++)
            Merge(into.From(slab * slabs.pitch), from.From(slab * slabs.pitch), count);
    }

    // The better value, with the least index among the sides that have it. A2 compares integers only for equality.
    __aicore__ inline void MergeIndexed(const Planes<N> &into, const Planes<N> &from, int32_t count) const
    {
        const LocalTensor<N> best = Mask(2, count).template ReinterpretCast<N>();
        CopyNumbers(best, into.first, count);
        Combine(op_, best, from.first, count);
        MarkWinners(into.first, best, count);
        DropLosers(into, count);
        MarkWinners(from.first, best, count);
        DropLosers(from, count);
        AscendC::Min(into.Indices(), into.Indices(), from.Indices(), count);
        CopyNumbers(into.first, best, count);
    }

    // The spare buffer starts with two masks, which have a bit for each value.
    __aicore__ inline LocalTensor<uint8_t> Mask(int32_t which, int32_t count) const
    {
        return spare_.Get<uint8_t>()[which * Padded<uint8_t>(RoundUp(count, kVectorLanes) / 8)];
    }

    static constexpr bool kHasNan = AscendC::IsSameType<N, float>::value;
    const tr_op op_;
    WorkBuffer &spare_;
};
} // namespace tilereduce::kernels

#endif
