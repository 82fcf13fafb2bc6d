/* The loops that copy rows of a caller's tensor to dense memory. */
#include "core/arithmetic.h"
#include "cpu/kernels/grouped/loops.h"
#include "cpu/simd/simd.h"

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

const tr_grid_loops ISA_NAME(tr_grids) = {pick, copy};
