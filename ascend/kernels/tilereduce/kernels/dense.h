// The Dense template: any operator and type, on any schedule. Input and output are double-buffered.
//
// Partial results belong to items, not to cores, so a result's bits do not depend on which core took which item.
#ifndef TILEREDUCE_KERNELS_DENSE_H
#define TILEREDUCE_KERNELS_DENSE_H

#include <tilereduce/kernels/dense_tile.h>
#include <tilereduce/kernels/schedule.h>

namespace tilereduce::kernels
{
template <typename T> class DenseReducer
{
    using N = Number<T>;

public:
    __aicore__ inline DenseReducer(AscendC::TPipe &pipe, tr_op op, const tr_ascend_dense_tiling &t, GM_ADDR x,
                                   GM_ADDR y, GM_ADDR workspace)
        : op_(op), t_(t), outputs_(OutputCount(t)), input_(BitsAt<T>(x)), y_(y), workspace_(workspace),
          buffers_(pipe, t), arithmetic_(op, buffers_.spare), tile_(t, arithmetic_, buffers_)
    {
        if (arithmetic_.in_digits)
            BuildWordOffsets();
    }

    __aicore__ inline void Run()
    {
        Schedule schedule(t_, buffers_.out, workspace_);
        for (int64_t item = schedule.Next(); item >= 0; item = schedule.Next()) {
            const Chunk a = tile_.AChunk(item / t_.r_group_cnt);
            const int64_t group = item % t_.r_group_cnt, first = a.ordinal * tile_.inner_a;
            const auto lanes = static_cast<int32_t>(a.length * tile_.inner_a);
            const Planes<N> row = ReduceShare(a, group, lanes);
            if (t_.r_group_cnt == 1)
                StoreResults(row, first, lanes);
            else
                StorePartials(row, group, first, lanes);
        }
        if (t_.r_group_cnt > 1)
            CombineGroups();
    }

private:
    __aicore__ inline Planes<N> TreeRow(int32_t level)
    {
        const int64_t row = level * arithmetic_.plane_count * tile_.lane_pitch;
        return {buffers_.tree.template Get<N>()[row], tile_.lane_pitch, arithmetic_.plane_count};
    }

    // The tree counts the tiles in binary: each set bit of the count has a row that holds that many, added pairwise.
    // The last tile takes in all of those rows.
    __aicore__ inline Planes<N> ReduceShare(const Chunk &a, int64_t group, int32_t lanes)
    {
        const Share share = EvenShare(t_.r_loop_cnt_total, t_.r_group_cnt, group);
        const int64_t count = share.end - share.first;
        int32_t level = 0;
        for (int64_t leaf = 0; leaf < count; leaf++) {
            for (level = 0; (leaf >> level & 1) != 0;)
                level++;
            const int64_t index = t_.schedule == TR_CYCLIC ? group + leaf * t_.r_group_cnt : share.first + leaf;
            ReduceTile(TreeRow(level), a, tile_.RChunk(index), lanes);
            const int64_t merged = leaf == count - 1 ? leaf : (int64_t{1} << level) - 1;
            for (int32_t bit = 0; merged >> bit != 0; bit++)
                if ((merged >> bit & 1) != 0)
                    arithmetic_.Merge(TreeRow(level), TreeRow(bit), lanes);
            if (merged != 0)
                arithmetic_.Carry(TreeRow(level), lanes);
        }
        return TreeRow(level);
    }

    __aicore__ inline void ReduceTile(const Planes<N> &row, const Chunk &a, const Chunk &r, int32_t lanes)
    {
        const Rows copy = tile_.CopyOf(a, r);
        // Zero is the only padding that 8-byte types may have, and no result takes it in.
        LocalTensor<Bits<T>> raw = Fetch<T>(TR_SUM, buffers_.in, input_[a.offset + r.offset], copy);
        const auto count = static_cast<int32_t>((copy.count - 1) * copy.local_pitch + copy.length);
        const Planes<N> tile = ToPlanes(raw, count);
        if (arithmetic_.indexed)
            tile_.LocateBest(row, tile, a, r, count);
        else
            arithmetic_.Assign(row, tile_.Reduce(arithmetic_, tile, a, r), lanes);
        arithmetic_.Carry(row, lanes);
        buffers_.in.FreeTensor(raw);
    }

    // Elements that are numbers already are reduced where they arrived.
    __aicore__ inline Planes<N> ToPlanes(const LocalTensor<Bits<T>> &raw, int32_t count)
    {
        const bool is_split = arithmetic_.in_digits && sizeof(T) == sizeof(N);
        const int32_t planes = arithmetic_.indexed || is_split ? 2 : 1;
        if (planes == 1 && sizeof(T) == sizeof(N))
            return {raw.template ReinterpretCast<N>(), 0, 1};
        const Planes<N> tile{buffers_.tile.template Get<N>(), Padded<float>(t_.row_cnt * t_.row_pitch), planes};
        if (is_split) {
            const LocalTensor<int32_t> whole = raw.template ReinterpretCast<int32_t>();
            const LocalTensor<int32_t> low = tile[0].template ReinterpretCast<int32_t>();
            const LocalTensor<int32_t> high = tile[1].template ReinterpretCast<int32_t>();
            AscendC::ShiftRight(high, whole, kDigitBits, count);
            AscendC::Muls(low, high, 1 << kDigitBits, count);
            AscendC::Sub(low, whole, low, count);
        } else {
            Widen<T>(tile.first, raw, buffers_.spread, count);
        }
        return tile;
    }

    // This table follows the tile's own. It puts the first and the third plane of a tree row together as 64-bit
    // integers.
    __aicore__ inline LocalTensor<int32_t> WordOffsets()
    {
        return buffers_.offsets.template Get<int32_t>()[tile_.gathers ? tile_.lane_pitch : 0];
    }

    __aicore__ inline void BuildWordOffsets()
    {
        Table table;
        table.AddDigit(2, sizeof(int32_t));
        table.AddDigit(1, 2 * tile_.lane_pitch * static_cast<int64_t>(sizeof(int32_t)));
        table.Build(WordOffsets(), static_cast<int32_t>(2 * tile_.lane_pitch), buffers_.tile);
    }

    __aicore__ inline void StoreResults(const Planes<N> &row, int64_t first, int32_t lanes)
    {
        if (arithmetic_.plane_count == 1) {
            Finish<T>(op_, buffers_.out, row.first, buffers_.spread, lanes, t_.inv_r_total);
            Deliver<T>(buffers_.out, BitsAt<T>(y_)[first], OneRow(lanes));
            return;
        }
        const LocalTensor<int64_t> results = buffers_.out.template AllocTensor<int64_t>();
        if constexpr (sizeof(N) == sizeof(int64_t)) {
            CopyNumbers(results, row.Indices(), lanes);
        } else if (arithmetic_.indexed) {
            AscendC::Cast(results, row.Indices(), RoundMode::CAST_NONE, lanes);
        } else {
            const LocalTensor<int32_t> low = row[0].template ReinterpretCast<int32_t>();
            const LocalTensor<uint32_t> middle = row[1].template ReinterpretCast<uint32_t>();
            AscendC::ShiftLeft(middle, middle, static_cast<uint32_t>(kDigitBits), lanes);
            AscendC::Add(low, low, middle.ReinterpretCast<int32_t>(), lanes);
            AscendC::Gather(results.ReinterpretCast<int32_t>(), low, WordOffsets().template ReinterpretCast<uint32_t>(),
                            0, static_cast<uint32_t>(2 * lanes));
        }
        buffers_.out.EnQue(results);
        Deliver<int64_t>(buffers_.out, BitsAt<int64_t>(y_)[first], OneRow(lanes));
    }

    __aicore__ inline GlobalTensor<Bits<N>> Partials(int32_t plane, int64_t group) const
    {
        return BitsAt<N>(workspace_ + CounterBytes(t_))[(plane * t_.r_group_cnt + group) * outputs_];
    }

    __aicore__ inline void StorePartials(const Planes<N> &row, int64_t group, int64_t first, int32_t lanes)
    {
        const Planes<N> copy{buffers_.out.template AllocTensor<N>(), row.pitch, row.count};
        arithmetic_.Assign(copy, row, lanes);
        buffers_.out.EnQue(copy.first);
        LocalTensor<Bits<N>> partials = buffers_.out.template DeQue<Bits<N>>();
        for (int32_t plane = 0; plane < row.count; plane++)
            AscendC::DataCopyPad(Partials(plane, group)[first], partials[plane * row.pitch],
                                 CopyParams<N>(OneRow(lanes), false));
        buffers_.out.FreeTensor(partials);
    }

    // Reduces some columns of `rows` partial rows, which start at `group` and lie `step` groups apart.
    __aicore__ inline Planes<N> ReducePartials(int64_t group, int64_t rows, int64_t step, int64_t first, int32_t lanes)
    {
        const int64_t pitch = Padded<float>(lanes);
        LocalTensor<Bits<N>> raw = buffers_.in.template AllocTensor<Bits<N>>();
        for (int32_t plane = 0; plane < arithmetic_.plane_count; plane++)
            LoadRows<N>(TR_SUM, raw[plane * rows * pitch], Partials(plane, group)[first],
                        {rows, lanes, step * outputs_, pitch});
        buffers_.in.EnQue(raw);
        raw = buffers_.in.template DeQue<Bits<N>>();
        const Planes<N> partials{raw.template ReinterpretCast<N>(), rows * pitch, arithmetic_.plane_count};
        arithmetic_.Fold(partials, {1, 0, rows, pitch}, 1);
        arithmetic_.Assign(TreeRow(0), partials, lanes);
        arithmetic_.Carry(TreeRow(0), lanes);
        buffers_.in.FreeTensor(raw);
        return TreeRow(0);
    }

    // The flat combine is one round that takes all rows. The tree's rounds take pairs. Rounding the half up lets an odd
    // row wait for a later round, where rounding down would lose it.
    __aicore__ inline void CombineGroups()
    {
        const int64_t rows = t_.combine == TR_ASCEND_TREE_COMBINE ? 2 : t_.r_group_cnt;
        const int64_t strips = DivideUp(outputs_, t_.strip_len);
        for (int64_t alive = t_.r_group_cnt; alive > 1; alive = DivideUp(alive, rows)) {
            AscendC::SyncAll();
            const int64_t kept = DivideUp(alive, rows);
            const Share tasks = EvenShare(alive / rows * strips, t_.used_core_num, AscendC::GetBlockIdx());
            for (int64_t task = tasks.first; task < tasks.end; task++) {
                const int64_t group = task / strips, first = task % strips * t_.strip_len;
                const auto lanes = static_cast<int32_t>(Least(t_.strip_len, outputs_ - first));
                const Planes<N> row = ReducePartials(group, rows, kept, first, lanes);
                if (kept == 1)
                    StoreResults(row, first, lanes);
                else
                    StorePartials(row, group, first, lanes);
            }
        }
    }

    const tr_op op_;
    const tr_ascend_dense_tiling &t_;
    const int64_t outputs_;
    const GlobalTensor<Bits<T>> input_;
    GM_ADDR y_;
    GM_ADDR workspace_;
    DenseBuffers buffers_;
    const Arithmetic<N> arithmetic_;
    const DenseTile<N> tile_;
};

// `workspace` is the kernel's own part. If the plan has one, all cores must run at once.
template <typename T>
__aicore__ inline void ReduceDense(AscendC::TPipe &pipe, tr_op op, const tr_ascend_dense_tiling &t, GM_ADDR x,
                                   GM_ADDR y, GM_ADDR workspace)
{
    DenseReducer<T> reducer(pipe, op, t, x, y, workspace);
    reducer.Run();
}
} // namespace tilereduce::kernels

#endif
