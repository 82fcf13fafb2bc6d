// Where the tiles of a Base or Group tiling lie, in global memory and in UB.
#ifndef TILEREDUCE_KERNELS_TILE_GEOMETRY_H
#define TILEREDUCE_KERNELS_TILE_GEOMETRY_H

#include <tilereduce/ascend_tiling.h>
#include <tilereduce/kernels/chunk.h>

namespace tilereduce::kernels
{
template <typename T> class TileGeometry
{
public:
    __aicore__ inline explicit TileGeometry(const tr_ascend_tree_tiling &tiling)
        : last(tiling.axis_num - 1), tail_r(last % 2 == 1), a_unit(tiling.a_ub_factor * tiling.inner_a_prod_align),
          r_unit(tiling.r_ub_factor_align * tiling.inner_r_prod_align), t_(tiling), burst_count_axis_(last)
    {
        int64_t steps[2] = {tail_r ? r_unit : 1, tail_r ? 1 : a_unit};
        for (int32_t axis = last; axis >= 0; axis--) {
            const int32_t cut = axis % 2 == 0 ? t_.a_split_idx : t_.r_split_idx;
            const int64_t factor = axis % 2 == 0 ? t_.a_ub_factor : t_.r_ub_factor;
            extent_[axis] = axis > cut ? t_.axis_shape[axis] : axis == cut ? factor : 1;
            ub_stride_[axis] = steps[axis % 2];
            steps[axis % 2] *= axis == last ? Padded<T>(extent_[axis]) : extent_[axis];
            if (axis != last && extent_[axis] > 1 &&
                (burst_count_axis_ == last || ub_stride_[axis] < ub_stride_[burst_count_axis_]))
                burst_count_axis_ = axis;
        }
    }

    __aicore__ inline Chunk AChunk(int64_t index) const { return Locate(t_, index, t_.a_split_idx, t_.a_ub_factor); }
    __aicore__ inline Chunk RChunk(int64_t index) const { return Locate(t_, index, t_.r_split_idx, t_.r_ub_factor); }

    // The lanes of a tile up to the last that holds a result.
    __aicore__ inline int64_t Lanes(const Chunk &a) const { return a.length * t_.inner_a_prod_align; }

    // The R positions of a tile that the copy fills, with data or with the padding of a burst.
    __aicore__ inline int64_t FilledR(const Chunk &r) const
    {
        return t_.r_split_idx == last ? Padded<T>(r.length) : r.length * t_.inner_r_prod_align;
    }

    __aicore__ inline int64_t OutputOffset(const Chunk &a) const
    {
        return a.ordinal * InnerPositions(t_, t_.a_split_idx);
    }

    // The lanes that are results. A last axis that is kept and whole leaves padding after each of its runs.
    __aicore__ inline Rows OutputRows(const Chunk &a) const
    {
        if (tail_r || t_.a_split_idx == last)
            return OneRow(Lanes(a));
        const int64_t run = t_.axis_shape[last];
        return {Lanes(a) / Padded<T>(run), run, run, Padded<T>(run)};
    }

    // The last axis is the burst, the next longer than 1 in UB is the burst count, and the others are loops. A short
    // chunk keeps the layout of a full one.
    __aicore__ inline void Load(tr_op op, const LocalTensor<Bits<T>> &tile, const GlobalTensor<Bits<T>> &input,
                                const Chunk &a, const Chunk &r) const
    {
        int64_t extent[TR_ASCEND_MAX_AXES], position[TR_ASCEND_MAX_AXES];
        for (int32_t axis = 0; axis <= last; axis++) {
            extent[axis] = axis == t_.a_split_idx ? a.length : axis == t_.r_split_idx ? r.length : extent_[axis];
            position[axis] = 0;
        }
        const int32_t counted = burst_count_axis_;
        const Rows rows{counted == last ? 1 : extent[counted], extent[last], t_.axis_stride[counted],
                        ub_stride_[counted]};
        extent[counted] = 1;

        int64_t from = a.offset + r.offset, to = 0;
        for (int32_t axis = 0; axis >= 0;) {
            LoadRows<T>(op, tile[to], input[from], rows);
            for (axis = last - 1; axis >= 0 && ++position[axis] == extent[axis]; axis--) {
                position[axis] = 0;
                from -= (extent[axis] - 1) * t_.axis_stride[axis];
                to -= (extent[axis] - 1) * ub_stride_[axis];
            }
            if (axis >= 0) {
                from += t_.axis_stride[axis];
                to += ub_stride_[axis];
            }
        }
    }

    const int32_t last;
    const bool tail_r;
    const int64_t a_unit, r_unit;

private:
    const tr_ascend_tree_tiling &t_;
    int32_t burst_count_axis_; // `last` if a tile is one burst
    int64_t extent_[TR_ASCEND_MAX_AXES] = {}, ub_stride_[TR_ASCEND_MAX_AXES] = {};
};
} // namespace tilereduce::kernels

#endif
