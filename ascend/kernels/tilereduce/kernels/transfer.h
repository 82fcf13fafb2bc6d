// Copies between global memory and UB, and the arithmetic of sharing out work. Lengths and pitches are in elements.
#ifndef TILEREDUCE_KERNELS_TRANSFER_H
#define TILEREDUCE_KERNELS_TRANSFER_H

#include <tilereduce/kernels/operator.h>

namespace tilereduce::kernels
{
constexpr int64_t kBlockBytes = 32;
constexpr int32_t kVectorLanes = 64; // of 4 bytes
constexpr int64_t kMaxRepeats = 255;

__aicore__ inline int64_t Least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

__aicore__ inline int64_t DivideUp(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

__aicore__ inline int64_t RoundUp(int64_t a, int64_t multiple)
{
    return DivideUp(a, multiple) * multiple;
}

// The length of `count` elements of T with their padding to whole blocks.
template <typename T> __aicore__ inline int64_t Padded(int64_t count)
{
    constexpr int64_t kPerBlock = kBlockBytes / sizeof(T);
    return (count + kPerBlock - 1) & -kPerBlock;
}

struct Share {
    int64_t first, end;
};

// The first `items % workers` shares are one longer than the rest.
__aicore__ inline Share EvenShare(int64_t items, int64_t workers, int64_t worker)
{
    const int64_t each = items / workers, spare = items % workers;
    return {worker * each + Least(worker, spare), (worker + 1) * each + Least(worker + 1, spare)};
}

template <typename T> __aicore__ inline GlobalTensor<Bits<T>> BitsAt(GM_ADDR address)
{
    GlobalTensor<Bits<T>> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ Bits<T> *>(address));
    return tensor;
}

// The pitches matter only if there are several.
struct Rows {
    int64_t count, length, global_pitch, local_pitch;
};

// The planner has checked the fields' ranges. The gap after a lone row is never used, and might not fit.
template <typename T> __aicore__ inline AscendC::DataCopyExtParams CopyParams(const Rows &rows, bool inbound)
{
    constexpr int64_t kBytes = sizeof(T);
    const int64_t global_gap = rows.count == 1 ? 0 : (rows.global_pitch - rows.length) * kBytes;
    const int64_t local_gap = rows.count == 1 ? 0 : (rows.local_pitch - Padded<T>(rows.length)) * kBytes / kBlockBytes;
    AscendC::DataCopyExtParams params;
    using Stride = decltype(params.srcStride);
    params.blockCount = static_cast<uint16_t>(rows.count);
    params.blockLen = static_cast<uint32_t>(rows.length * kBytes);
    params.srcStride = static_cast<Stride>(inbound ? global_gap : local_gap);
    params.dstStride = static_cast<Stride>(inbound ? local_gap : global_gap);
    return params;
}

// Fills each row up to a whole block with the operator's identity.
template <typename T>
__aicore__ inline void LoadRows(tr_op op, const LocalTensor<Bits<T>> &to, const GlobalTensor<Bits<T>> &from,
                                const Rows &rows)
{
    const auto padding = static_cast<uint8_t>(Padded<T>(rows.length) - rows.length);
    AscendC::DataCopyPad(to, from, CopyParams<T>(rows, true),
                         AscendC::DataCopyPadExtParams<Bits<T>>{true, 0, padding, Identity<T>(op)});
}

// Loads one copy's worth through a queue. The caller frees the tensor.
template <typename T>
__aicore__ inline LocalTensor<Bits<T>> Fetch(tr_op op, InQueue &queue, const GlobalTensor<Bits<T>> &from,
                                             const Rows &rows)
{
    const LocalTensor<Bits<T>> tile = queue.AllocTensor<Bits<T>>();
    LoadRows<T>(op, tile, from, rows);
    queue.EnQue(tile);
    return queue.DeQue<Bits<T>>();
}

// Stores the tensor that Finish enqueued, and frees it.
template <typename T> __aicore__ inline void Deliver(OutQueue &queue, const GlobalTensor<Bits<T>> &to, const Rows &rows)
{
    LocalTensor<Bits<T>> results = queue.DeQue<Bits<T>>();
    AscendC::DataCopyPad(to, results, CopyParams<T>(rows, false));
    queue.FreeTensor(results);
}

__aicore__ inline Rows OneRow(int64_t length)
{
    return {1, length, 0, 0};
}
} // namespace tilereduce::kernels

#endif
