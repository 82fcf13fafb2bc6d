// The four branches: AR full load, AR column split, ARA full load and ARA row split. A full load is a split with one
// chunk, so they are one loop. Input and output are double-buffered.
#ifndef TILEREDUCE_KERNELS_BRANCH_H
#define TILEREDUCE_KERNELS_BRANCH_H

#include <tilereduce/ascend_tiling.h>
#include <tilereduce/kernels/transfer.h>

namespace tilereduce::kernels
{
template <typename T> class BranchReducer
{
public:
    __aicore__ inline BranchReducer(AscendC::TPipe &pipe, tr_op op, const tr_ascend_branch_tiling &tiling, GM_ADDR x,
                                    GM_ADDR y)
        : op_(op), t_(tiling), input_(BitsAt<T>(x)), output_(BitsAt<T>(y))
    {
        pipe.InitBuffer(in_, 2, t_.in_buf_size);
        if constexpr (sizeof(T) == 1)
            pipe.InitBuffer(staging_, t_.half_buf_size);
        if constexpr (sizeof(T) < sizeof(float))
            pipe.InitBuffer(wide_, t_.float_buf_size);
        pipe.InitBuffer(running_, t_.running_buf_size);
        if (t_.r_chunk_cnt > 1)
            pipe.InitBuffer(latest_, t_.chunk_buf_size);
        pipe.InitBuffer(out_, 2, t_.out_buf_size);
        pipe.InitBuffer(scratch_, t_.tmp_buf_size);
    }

    // An item is a row, or a strip of columns. Only whole rows come several at a time.
    __aicore__ inline void Run(int64_t item, int64_t items)
    {
        const int64_t outer = item / t_.a0_tile_cnt, column = item % t_.a0_tile_cnt * t_.tile_a0_len;
        const int64_t lanes = items * Least(t_.tile_a0_len, t_.a0 - column);
        const LocalTensor<float> running = running_.Get<float>();
        for (int64_t start = 0; start < t_.r; start += t_.r_chunk) {
            const LocalTensor<float> result = start == 0 ? running : latest_.Get<float>();
            ReduceChunk(result, (outer * t_.r + start) * t_.a0 + column, Least(t_.r_chunk, t_.r - start), lanes);
            if (start > 0)
                Combine(op_, running, result, lanes);
        }
        Finish<T>(op_, out_, running, staging_, lanes, t_.inv_r_total);
        Deliver<T>(out_, output_[outer * t_.a0 + column], OneRow(lanes));
    }

private:
    __aicore__ inline void ReduceChunk(const LocalTensor<float> &result, int64_t offset, int64_t length, int64_t lanes)
    {
        const bool along_row = t_.a0 == 1;
        const int64_t rows = along_row ? lanes : length, columns = along_row ? length : lanes,
                      pitch = Padded<T>(columns);
        LocalTensor<Bits<T>> raw = Fetch<T>(op_, in_, input_[offset], {rows, columns, along_row ? t_.r : t_.a0, pitch});
        LocalTensor<float> tile = raw.template ReinterpretCast<float>();
        if constexpr (sizeof(T) < sizeof(float)) {
            tile = wide_.Get<float>();
            Widen<T>(tile, raw, staging_, rows * pitch);
        }
        if (along_row)
            ReduceRows(op_, result, tile, scratch_.Get<uint8_t>(), rows, pitch);
        else
            ReduceColumns(op_, result, tile, scratch_.Get<uint8_t>(), rows, pitch);
        in_.FreeTensor(raw);
    }

    const tr_op op_;
    const tr_ascend_branch_tiling &t_;
    const GlobalTensor<Bits<T>> input_, output_;
    InQueue in_;
    OutQueue out_;
    WorkBuffer staging_, wide_, running_, latest_, scratch_;
};

template <typename T>
__aicore__ inline void ReduceBranch(AscendC::TPipe &pipe, tr_op op, const tr_ascend_branch_tiling &t, GM_ADDR x,
                                    GM_ADDR y)
{
    const int64_t first = AscendC::GetBlockIdx() * t.items_per_core;
    BranchReducer<T> reducer(pipe, op, t, x, y);
    const int64_t end = Least(first + t.items_per_core, t.item_cnt);
    for (int64_t item = first; item < end; item += t.items_per_copy)
        reducer.Run(item, Least(t.items_per_copy, end - item));
}
} // namespace tilereduce::kernels

#endif
