/* The loops that copy rows of a caller's tensor to dense memory. */
#include "core/arithmetic.h"
#include "cpu/kernels/grouped/loops.h"
#include "cpu/simd/simd.h"

/* A transposition prefetches this far along each slice. */
enum { TRANSPOSED_AHEAD_BYTES = 512 };

INLINE void pick_element(char *to, const char *from, int size, bool swapped)
{
    uint64_t bits = 0;
    memcpy(&bits, from, (size_t)size);
    if (swapped)
        bits = __builtin_bswap64(bits) >> (64 - 8 * size);
    memcpy(to, &bits, (size_t)size);
}

INLINE void pick_sized(char *dense, tr_grid g, int size, bool swapped)
{
    for (int64_t column = 0; column < g.width; column++) {
        const char *from = g.data + g.columns[column];
        char *to = dense + column * size;
        for (int64_t row = 0; row < g.height; row++, to += g.pitch * size)
            pick_element(to, from + g.rows[row], size, swapped);
    }
}

static void pick(char *dense, const tr_grid *grid)
{
    if (grid->pitch > grid->width)
        memset(dense, 0, (size_t)(grid->height * grid->pitch * grid->size));
    UNROLLED
    for (int power = 0; power < 4; power++) {
        if (grid->size == 1 << power && grid->swapped)
            pick_sized(dense, *grid, 1 << power, true);
        else if (grid->size == 1 << power)
            pick_sized(dense, *grid, 1 << power, false);
    }
}

static void copy(char *dense, const tr_grid *grid)
{
    const tr_grid g = *grid;
    const ptrdiff_t bytes = g.pitch * g.size;
    for (int64_t row = 0; row < g.height; row++, dense += bytes) {
        const char *from = g.data + g.columns[0] + g.rows[row];
        if (UNLIKELY(g.end - from < bytes + VEC_BYTES)) {
            memset(dense, 0, (size_t)bytes);
            memcpy(dense, from, (size_t)(g.width * g.size));
            continue;
        }
        const ptrdiff_t ahead = g.rows[row + TR_ROWS_AHEAD] - g.rows[row];
        for (ptrdiff_t i = 0; i < bytes; i += VEC_BYTES) {
            __builtin_prefetch(from + ahead + i);
            vec_store(dense + i, vec_load(from + i));
        }
    }
}

/* Transposes a square that has a vector from each of the slices, `offset` bytes along them. */
INLINE void transpose_square(char *to, ptrdiff_t row_bytes, const char *const *slices, ptrdiff_t offset, int size)
{
    const int lanes = VEC_BYTES / size;
    vec v[VEC_BYTES / 4];
    UNROLLED
    for (int i = 0; i < lanes; i++) {
        __builtin_prefetch(slices[i] + offset + TRANSPOSED_AHEAD_BYTES);
        v[i] = vec_load(slices[i] + offset);
    }
    UNROLLED
    for (int round = __builtin_ctz((unsigned)lanes) - 1; round >= 0; round--) {
        UNROLLED
        for (int i = 0; i < lanes; i++) {
            const int partner = i ^ 1 << round;
            if (partner < i)
                continue;
            const vec even = vec_transpose(v[i], v[partner], size << round, false);
            v[partner] = vec_transpose(v[i], v[partner], size << round, true);
            v[i] = even;
        }
    }
    UNROLLED
    for (int i = 0; i < lanes; i++)
        vec_store(to + i * row_bytes, v[i]);
}

INLINE void transpose_sized(char *dense, tr_grid g, int size)
{
    const int lanes = VEC_BYTES / size;
    const ptrdiff_t bytes = g.height * size;
    for (int64_t column = 0; column < g.pitch; column += lanes) {
        const char *slices[VEC_BYTES / 4];
        ptrdiff_t room = PTRDIFF_MAX;
        UNROLLED
        for (int i = 0; i < lanes; i++) {
            slices[i] = g.data + g.rows[0] + g.columns[tr_min(column + i, g.width - 1)];
            room = tr_min(room, g.end - slices[i]);
        }
        char *to = dense + column * size;
        for (ptrdiff_t offset = 0; offset < bytes; offset += VEC_BYTES, to += g.pitch * VEC_BYTES) {
            if (!UNLIKELY(offset + VEC_BYTES > room)) {
                transpose_square(to, g.pitch * size, slices, offset, size);
                continue;
            }
            for (ptrdiff_t at = 0; offset + at < bytes; at += size)
                for (ptrdiff_t i = 0; i < lanes; i++)
                    memcpy(to + at * g.pitch + i * size, slices[i] + offset + at, (size_t)size);
        }
    }
}

static void transpose(char *dense, const tr_grid *grid)
{
    if (grid->size == 4)
        transpose_sized(dense, *grid, 4);
    else
        transpose_sized(dense, *grid, 8);
}

const tr_grid_loops ISA_NAME(tr_grids) = {pick, copy, transpose};
