// Tables of offsets and indices, which a core builds once, with vector calls.
#ifndef TILEREDUCE_KERNELS_TABLE_H
#define TILEREDUCE_KERNELS_TABLE_H

#include <tilereduce/ascend_tiling.h>
#include <tilereduce/kernels/transfer.h>

namespace tilereduce::kernels
{
// Writes a position in mixed radix, and adds up its digits by weight. With periods {3, 1} and weights {100, 4}, entries
// 0 to 4 of the table are 0, 4, 8, 100 and 104.
class Table
{
public:
    // The greatest period comes first.
    __aicore__ inline void AddDigit(int64_t period, int64_t weight)
    {
        periods_[count_] = static_cast<float>(static_cast<int32_t>(period));
        weights_[count_++] = static_cast<float>(static_cast<int32_t>(weight));
    }

    // A2 cannot divide integers, but these are small enough to be exact in float32. A position has a half added, so
    // that rounding cannot take a quotient across a whole number. The scratch has two padded rows of `length`.
    __aicore__ inline void Build(const LocalTensor<int32_t> &table, int32_t length, WorkBuffer &scratch) const
    {
        const LocalTensor<float> total = table.ReinterpretCast<float>();
        const LocalTensor<float> rest = scratch.Get<float>(), digit = rest[Padded<float>(length)];
        const auto block = static_cast<int32_t>(Padded<float>(1));
        for (int32_t i = 0; i < block; i++)
            rest.SetValue(i, static_cast<float>(i) + 0.5f);
        for (int32_t done = block; done < length; done *= 2)
            AscendC::Adds(rest[done], rest, static_cast<float>(done), static_cast<int32_t>(Least(done, length - done)));

        AscendC::Duplicate(total, 0.0f, length);
        for (int32_t i = 0; i < count_; i++) {
            AscendC::Muls(digit, rest, 1.0f / periods_[i], length);
            AscendC::Cast(digit, digit, RoundMode::CAST_FLOOR, length);
            AscendC::Muls(digit, digit, periods_[i], length);
            AscendC::Sub(rest, rest, digit, length);
            AscendC::Muls(digit, digit, 1.0f / periods_[i], length);
            AscendC::Cast(digit, digit, RoundMode::CAST_RINT, length);
            AscendC::Muls(digit, digit, weights_[i], length);
            AscendC::Add(total, total, digit, length);
        }
        AscendC::Cast(table, total, RoundMode::CAST_RINT, length);
    }

private:
    float periods_[TR_ASCEND_MAX_AXES] = {}, weights_[TR_ASCEND_MAX_AXES] = {};
    int32_t count_ = 0;
};
} // namespace tilereduce::kernels

#endif
