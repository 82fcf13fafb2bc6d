// Where a tile's part of a cut axis lies. The tiling is that of Base, Group or Dense.
#ifndef TILEREDUCE_KERNELS_CHUNK_H
#define TILEREDUCE_KERNELS_CHUNK_H

#include <tilereduce/kernels/transfer.h>

namespace tilereduce::kernels
{
// One step of the loop over A, or over R.
struct Chunk {
    int64_t offset;  // its part of the tile's offset in the input
    int64_t length;  // along the cut axis; the last chunk may be short
    int64_t ordinal; // of its first position among those of the cut axis and the axes of its kind to the left
};

// A loop index is a mixed-radix number. The chunk varies fastest, then the outer axes from right to left.
template <typename Tiling> __aicore__ inline Chunk Locate(const Tiling &t, int64_t index, int32_t cut, int64_t factor)
{
    const int64_t size = t.axis_shape[cut], chunks = DivideUp(size, factor);
    const int64_t start = index % chunks * factor;
    int64_t outer = index / chunks;
    Chunk chunk{start * t.axis_stride[cut], Least(factor, size - start), outer * size + start};
    for (int32_t axis = cut - 2; axis >= 0; axis -= 2) {
        chunk.offset += outer % t.axis_shape[axis] * t.axis_stride[axis];
        outer /= t.axis_shape[axis];
    }
    return chunk;
}

// The positions of the axes of one kind that lie to the right of `axis`.
template <typename Tiling> __aicore__ inline int64_t InnerPositions(const Tiling &t, int32_t axis)
{
    int64_t positions = 1;
    for (axis += 2; axis < t.axis_num; axis += 2)
        positions *= t.axis_shape[axis];
    return positions;
}

template <typename Tiling> __aicore__ inline int64_t OutputCount(const Tiling &t)
{
    return t.axis_shape[0] * InnerPositions(t, 0);
}
} // namespace tilereduce::kernels

#endif
