// The Empty template, for a tensor with no elements.
#ifndef TILEREDUCE_KERNELS_EMPTY_H
#define TILEREDUCE_KERNELS_EMPTY_H

#include <tilereduce/ascend_tiling.h>
#include <tilereduce/kernels/transfer.h>

namespace tilereduce::kernels
{
template <typename T>
__aicore__ inline void ReduceEmpty(AscendC::TPipe &pipe, tr_op op, const tr_ascend_empty_tiling &t, GM_ADDR y)
{
    // With no outputs, one block is launched all the same.
    if (t.used_core_num == 0)
        return;
    // A2 cannot Duplicate bytes, so every type is filled a word at a time.
    constexpr uint32_t kEveryElement = 0xffffffffU / static_cast<Bits<T>>(~0U);
    const uint32_t word = kEveryElement * (op == TR_MEAN ? Element<T>::kNan : Identity<T>(op));

    OutQueue out;
    pipe.InitBuffer(out, 1, t.post_buf_size);
    const Share chunks = EvenShare(DivideUp(t.a_total, t.a_ub_factor), t.used_core_num, AscendC::GetBlockIdx());
    for (int64_t chunk = chunks.first; chunk < chunks.end; chunk++) {
        const int64_t first = chunk * t.a_ub_factor, count = Least(t.a_ub_factor, t.a_total - first);
        const LocalTensor<uint32_t> words = out.AllocTensor<uint32_t>();
        AscendC::Duplicate(words, word, static_cast<int32_t>(DivideUp(count * sizeof(T), sizeof(word))));
        out.EnQue(words);
        Deliver<T>(out, BitsAt<T>(y)[first], OneRow(count));
    }
}
} // namespace tilereduce::kernels

#endif
