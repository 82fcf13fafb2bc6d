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
    for (int64_t i = 0; i < length; i++)
        for (ptrdiff_t line = 0; line < VEC_BYTES / size; line++)
            memcpy(target + i * pitch + line * size, base + offsets[line] + i * size, (size_t)size);
}

/* The last piece of a line overlaps the one before it. A line that is shorter than a piece is read past its end,
 * unless that is too near the end of the tensor. */
INLINE void transpose_sized(char *target, ptrdiff_t pitch, tr_lines lines, int64_t count, int64_t length, int size,
                            bool is_short)
{
    const int lanes = VEC_BYTES / size;
    const int64_t side = PIECE / size;
    const int64_t kept = is_short ? length : side;
    for (int64_t line = 0; line < count; line += lanes, target += VEC_BYTES) {
        int64_t copied[8]; /* A few offsets can stay in registers, if no store might change them. */
        UNROLLED
        for (int i = 0; lanes <= 8 && i < lanes; i++)
            copied[i] = lines.offsets[line + i];
        const int64_t *offsets = lanes <= 8 ? copied : lines.offsets + line;
        int64_t furthest = INT64_MIN;
        UNROLLED
        for (int i = 0; is_short && i < lanes; i++)
            furthest = tr_max(furthest, offsets[i]);
        if (is_short && UNLIKELY(furthest > lines.end - lines.base - PIECE)) {
            transpose_elements(target, pitch, lines.base, lines.offsets + line, length, size);
            continue;
        }
        const int64_t bytes = length * size;
        for (int64_t next = 0; lines.ahead && next < bytes + (bytes > 32 ? 63 : 0); next += 64) {
            UNROLLED
            for (int i = 0; i < lanes; i++)
                __builtin_prefetch(lines.base + lines.ahead + tr_min(next, bytes - 1) + offsets[i]);
        }
        for (int64_t next = 0; next < length; next += side) {
            const int64_t first = tr_min(next, length - kept);
            transpose_pieces(target + first * pitch, pitch, lines.base + first * size, offsets, kept, size);
        }
    }
}

INLINE void transpose_lines(char *target, ptrdiff_t pitch, tr_lines lines, int64_t count, int64_t length, int size)
{
    if (length * size < PIECE)
        transpose_sized(target, pitch, lines, count, length, size, true);
    else
        transpose_sized(target, pitch, lines, count, length, size, false);
}

void LOOP(transpose)(char *target, ptrdiff_t pitch, const tr_lines *lines, int64_t count, int64_t length, int size)
{
    if (size == 1)
        transpose_lines(target, pitch, *lines, count, length, 1);
    else if (size == 2)
        transpose_lines(target, pitch, *lines, count, length, 2);
    else if (size == 4)
        transpose_lines(target, pitch, *lines, count, length, 4);
    else
        transpose_lines(target, pitch, *lines, count, length, 8);
}
