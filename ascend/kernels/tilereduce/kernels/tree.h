// The Base and Group templates, which combine tiles through a binary cache tree.
#ifndef TILEREDUCE_KERNELS_TREE_H
#define TILEREDUCE_KERNELS_TREE_H

#include <tilereduce/kernels/tile_geometry.h>

namespace tilereduce::kernels
{
template <typename T> class TreeReducer
{
public:
    __aicore__ inline TreeReducer(AscendC::TPipe &pipe, tr_op op, const tr_ascend_tree_tiling &tiling, GM_ADDR x)
        : op_(op), t_(tiling), geometry_(tiling), input_(BitsAt<T>(x))
    {
        // The raw tile's budget is that of float32, so narrower types get a double buffer, and bool its staging.
        const int64_t elements = geometry_.a_unit * geometry_.r_unit;
        pipe.InitBuffer(raw_, sizeof(T) == sizeof(float) ? 1 : 2, elements * sizeof(T));
        if constexpr (sizeof(T) == 1)
            pipe.InitBuffer(staging_, elements * sizeof(half));
        pipe.InitBuffer(tile_, t_.pre_buf_size);
        const bool small_product = op == TR_PROD && t_.pre_buf_size < TR_ASCEND_PROD_SCRATCH_BYTES;
        pipe.InitBuffer(partner_, small_product ? TR_ASCEND_PROD_SCRATCH_BYTES : t_.pre_buf_size);
        pipe.InitBuffer(out_, 1, t_.post_buf_size);
        pipe.InitBuffer(tree_, t_.cache_buf_ub_size);
    }

    // Reduces some R tiles of one A tile, and stores the lanes as Result at their places in `output`.
    template <typename Result>
    __aicore__ inline void Run(int64_t a_index, const Share &r_tiles, const GlobalTensor<Bits<Result>> &output,
                               float mean_scale)
    {
        const Chunk a = geometry_.AChunk(a_index);
        Finish<Result>(op_, out_, ReduceTiles(a, r_tiles), staging_, geometry_.Lanes(a), mean_scale);
        Deliver<Result>(out_, output[geometry_.OutputOffset(a)], geometry_.OutputRows(a));
    }

private:
    // Tiles past the greatest power of two are folded onto the first ones, which leaves a complete tree.
    __aicore__ inline LocalTensor<float> ReduceTiles(const Chunk &a, const Share &r_tiles)
    {
        const int64_t count = r_tiles.end - r_tiles.first;
        int64_t leaves = 1;
        while (2 * leaves < count)
            leaves *= 2;
        const int64_t lanes = geometry_.Lanes(a), pitch = Padded<float>(geometry_.a_unit);
        const LocalTensor<float> tile = tile_.Get<float>(), partner = partner_.Get<float>(), tree = tree_.Get<float>();

        int32_t level = 0;
        for (int64_t leaf = 0; leaf < leaves; leaf++) {
            Load(tile, a, r_tiles.first + leaf);
            if (leaf + leaves < count) {
                Load(partner, a, r_tiles.first + leaf + leaves);
                Combine(op_, tile, partner, LiveElements(a));
            }
            for (level = 0; (leaf >> level & 1) != 0;)
                level++;
            const LocalTensor<float> row = tree[level * pitch];
            if (geometry_.tail_r)
                ReduceRows(op_, row, tile, partner_.Get<uint8_t>(), lanes, geometry_.r_unit);
            else
                ReduceColumns(op_, row, tile, partner_.Get<uint8_t>(), geometry_.r_unit, geometry_.a_unit);
            for (int32_t below = 0; below < level; below++)
                Combine(op_, row, tree[below * pitch], lanes);
        }
        return tree[level * pitch];
    }

    // The part of a tile that holds lanes with results.
    __aicore__ inline int64_t LiveElements(const Chunk &a) const
    {
        return (geometry_.tail_r ? geometry_.Lanes(a) : geometry_.a_unit) * geometry_.r_unit;
    }

    // Leaves the identity in every R position that has no data. Lanes without results keep whatever they held.
    __aicore__ inline void Load(const LocalTensor<float> &wide, const Chunk &a, int64_t r_index)
    {
        const Chunk r = geometry_.RChunk(r_index);
        LocalTensor<Bits<T>> raw = raw_.AllocTensor<Bits<T>>();
        geometry_.Load(op_, raw, input_, a, r);
        raw_.EnQue(raw);
        raw = raw_.DeQue<Bits<T>>();
        Widen<T>(wide, raw, staging_, LiveElements(a));
        raw_.FreeTensor(raw);

        const int64_t filled = geometry_.FilledR(r), missing = geometry_.r_unit - filled;
        if (missing > 0 && geometry_.tail_r) {
            for (int64_t lane = 0; lane < geometry_.Lanes(a); lane++)
                FillWithIdentity(op_, wide[lane * geometry_.r_unit + filled], missing);
        } else if (missing > 0) {
            FillWithIdentity(op_, wide[filled * geometry_.a_unit], missing * geometry_.a_unit);
        }
    }

    const tr_op op_;
    const tr_ascend_tree_tiling &t_;
    const TileGeometry<T> geometry_;
    const GlobalTensor<Bits<T>> input_;
    InQueue raw_;
    OutQueue out_;
    WorkBuffer staging_, tile_, partner_, tree_;
};

template <typename T>
__aicore__ inline void ReduceBase(AscendC::TPipe &pipe, tr_op op, const tr_ascend_tree_tiling &t, GM_ADDR x, GM_ADDR y)
{
    const Share a_tiles = EvenShare(t.a_loop_cnt_total, t.used_core_num, AscendC::GetBlockIdx());
    TreeReducer<T> reducer(pipe, op, t, x);
    for (int64_t index = a_tiles.first; index < a_tiles.end; index++)
        reducer.template Run<T>(index, {0, t.r_loop_cnt_total}, BitsAt<T>(y), t.inv_r_total);
}

// Group's second phase: reduces the [r_group_cnt, outputs] partials down their columns, in strips.
template <typename T>
__aicore__ inline void MergeGroups(AscendC::TPipe &pipe, tr_op op, const tr_ascend_tree_tiling &t, int64_t outputs,
                                   GM_ADDR workspace, GM_ADDR y)
{
    const int64_t fitting = t.pre_buf_size / kBlockBytes / t.r_group_cnt * Padded<float>(1);
    const int64_t width = Least(Least(fitting, t.post_buf_size / static_cast<int64_t>(sizeof(T))), outputs);
    InQueue in;
    OutQueue out;
    WorkBuffer merged, spare;
    pipe.InitBuffer(in, 1, t.pre_buf_size);
    pipe.InitBuffer(out, 1, t.post_buf_size);
    pipe.InitBuffer(merged, width * sizeof(float));
    pipe.InitBuffer(spare, width * sizeof(half));

    const Share strips = EvenShare(DivideUp(outputs, width), t.used_core_num, AscendC::GetBlockIdx());
    for (int64_t strip = strips.first; strip < strips.end; strip++) {
        const int64_t first = strip * width, columns = Least(width, outputs - first), pitch = Padded<float>(columns);
        LocalTensor<uint32_t> partials =
            Fetch<float>(op, in, BitsAt<float>(workspace)[first], {t.r_group_cnt, columns, outputs, pitch});
        ReduceColumns(op, merged.Get<float>(), partials.ReinterpretCast<float>(), spare.Get<uint8_t>(), t.r_group_cnt,
                      pitch);
        in.FreeTensor(partials);
        Finish<T>(op, out, merged.Get<float>(), spare, columns, t.inv_r_total);
        Deliver<T>(out, BitsAt<T>(y)[first], OneRow(columns));
    }
}

// `workspace` is the kernel's own part. All cores must run at once.
template <typename T>
__aicore__ inline void ReduceGroup(AscendC::TPipe &pipe, tr_op op, const tr_ascend_tree_tiling &t, GM_ADDR x, GM_ADDR y,
                                   GM_ADDR workspace)
{
    const int64_t outputs = OutputCount(t);
    const int64_t core = AscendC::GetBlockIdx(), group = core % t.r_group_cnt;
    TreeReducer<T> reducer(pipe, op, t, x);
    reducer.template Run<float>(core / t.r_group_cnt, EvenShare(t.r_loop_cnt_total, t.r_group_cnt, group),
                                BitsAt<float>(workspace)[group * outputs], 1.0f);
    AscendC::SyncAll();
    pipe.Reset();
    MergeGroups<T>(pipe, op, t, outputs, workspace, y);
}
} // namespace tilereduce::kernels

#endif
