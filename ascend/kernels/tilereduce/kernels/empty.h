// The Empty template, for a tensor with no elements.
#ifndef TILEREDUCE_KERNELS_EMPTY_H
#define TILEREDUCE_KERNELS_EMPTY_H

#include <tilereduce/ascend_tiling.h>
#include <tilereduce/kernels/transfer.h>

namespace tilereduce::kernels
{
// Gives every output, of type Result, the same bits.
template <typename Result>
__aicore__ inline void FillOutputs(AscendC::TPipe &pipe, const tr_ascend_empty_tiling &t, GM_ADDR y, Bits<Result> bits)
{
    OutQueue out;
    pipe.InitBuffer(out, 1, t.post_buf_size);
    // The buffer has 4 bytes for each output of a chunk, so 8-byte outputs leave in more pieces than there are chunks.
    const int64_t piece = Least(t.a_ub_factor, t.post_buf_size / static_cast<int64_t>(sizeof(Result)));
    const Share chunks = EvenShare(DivideUp(t.a_total, t.a_ub_factor), t.used_core_num, AscendC::GetBlockIdx());
    const int64_t end = Least(chunks.end * t.a_ub_factor, t.a_total);
    for (int64_t first = chunks.first * t.a_ub_factor; first < end; first += piece) {
        const int64_t count = Least(piece, end - first);
        // A2 can Duplicate neither bytes nor 64 bits, so the buffer is filled a word at a time, for every other word
        // again if an output has two that differ.
        const auto all = static_cast<uint64_t>(bits) * (~uint64_t{0} / static_cast<Bits<Result>>(~uint64_t{0}));
        const auto low = static_cast<uint32_t>(all), high = static_cast<uint32_t>(all >> 32);
        const auto length = static_cast<int32_t>(DivideUp(count * sizeof(Result), sizeof(low)));
        const LocalTensor<uint32_t> words = out.AllocTensor<uint32_t>();
        AscendC::Duplicate(words, low, length);
        for (int32_t word = 0; low != high && word < length; word += kVectorLanes) {
            uint64_t odd[2] = {0xaaaaaaaaaaaaaaaa >> (kVectorLanes - Least(kVectorLanes, length - word)), 0};
            AscendC::Duplicate(words[word], high, odd, 1, 1, 8);
        }
        out.EnQue(words);
        Deliver<Result>(out, BitsAt<Result>(y)[first], OneRow(count));
    }
}

template <typename T>
__aicore__ inline void ReduceEmpty(AscendC::TPipe &pipe, tr_op op, const tr_ascend_empty_tiling &t, GM_ADDR y)
{
    // With no outputs, one block is launched all the same.
    if (t.used_core_num == 0)
        return;
    if constexpr (!kIsInteger<T>)
        FillOutputs<T>(pipe, t, y, op == TR_MEAN ? Element<T>::kNan : Identity<T>(op));
    else if (op == TR_SUM)
        FillOutputs<int64_t>(pipe, t, y, 0);
    else
        FillOutputs<T>(pipe, t, y, Identity<T>(op));
}
} // namespace tilereduce::kernels

#endif
