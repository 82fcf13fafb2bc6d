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

/* The piece that has a part in the `unit` bytes at `offset` past the head, if any does. */
struct piece_part {
    int piece;
    int byte; /* where the unit starts in the piece: below 0 if the piece starts within the unit */
    bool exists;
};

template <int unit> DEVICE piece_part find_piece(const tr_cuda_copy &copy, const pieces &p, int offset)
{
    const int last = offset + unit - 1;
    const auto piece = int(multiply_high(uint32_t(last), copy.reciprocal));
    const int last_byte = piece * copy.minus_pitch + last;
    return {piece, last_byte - (unit - 1), last_byte < p.bytes + unit - 1};
}

/* Vectors are never read backwards, so their distance from the head's vector is unsigned, which saves instructions. */
template <int unit> DEVICE const char *strided_source(const tr_cuda_copy &copy, const pieces &p, int offset, int piece)
{
    const uint32_t gaps = uint32_t(piece) * copy.gap;
    if constexpr (unit == TR_CUDA_VECTOR_BYTES)
        return p.source - (unit - 1) + (offset + unit - 1 + gaps);
    else
        return p.source + int(uint32_t(offset) * copy.byte_stride + gaps);
}

/* Units under 4 bytes must pass through registers. */
template <int unit> using narrow_bits = std::conditional_t<unit == 1, uint8_t, uint16_t>;

/* Copies the units from `begin` to `end` in shared memory. A batch of narrow ones is loaded before any is stored. */
template <int unit> DEVICE void copy_strided(const tr_cuda_copy &copy, const pieces &p, uint32_t begin, uint32_t end)
{
    constexpr int batch = unit < 4 ? TR_CUDA_NARROW_BATCH : TR_CUDA_BATCH;
    constexpr int hop = TR_CUDA_THREADS * unit;
    ROLLED
    for (uint32_t address = begin + thread_index() * unit; address < end; address += batch * hop) {
        const auto room = int(end - address);
        const auto offset = int(address - p.head);
        [[maybe_unused]] narrow_bits<unit> held[batch] = {};
        UNROLLED
        for (int k = 0; k < batch; k++) {
            const piece_part part = find_piece<unit>(copy, p, offset + k * hop);
            const char *source = strided_source<unit>(copy, p, offset + k * hop, part.piece);
            if (!part.exists || k * hop >= room)
                continue;
            if constexpr (unit < 4)
                held[k] = load_global<narrow_bits<unit>>(source);
            else
                start_copy<unit>(address + k * hop, source);
        }
        UNROLLED
        for (int k = 0; k < batch; k++)
            if (unit < 4 && k * hop < room)
                store_shared(address + k * hop, held[k]);
    }
}

template <int size, int unit>
DEVICE void copy_located(const tr_cuda_pass &pass, const pieces &p, uint32_t begin, uint32_t end)
{
    const int64_t piece_values = pass.copy.by_rows ? pass.row_values << pass.spacing_shift : pass.copy.length.value;
    ROLLED
    for (uint32_t address = begin + thread_index() * unit; address < end; address += TR_CUDA_THREADS * unit) {
        const piece_part part = find_piece<unit>(pass.copy, p, int(address - p.head));
        if (!part.exists)
            continue;
        const int64_t index = p.index + part.piece * piece_values + greatest(part.byte, 0) / size;
        const char *source = pass.source + locate(pass.source_layout, index).offset + least(part.byte, 0);
        if constexpr (unit < 4)
            store_shared(address, load_global<narrow_bits<unit>>(source));
        else
            start_copy<unit>(address, source);
    }
}

/* The vectors at a piece's ends bring along bytes of the gaps beside it. At the tile's two ends there may be no such
 * bytes to read, so there a part of a vector is copied value by value. */
template <int size>
DEVICE void copy_pieces(const tr_cuda_pass &pass, const pieces &p, uint32_t begin, uint32_t end, bool strided)
{
    constexpr int width = TR_CUDA_VECTOR_BYTES;
    if (!pass.copy.as_vectors)
        return strided ? copy_strided<size>(pass.copy, p, begin, end) : copy_located<size, size>(pass, p, begin, end);
    const uint32_t vectors_begin = least(end, (begin + width - 1) / width * width);
    const uint32_t vectors_end = greatest(vectors_begin, end / width * width);
    if (strided)
        copy_strided<width>(pass.copy, p, vectors_begin, vectors_end);
    else
        copy_located<size, width>(pass, p, vectors_begin, vectors_end);
    if (size < width && (begin | end) % width != 0) {
        copy_located<size, size>(pass, p, begin, vectors_begin);
        copy_located<size, size>(pass, p, vectors_end, end);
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
