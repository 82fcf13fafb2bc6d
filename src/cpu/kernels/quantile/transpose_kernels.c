/* Transposes lines of elements. Each 16 bytes of a vector hold a piece of a different line, so the loads do the part of
 * the work that would cross those, and plain interleaving does the rest. */
#include "cpu/kernels/quantile/parts.h"
#include "cpu/simd/ordering.h"

enum { PIECE = 16, PIECES = VEC_BYTES / PIECE };

/* Transposes one piece from each of a vector's worth of lines, and stores the first `kept` of the lines that makes. */
INLINE void transpose_pieces(char *target, ptrdiff_t pitch, const char *base, const int64_t *offsets, int64_t kept,
                             int size)
{
    const int side = PIECE / size;
    vec v[PIECE];
    UNROLLED
    for (int i = 0; i < side; i++) {
        const void *pieces[PIECES];
        UNROLLED
        for (int piece = 0; piece < PIECES; piece++)
            pieces[piece] = base + offsets[piece * side + i];
        v[i] = vec_load_pieces(pieces);
    }
    UNROLLED
    for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
        vec next[PIECE];
        UNROLLED
        for (int i = 0; i < side; i++)
            next[i] = vec_interleave(v[i / 2], v[i / 2 + side / 2], size, i % 2);
        UNROLLED
        for (int i = 0; i < side; i++)
            v[i] = next[i];
    }
    UNROLLED
    for (int i = 0; i < side; i++)
        if (i < kept)
            vec_store(target + i * pitch, v[i]);
}

static __attribute__((noinline)) void transpose_elements(char *target, ptrdiff_t pitch, const char *base,
                                                         const int64_t *offsets, int64_t length, int size)
{
    for (ptrdiff_t line = 0; line < VEC_BYTES / size; line++)
        for (int64_t i = 0; i < length; i++)
            memcpy(target + i * pitch + line * size, base + offsets[line] + i * size, (size_t)size);
}

/* The last piece of a line overlaps the one before it. A line that is shorter than a piece is read past its end,
 * unless that is too near the end of the tensor. */
INLINE void transpose_sized(char *target, ptrdiff_t pitch, tr_lines lines, int64_t count, int64_t length, int size)
{
    const int lanes = VEC_BYTES / size;
    const int64_t side = PIECE / size;
    const int64_t kept = tr_min(length, side);
    for (int64_t line = 0; line < count; line += lanes, target += VEC_BYTES) {
        const int64_t *offsets = lines.offsets + line;
        int64_t furthest = INT64_MIN;
        for (int i = 0; length < side && i < lanes; i++)
            furthest = tr_max(furthest, offsets[i]);
        if (UNLIKELY(furthest > lines.end - lines.base - PIECE)) {
            transpose_elements(target, pitch, lines.base, offsets, length, size);
            continue;
        }
        for (int64_t next = 0; next < length; next += side) {
            const int64_t first = tr_min(next, length - kept);
            const char *base = lines.base + first * size;
            if (next % (4 * side) == 0 && lines.ahead) {
                UNROLLED
                for (int i = 0; i < lanes; i++)
                    __builtin_prefetch(base + lines.ahead + offsets[i]);
            }
            transpose_pieces(target + first * pitch, pitch, base, offsets, kept, size);
        }
    }
}

void LOOP(transpose)(char *target, ptrdiff_t pitch, const tr_lines *lines, int64_t count, int64_t length, int size)
{
    UNROLLED
    for (int power = 0; power < 4; power++)
        if (size == 1 << power)
            transpose_sized(target, pitch, *lines, count, length, 1 << power);
}
