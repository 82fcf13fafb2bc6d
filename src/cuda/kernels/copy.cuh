/* A block's place in the source, and the copying of its tiles to shared memory. None of it depends on the operator. */
#ifndef TR_CUDA_KERNELS_COPY_CUH
#define TR_CUDA_KERNELS_COPY_CUH

#include "cuda/kernels/numbers.cuh"

struct location {
    int64_t offset;      /* in bytes */
    int64_t column, row; /* the indices along the innermost axis and the next */
};

DEVICE location locate(const tr_cuda_layout &layout, int64_t index)
{
    if (layout.rank == 1)
        return {index * layout.axes[0].stride, index, 0};
    location found = {};
    ROLLED
    for (int i = 0; i + 1 < layout.rank; i++) {
        const tr_cuda_axis &axis = layout.axes[i];
        auto outer = int64_t(multiply_high(uint64_t(index), axis.reciprocal));
        outer += index - outer * axis.size >= axis.size;
        index -= outer * axis.size;
        found.offset += index * axis.stride;
        found.column = i == 0 ? index : found.column;
        found.row = i == 1 ? index : found.row;
        index = outer;
    }
    found.offset += index * layout.axes[layout.rank - 1].stride;
    return found;
}

/* Strips come first in the numbering, so that blocks which run together read neighbouring bytes. */
struct block_place {
    uint32_t strip, group;
    int64_t first_slab;
    int slabs;

    DEVICE explicit block_place(const tr_cuda_pass &pass)
    {
        const division by_strips = divide(block_index(), pass.strips);
        const division by_groups = divide(by_strips.quotient, pass.groups);
        strip = by_strips.remainder;
        group = by_groups.remainder;
        first_slab = int64_t{by_groups.quotient} * pass.tile_slabs;
        slabs = int(least<int64_t>(pass.tile_slabs, pass.slabs - first_slab));
    }

    /* The lanes come in the order 0, 8, 4, 12, 2, ..., so that pairing neighbours folds them in half. */
    DEVICE int64_t first_row(const tr_cuda_pass &pass, uint32_t tile) const
    {
        const auto [turn, tile_in_lane] = divide(tile, pass.lane_tiles);
        const uint32_t segment = group >> pass.lane_groups_shift;
        const uint32_t lane = group - (segment << pass.lane_groups_shift) + (0xf7b3d591e6a2c480 >> 4 * turn & 15);
        return ((int64_t{segment} * pass.lane_tiles.value + tile_in_lane) * pass.tile_rows << pass.spacing_shift) +
               lane;
    }
};

/* Where a tile's pieces are. A short first piece is taken as the end of a whole one, which starts at `head`. */
struct pieces {
    uint32_t head;      /* in shared memory */
    int bytes;          /* of a whole piece */
    const char *source; /* of `head`, if the copy is strided */
    int64_t index;      /* of `head` in the source's dense view */
};

/* Finds the source of the `unit` bytes that lie `offset` past the head. Returns false if they only pad the pieces. */
template <int size, int unit, bool strided>
DEVICE bool find_source(const tr_cuda_pass &pass, const pieces &p, uint32_t offset, const char *&source)
{
    const tr_cuda_copy &copy = pass.copy;
    const uint32_t piece = multiply_high(offset + unit - 1, copy.reciprocal);
    const auto byte = int(offset - piece * copy.pitch); /* below 0 if the piece starts within the unit */
    if constexpr (strided) {
        source = p.source + int(piece * copy.piece_stride + byte * uint32_t(unit > size ? 1 : copy.byte_stride));
    } else if (byte < p.bytes) {
        const int64_t piece_values = copy.by_rows ? pass.row_values << pass.spacing_shift : copy.length.value;
        const int64_t index = p.index + piece * piece_values + greatest(byte, 0) / size;
        source = pass.source + locate(pass.source_layout, index).offset + least(byte, 0);
    }
    return byte < p.bytes;
}

/* Copies the units from `begin` to `end` in shared memory. Those under 4 bytes must pass through registers, so a batch
 * is loaded before any of it is stored. */
