/* A block's place in the source, and the copying of its tiles. None of it depends on the operator. */
#ifndef TR_CUDA_KERNELS_TRANSFER_CUH
#define TR_CUDA_KERNELS_TRANSFER_CUH

#include "cuda/kernels/algebra.cuh"

struct division {
    uint32_t quotient, remainder;
};

DEVICE division divide(uint32_t dividend, tr_cuda_divisor divisor)
{
    const uint32_t quotient = multiply_high(2 * dividend, divisor.reciprocal);
    return {quotient, dividend - quotient * divisor.value};
}

struct location {
    int64_t offset;
    int64_t left; /* elements from this one to the end of the innermost axis */
};

DEVICE location locate(const tr_cuda_layout &layout, int64_t index)
{
    location found = {0, layout.axes[0].size - index};
    ROLLED
    for (int i = 0; i + 1 < layout.rank; i++) {
        const tr_cuda_axis &axis = layout.axes[i];
        auto outer = int64_t(multiply_high(uint64_t(index), axis.reciprocal));
        outer += index - outer * axis.size >= axis.size;
        found.offset += (index - outer * axis.size) * axis.stride;
        found.left += i == 0 ? outer * axis.size : 0;
        index = outer;
    }
    found.offset += index * layout.axes[layout.rank - 1].stride;
    return found;
}

/* Strips come first, so that blocks which run together read neighbouring bytes. */
struct block_place {
    uint32_t strip, group, slab_tile;

    DEVICE explicit block_place(const tr_cuda_pass &pass)
        : strip(block_index() % pass.strips), group(block_index() / pass.strips % pass.groups),
          slab_tile(block_index() / pass.strips / pass.groups)
    {
    }

    DEVICE int64_t first_slab(const tr_cuda_pass &pass) const { return int64_t{slab_tile} * pass.tile_slabs; }

    DEVICE uint32_t slabs(const tr_cuda_pass &pass) const
    {
        return uint32_t(least<int64_t>(pass.tile_slabs, pass.slabs - first_slab(pass)));
    }

    DEVICE int64_t first_row(const tr_cuda_pass &pass, uint32_t chunk) const
    {
        return (int64_t{group} * pass.chunks + chunk) * pass.tile_rows;
    }

    DEVICE bool is_last(const tr_cuda_pass &pass, uint32_t chunk) const
    {
        return chunk + 1 == pass.chunks || first_row(pass, chunk + 1) >= pass.rows;
    }
};

struct tile {
    uint32_t start, rows; /* where it is in shared memory, and how many of its rows exist */
};

/* Copies those of the 16 bytes at `from` in the source's dense view that exist: for strided sources, and for the
 * tiles at the ends of dense ones. */
DEVICE void gather(const tr_cuda_pass &pass, uint32_t to, int64_t from)
{
    const int size = 1 << pass.value_shift;
    const int64_t stride = pass.source_layout.axes[0].stride;
    int done = int(greatest<int64_t>(0, -from));
    const int end = int(least<int64_t>(TR_CUDA_COPY_BYTES, pass.source_bytes - from));
    while (done < end) {
        const location found = locate(pass.source_layout, (from + done) >> pass.value_shift);
        const char *source = pass.source + found.offset;
        const int stop = int(least<int64_t>(end, done + found.left * size));
        if (stop - done == TR_CUDA_COPY_BYTES && stride == size && uintptr_t(source) % TR_CUDA_COPY_BYTES == 0)
            return start_copy<TR_CUDA_COPY_BYTES>(to, source);
        ROLLED
        for (; done < stop; done += size, source += stride) {
            if (size == 4)
                start_copy<4>(to + done, source);
            else if (size == 8)
                start_copy<8>(to + done, source);
            else if (size == 2)
                start_copy<2>(to + done, source);
            else
                start_copy<1>(to + done, source);
        }
    }
}

/* Calls `copy` with the shared address, and the offset from the tile's origin, of each 16 bytes that the tile touches.
 */
template <class Copy>
DEVICE void for_each_copy(const tr_cuda_pass &pass, uint32_t start, uint32_t pieces, int piece_bytes, Copy copy)
{
    ROLLED
    for (uint32_t i = thread_index(); i < pieces * pass.copies.value; i += TR_CUDA_THREADS) {
        const auto [piece, part] = divide(i, pass.copies);
        const uint32_t head = start + piece * pass.tile_pitch;
        const int offset = int(part * TR_CUDA_COPY_BYTES) - int(head % TR_CUDA_COPY_BYTES);
        if (offset < piece_bytes)
            copy(head + offset, piece * pass.row_bytes + offset);
    }
}

DEVICE tile start_tile(const tr_cuda_pass &pass, const block_place &place, uint32_t chunk)
{
    constexpr int width = TR_CUDA_COPY_BYTES;
    const int64_t row = place.first_row(pass, chunk);
    const int64_t column = int64_t{place.strip} * pass.strip_bytes;
    const int64_t origin = (place.first_slab(pass) * pass.rows + row) * pass.row_bytes + column;
    const bool dense = pass.source_layout.dense;
    const auto lead = int((origin + (dense ? uintptr_t(pass.source) : 0)) % width);
    const tile t = {shared_address(lead), uint32_t(least<int64_t>(pass.tile_rows, pass.rows - row))};

    const bool one_piece = pass.strips == 1;
    const uint32_t pieces = one_piece ? 1 : t.rows;
    const auto piece_bytes = one_piece ? int(place.slabs(pass) * t.rows * pass.strip_bytes)
                                       : int(least<int64_t>(pass.strip_bytes, pass.row_bytes - column));
    const int64_t end = origin + (int64_t{pieces} - 1) * pass.row_bytes + piece_bytes;
    if (!dense || origin < lead || end + width > pass.source_bytes) {
        for_each_copy(pass, t.start, pieces, piece_bytes,
                      [&](uint32_t to, int64_t offset) { gather(pass, to, origin + offset); });
    } else if (one_piece) {
        for (int offset = int(thread_index()) * width - lead; offset < piece_bytes; offset += TR_CUDA_THREADS * width)
            start_copy<width>(t.start + offset, pass.source + origin + offset);
    } else {
        for_each_copy(pass, t.start, pieces, piece_bytes,
                      [&](uint32_t to, int64_t offset) { start_copy<width>(to, pass.source + origin + offset); });
    }
    return t;
}

DEVICE void store_result(const tr_cuda_pass &pass, int64_t index, uint64_t bits)
{
    const int size = pass.recipe.result_bytes;
    char *address = pass.target + (pass.target_layout.dense ? index * size : locate(pass.target_layout, index).offset);
    if (size == 4)
        store_global(address, uint32_t(bits));
    else if (size == 8)
        store_global(address, bits);
    else if (size == 2)
        store_global(address, uint16_t(bits));
    else
        store_global(address, uint8_t(bits));
}

#endif
