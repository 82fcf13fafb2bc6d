// The Dense template's work on one tile: copy it in as it lies, fold it, gather what is left, and fold that to a row.
#ifndef TILEREDUCE_KERNELS_DENSE_TILE_H
#define TILEREDUCE_KERNELS_DENSE_TILE_H

#include <tilereduce/kernels/chunk.h>
#include <tilereduce/kernels/planes.h>
#include <tilereduce/kernels/table.h>

namespace tilereduce::kernels
{
// ascend_tiling.h says what each holds.
struct DenseBuffers {
    __aicore__ inline DenseBuffers(AscendC::TPipe &pipe, const tr_ascend_dense_tiling &t)
    {
        pipe.InitBuffer(in, 2, t.in_buf_size);
        pipe.InitBuffer(out, 2, t.out_buf_size);
        WorkBuffer *const buffers[] = {&tile, &spread, &offsets, &indices, &spare, &tree};
        const int64_t sizes[] = {t.tile_buf_size,  t.spread_buf_size, t.offset_buf_size,
                                 t.index_buf_size, t.spare_buf_size,  t.tree_buf_size};
        for (int32_t i = 0; i < 6; i++)
            if (sizes[i] > 0)
                pipe.InitBuffer(*buffers[i], sizes[i]);
    }

    InQueue in;
    OutQueue out;
    WorkBuffer tile, spread, offsets, indices, spare, tree;
};

// Everything here is the same for all element types that are reduced as N.
template <typename N> class DenseTile
{
public:
    __aicore__ inline DenseTile(const tr_ascend_dense_tiling &t, const Arithmetic<N> &arithmetic, DenseBuffers &buffers)
        : rows_are_reduced(t.row_axis % 2 == 1), a_axis(t.row_axis + (rows_are_reduced ? 1 : 0)),
          r_axis(t.row_axis + (rows_are_reduced ? 0 : 1)), a_factor(rows_are_reduced ? t.row_factor : t.row_cnt),
          r_factor(rows_are_reduced ? t.row_cnt : t.row_factor), inner_a(InnerPositions(t, a_axis)),
          inner_r(InnerPositions(t, r_axis)), lane_pitch(Padded<float>(a_factor * inner_a)),
          gathers(!rows_are_reduced || t.row_axis + 2 != t.axis_num || t.fold_len > 1), t_(t), arithmetic_(arithmetic),
          buffers_(buffers)
    {
        if (gathers)
            BuildOffsets();
        if (arithmetic.indexed)
            BuildElementTables();
    }

    __aicore__ inline Chunk AChunk(int64_t index) const { return Locate(t_, index, a_axis, a_factor); }
    __aicore__ inline Chunk RChunk(int64_t index) const { return Locate(t_, index, r_axis, r_factor); }

    // The copy of a tile. A short one keeps the pitch of a full one.
    __aicore__ inline Rows CopyOf(const Chunk &a, const Chunk &r) const
    {
        const int64_t rows = rows_are_reduced ? r.length : a.length;
        const int64_t length = (rows_are_reduced ? a.length : r.length) * t_.axis_stride[t_.row_axis + 1];
        const int64_t global_pitch = t_.axis_stride[t_.row_axis];
        const bool packed = length == global_pitch && length == t_.row_pitch;
        return packed ? OneRow(rows * length) : Rows{rows, length, global_pitch, t_.row_pitch};
    }

    // For argmax and argmin: finds each result's best value, hands that back to its elements, and finds the least index
    // of those that have it. The tile's first plane has the values, and its second is free.
    __aicore__ inline void LocateBest(const Planes<N> &row, const Planes<N> &tile, const Chunk &a, const Chunk &r,
                                      int32_t count) const
    {
        using Index = typename PlaneTypes<N>::Index;
        const auto lanes = static_cast<int32_t>(a.length * inner_a);
        CopyNumbers(tile[1], tile[0], count);
        CopyNumbers(row[0], Reduce<N>(arithmetic_, {tile[1], 0, 1}, a, r).first, lanes);
        AscendC::Gather(tile[1], row[0], LaneOfElement().template ReinterpretCast<uint32_t>(), 0,
                        static_cast<uint32_t>(count));
        arithmetic_.MarkWinners(tile[0], tile[1], count);
        if constexpr (sizeof(Index) == sizeof(int32_t))
            CopyNumbers(tile.Indices(), IndexOfElement(), count);
        else
            AscendC::Cast(tile.Indices(), IndexOfElement(), RoundMode::CAST_NONE, count);
        arithmetic_.DropLosers(tile, count);
        const Planes<Index> least = Reduce<Index>({TR_MIN, buffers_.spare}, {tile.Indices(), 0, 1}, a, r);
        AscendC::Adds(row.Indices(), least.first, static_cast<Index>(r.ordinal * inner_r), lanes);
    }

    // Returns the row of results, in the tile or in the spread buffer. Only positions that hold data are folded or
    // gathered, so nothing needs padding with an identity.
    template <typename M>
    __aicore__ inline Planes<M> Reduce(const Arithmetic<M> &arithmetic, const Planes<M> &tile, const Chunk &a,
                                       const Chunk &r) const
    {
        const int64_t width = StepInTile(r_axis);
        arithmetic.Fold(tile, {rows_are_reduced ? 1 : a.length, t_.row_pitch, r.length, width}, t_.fold_len);
        if (!gathers)
            return tile;

        const Planes<M> spread{buffers_.spread.template Get<M>(), t_.fold_len * inner_r * lane_pitch, tile.count};
        const int64_t positions = Least(r.length, t_.fold_len) * inner_r;
        int64_t digits[TR_ASCEND_MAX_AXES] = {}, start = 0;
        for (int64_t position = 0; position < positions; position++) {
            for (int32_t plane = 0; plane < tile.count; plane++)
                AscendC::Gather(spread[plane][position * lane_pitch], tile[plane],
                                buffers_.offsets.template Get<uint32_t>(), static_cast<uint32_t>(start * sizeof(M)),
                                static_cast<uint32_t>(a.length * inner_a));
            int32_t axis = t_.axis_num - 1 - t_.axis_num % 2;
            for (; axis > r_axis && ++digits[axis] == t_.axis_shape[axis]; axis -= 2) {
                digits[axis] = 0;
                start -= (t_.axis_shape[axis] - 1) * StepInTile(axis);
            }
            start += StepInTile(axis);
        }
        arithmetic.Fold(spread, {1, 0, positions, lane_pitch}, 1);
        return spread;
    }

    const bool rows_are_reduced;
    const int32_t a_axis, r_axis; // the two that are cut
    const int64_t a_factor, r_factor, inner_a, inner_r;
    const int64_t lane_pitch; // a full tile's results, in whole blocks
    const bool gathers;

private:
    __aicore__ inline int64_t StepInTile(int32_t axis) const
    {
        return axis == t_.row_axis ? t_.row_pitch : t_.axis_stride[axis];
    }

    // For each result, the bytes from the start of the tile to its first element.
    __aicore__ inline void BuildOffsets() const
    {
        Table table;
        for (int32_t axis = a_axis; axis < t_.axis_num; axis += 2)
            table.AddDigit(InnerPositions(t_, axis), StepInTile(axis) * static_cast<int64_t>(sizeof(N)));
        table.Build(buffers_.offsets.template Get<int32_t>(), static_cast<int32_t>(a_factor * inner_a), buffers_.tile);
    }

    // For each element of the tile, its position among those of its result, and the bytes to that result in a row.
    __aicore__ inline LocalTensor<int32_t> IndexOfElement() const { return buffers_.indices.template Get<int32_t>(); }
    __aicore__ inline LocalTensor<int32_t> LaneOfElement() const
    {
        return IndexOfElement()[Padded<float>(t_.row_cnt * t_.row_pitch)];
    }

    __aicore__ inline void BuildElementTables() const
    {
        constexpr int64_t kBytes = sizeof(N);
        const auto length = static_cast<int32_t>(t_.row_cnt * t_.row_pitch);
        Table indices, lanes;
        for (int32_t axis = t_.row_axis; axis < t_.axis_num; axis++) {
            indices.AddDigit(StepInTile(axis), axis % 2 == 1 ? InnerPositions(t_, axis) : 0);
            lanes.AddDigit(StepInTile(axis), axis % 2 == 0 ? InnerPositions(t_, axis) * kBytes : 0);
        }
        indices.Build(IndexOfElement(), length, buffers_.tile);
        lanes.Build(LaneOfElement(), length, buffers_.tile);
        // The padding of a row would point past the last result.
        AscendC::Mins(LaneOfElement(), LaneOfElement(), static_cast<int32_t>((a_factor * inner_a - 1) * kBytes),
                      length);
    }

    const tr_ascend_dense_tiling &t_;
    const Arithmetic<N> &arithmetic_;
    DenseBuffers &buffers_;
};
} // namespace tilereduce::kernels

#endif
