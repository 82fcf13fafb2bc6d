// An example of another schedule: reduces a vector to one value, with tiles dealt to the cores in turn and the cores'
// partial results combined in a tree.
//
// Cores share no memory but global memory, so the partials go through the workspace, and each round of the tree costs
// a SyncAll. The Group template needs only one, which is why the planner uses that instead.
#ifndef TILEREDUCE_EXAMPLES_CYCLIC_REDUCE_H
#define TILEREDUCE_EXAMPLES_CYCLIC_REDUCE_H

#include <tilereduce/kernels/transfer.h>

namespace tilereduce::kernels
{
// Each core's slot in the workspace is a block of its own.
constexpr int64_t kCyclicSlotBytes = kBlockBytes;

// Whole tiles are dealt, not elements: 16 KiB of float32 is where copies reach full speed.
constexpr int32_t kCyclicTileLength = 4096;

// `mean_scale` is 1 / length. All blocks must run at once.
template <typename T>
__aicore__ inline void CyclicReduce(tr_op op, GM_ADDR x, GM_ADDR y, GM_ADDR workspace, int64_t length, float mean_scale)
{
    AscendC::TPipe pipe;
    InQueue in;
    OutQueue out;
    WorkBuffer staging, tile, running, result;
    pipe.InitBuffer(in, 2, kCyclicTileLength * sizeof(T));
    pipe.InitBuffer(out, 1, kBlockBytes);
    pipe.InitBuffer(staging, kCyclicTileLength * sizeof(half));
    pipe.InitBuffer(tile, kCyclicTileLength * sizeof(float));
    pipe.InitBuffer(running, kCyclicTileLength * sizeof(float));
    pipe.InitBuffer(result, kBlockBytes);
    const int64_t core = AscendC::GetBlockIdx(), cores = AscendC::GetBlockNum();

    // A core that gets no tile is left with the identity, and still takes part in every SyncAll.
    FillWithIdentity(op, running.Get<float>(), kCyclicTileLength);
    for (int64_t first = core * kCyclicTileLength; first < length; first += cores * kCyclicTileLength) {
        const auto count = static_cast<int32_t>(Least(kCyclicTileLength, length - first));
        LocalTensor<Bits<T>> raw = Fetch<T>(op, in, BitsAt<T>(x)[first], OneRow(count));
        Widen<T>(tile.Get<float>(), raw, staging, count);
        in.FreeTensor(raw);
        Combine(op, running.Get<float>(), tile.Get<float>(), count);
    }
    const LocalTensor<float> partial = result.Get<float>();
    ReduceRows(op, partial, running.Get<float>(), tile.Get<uint8_t>(), 1, kCyclicTileLength);

    // Rounding the half up lets an odd slot out wait for a later round. Rounding down would lose it.
    for (int64_t alive = cores; alive > 1; alive = DivideUp(alive, 2)) {
        const int64_t kept = DivideUp(alive, 2);
        if (core >= kept && core < alive) {
            Finish<float>(op, out, partial, staging, 1, 1.0f);
            Deliver<float>(out, BitsAt<float>(workspace + core * kCyclicSlotBytes), OneRow(1));
        }
        AscendC::SyncAll();
        if (core + kept < alive) {
            LocalTensor<uint32_t> other =
                Fetch<float>(op, in, BitsAt<float>(workspace + (core + kept) * kCyclicSlotBytes), OneRow(1));
            Combine(op, partial, other.ReinterpretCast<float>(), 1);
            in.FreeTensor(other);
        }
    }
    if (core == 0) {
        Finish<T>(op, out, partial, staging, 1, mean_scale);
        Deliver<T>(out, BitsAt<T>(y), OneRow(1));
    }
}
} // namespace tilereduce::kernels

#endif