template <int size, int unit, bool strided, int batch>
DEVICE void copy_units(const tr_cuda_pass &pass, const pieces &p, uint32_t begin, uint32_t end)
{
    static_assert(strided || batch == 1, "a unit past the end must not be located");
    using bits = std::conditional_t<unit == 1, uint8_t, uint16_t>;
    constexpr int hop = TR_CUDA_THREADS * unit;
    ROLLED
    for (uint32_t address = begin + thread_index() * unit; address < end; address += batch * hop) {
        const auto room = int(end - address);
        [[maybe_unused]] bits held[batch] = {};
        UNROLLED
        for (int k = 0; k < batch; k++) {
            const char *source = nullptr;
            if (!find_source<size, unit, strided>(pass, p, address - p.head + k * hop, source) || k * hop >= room)
                continue;
            if constexpr (unit < 4)
                held[k] = load_global<bits>(source);
            else
                start_copy<unit>(address + k * hop, source);
        }
        UNROLLED
        for (int k = 0; k < batch; k++)
            if (unit < 4 && k * hop < room)
                store_shared(address + k * hop, held[k]);
    }
}

/* The vectors at a piece's ends bring along bytes of the gaps beside it. At the tile's two ends there may be no such
 * bytes to read, so there a part of a vector is copied value by value. */
template <int size>
DEVICE void copy_pieces(const tr_cuda_pass &pass, const pieces &p, uint32_t begin, uint32_t end, bool strided)
{
    constexpr int width = TR_CUDA_VECTOR_BYTES;
    if (!pass.copy.as_vectors)
        return strided ? copy_units < size, size, true,
               size < 4 ? TR_CUDA_NARROW_BATCH : TR_CUDA_BATCH > (pass, p, begin, end)
                       : copy_units<size, size, false, 1>(pass, p, begin, end);
    const uint32_t vectors_begin = least(end, (begin + width - 1) / width * width);
    const uint32_t vectors_end = greatest(vectors_begin, end / width * width);
    if (strided)
        copy_units<size, width, true, TR_CUDA_BATCH>(pass, p, vectors_begin, vectors_end);
    else
        copy_units<size, width, false, 1>(pass, p, vectors_begin, vectors_end);
    if (size < width && (begin | end) % width != 0) {
        copy_units<size, size, false, 1>(pass, p, begin, vectors_begin);
        copy_units<size, size, false, 1>(pass, p, vectors_end, end);
    }
}

struct tile {
    uint32_t address; /* in shared memory */
    int rows;         /* how many exist */
    bool last;        /* of the block's tiles */
};

/* Starts to copy one of the block's tiles, of values that have `size` bytes. */
template <int size> DEVICE tile start_tile(const tr_cuda_pass &pass, const block_place &place, uint32_t number)
{
    const int64_t row = place.first_row(pass, number);
    const int64_t rows_left = (pass.rows - row + (1 << pass.spacing_shift) - 1) >> pass.spacing_shift;
    const bool lane_is_last = pass.lane_tiles.value == pass.tiles;
    tile t = {shared_address(0), int(greatest<int64_t>(0, least<int64_t>(pass.tile_rows, rows_left))),
              number + 1 == pass.tiles || (lane_is_last && rows_left <= pass.tile_rows)};
    if (t.rows == 0)
        return t;

    const tr_cuda_copy &copy = pass.copy;
    const tr_cuda_layout &layout = pass.source_layout;
    const int64_t column = int64_t{place.strip} * pass.strip_values;
    const int width = int(least<int64_t>(pass.strip_values, pass.row_values - column));
    const int64_t origin = (place.first_slab * pass.rows + row) * pass.row_values + column;
    const location found = locate(layout, origin);
    t.address += uint32_t(uintptr_t(pass.source + found.offset) % TR_CUDA_VECTOR_BYTES);

    const auto length = int(copy.length.value);
    int skipped = 0; /* the values that the first piece lacks */
    int last_piece = t.rows - 1;
    int bytes = last_piece * copy.pitch + width * size;
    bool strided = copy.strided;
    if (!copy.by_rows) {
        const int values = place.slabs * t.rows * width;
        skipped = length - int(least<int64_t>(length, layout.axes[0].size - found.column));
        last_piece = int(divide(skipped + values - 1, copy.length).quotient);
        bytes = values * size + last_piece * (copy.pitch - length * size);
        strided &= layout.rank <= 2 || found.row + last_piece < layout.axes[1].size;
    }
    const pieces p = {t.address - skipped * size, (copy.by_rows ? width : length) * size,
                      pass.source + (found.offset - skipped * layout.axes[0].stride), origin - skipped};
    copy_pieces<size>(pass, p, t.address, t.address + bytes, strided);
    return t;
}

#endif
