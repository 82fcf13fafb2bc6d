#include "cpu/kernels/copy.h"

#include "core/arithmetic.h"
#include "cpu/simd/simd.h"

INLINE void move_element(char *to, const char *from, int size, bool swapped)
{
    uint64_t bits = 0;
    memcpy(&bits, from, (size_t)size);
    if (swapped)
        bits = __builtin_bswap64(bits) >> (64 - 8 * size);
    memcpy(to, &bits, (size_t)size);
}

INLINE void move_sized(char *dense, tr_rectangle p, int size, bool inward)
{
    for (int64_t row = 0; row < p.rows; row++) {
        char *element = p.data + row * p.row_stride;
        for (int64_t column = 0; column < p.columns; column++, element += p.column_stride, dense += size) {
            if (inward)
                move_element(dense, element, size, p.swapped);
            else
                move_element(element, dense, size, false);
        }
    }
}

INLINE void move_elements(char *dense, const tr_rectangle *rectangle, bool inward)
{
    if (rectangle->size == 1)
        move_sized(dense, *rectangle, 1, inward);
    else if (rectangle->size == 2)
        move_sized(dense, *rectangle, 2, inward);
    else if (rectangle->size == 4)
        move_sized(dense, *rectangle, 4, inward);
    else
        move_sized(dense, *rectangle, 8, inward);
}

static __attribute__((noinline)) void gather_elements(char *dense, const tr_rectangle *rectangle)
{
    move_elements(dense, rectangle, true);
}

static void gather_dense_rows(char *dense, const tr_rectangle *rectangle)
{
    const tr_rectangle p = *rectangle;
    const ptrdiff_t bytes = p.columns * p.size;
    for (int64_t row = 0; row < p.rows; row++, dense += bytes) {
        const char *from = p.data + row * p.row_stride;
        if (UNLIKELY(p.end - from < bytes + VEC_BYTES)) {
            memcpy(dense, from, (size_t)bytes);
            continue;
        }
        for (ptrdiff_t i = 0; i < bytes; i += VEC_BYTES) {
            __builtin_prefetch(from + i + p.ahead);
            vec_store(dense + i, vec_load(from + i));
        }
    }
}

static void gather_repeats(char *dense, const tr_rectangle *rectangle)
{
    const tr_rectangle p = *rectangle;
    const ptrdiff_t bytes = p.columns * p.size;
    for (int64_t row = 0; row < p.rows; row++, dense += bytes) {
        const char *from = p.data + row * p.row_stride;
        const vec v = vec_load_repeated(from, p.size);
        for (ptrdiff_t i = 0; i < bytes; i += VEC_BYTES)
            vec_store(dense + i, v);
    }
}

/* Packs `lines` of `items` each. Items whose vectors reach outside the tensor go element by element. */
INLINE void pack(char *dense, const tr_rectangle *rectangle, const tr_packing *packing, int unit, int vectors)
{
    const tr_rectangle p = *rectangle;
    const bool whole_rows = packing->whole_rows;
    const int64_t lines = whole_rows ? 1 : p.rows;
    const int64_t items = whole_rows ? p.rows : p.columns;
    const ptrdiff_t item_stride = whole_rows ? p.row_stride : p.column_stride;
    const ptrdiff_t item_bytes = packing->item_bytes;
    const int64_t step = packing->items;
    const vec_picker picker = vec_picker_load(packing->table, unit);
    const vec_permuter permuter = vec_permuter_load(packing->table, unit);
    const ptrdiff_t lowest = packing->lowest;
    const size_t safe_starts = (size_t)tr_max(0, p.end - p.begin - (ptrdiff_t)vectors * VEC_BYTES + 1);

    for (int64_t line = 0; line < lines; line++, dense += items * item_bytes) {
        ptrdiff_t start = p.data - p.begin + line * p.row_stride + lowest;
        for (int64_t item = 0; item < items; item += step, start += step * item_stride) {
            if (UNLIKELY((size_t)start >= safe_starts)) {
                tr_rectangle edge = p;
                edge.data += line * p.row_stride + item * item_stride;
                edge.rows = whole_rows ? tr_min(step, items - item) : 1;
                edge.columns = whole_rows ? p.columns : tr_min(step, items - item);
                gather_elements(dense + item * item_bytes, &edge);
                continue;
            }
            const char *from = p.begin + start;
            const char *last = from + (ptrdiff_t)(vectors - 1) * VEC_BYTES;
            __builtin_prefetch(from + p.ahead);
            if (vectors > 1)
                __builtin_prefetch(last + p.ahead);
            vec_store(dense + item * item_bytes, vectors == 1 ? vec_permute(vec_load(from), permuter, unit)
                                                              : vec_pick(vec_load(from), vec_load(last), picker, unit));
        }
    }
}

static void gather(char *dense, const tr_rectangle *rectangle, const tr_packing *packing)
{
    if (VEC_NATIVE && packing->items > 0 &&
        (!packing->whole_rows || rectangle->columns * rectangle->size == packing->item_bytes)) {
        if (packing->whole_words && packing->one_vector)
            pack(dense, rectangle, packing, 4, 1);
        else if (packing->whole_words)
            pack(dense, rectangle, packing, 4, 2);
        else if (packing->one_vector)
            pack(dense, rectangle, packing, 1, 1);
        else
            pack(dense, rectangle, packing, 1, 2);
        return;
    }
    if (rectangle->column_stride == rectangle->size && !rectangle->swapped)
        gather_dense_rows(dense, rectangle);
    else if (rectangle->column_stride == 0 && !rectangle->swapped)
        gather_repeats(dense, rectangle);
    else
        gather_elements(dense, rectangle);
}

static void scatter(const char *dense, const tr_rectangle *rectangle)
{
    const ptrdiff_t bytes = rectangle->columns * rectangle->size;
    if (rectangle->column_stride != rectangle->size || bytes < 16) {
        move_elements((char *)dense, rectangle, false);
        return;
    }
    for (int64_t row = 0; row < rectangle->rows; row++)
        memcpy(rectangle->data + row * rectangle->row_stride, dense + row * bytes, (size_t)bytes);
}

static void number(char *dense, const tr_rectangle *rectangle, int64_t first)
{
    static const int64_t counting[] = {0, 1, 2, 3, 4, 5, 6, 7};
    const tr_rectangle p = *rectangle;
    const i64v start = (i64v)vec_load(counting) * p.column_stride + first;
    for (int64_t row = 0; row < p.rows; row++, dense += p.columns * 8) {
        i64v offsets = start + row * p.row_stride;
        for (ptrdiff_t i = 0; i < p.columns * 8; i += VEC_BYTES, offsets += VEC_BYTES / 8 * p.column_stride)
            vec_store(dense + i, (vec)offsets);
    }
}

/* Columns are moved in squares of this many elements a side. */
enum { SIDE = 8 };

INLINE vec load_before(const char *p, const char *end)
{
    if (UNLIKELY(end - p < VEC_BYTES)) {
        char padded[VEC_BYTES] = {0};
        memcpy(padded, p, (size_t)(end - p));
        return vec_load(padded);
    }
    return vec_load(p);
}

/* Transposes the square of bytes that the eight vectors have in each 64-bit lane. */
INLINE void transpose_squares(vec *v)
{
    UNROLLED
    for (int round = 0; round < 3; round++) {
        UNROLLED
        for (int i = 0; i < SIDE; i++) {
            const int partner = i ^ 1 << round;
            if (partner < i)
                continue;
            const vec even = vec_transpose(v[i], v[partner], 1 << round, false);
            v[partner] = vec_transpose(v[i], v[partner], 1 << round, true);
            v[i] = even;
        }
    }
}

/* The last square overlaps the one before. If there are too few columns for one, each row overwrites what the row
 * before it wrote too much. */
static void gather_columns(char *dense, const tr_columns *columns)
{
    const tr_columns p = *columns;
    for (int64_t next = 0; next < p.count; next += SIDE) {
        const int64_t column = tr_max(0, tr_min(next, p.count - SIDE));
        for (int64_t i = next + 2 * (int64_t)SIDE; i < tr_min(next + 3 * (int64_t)SIDE, p.count); i++) {
            __builtin_prefetch(p.tensor + p.offsets[i]);
            __builtin_prefetch(p.tensor + p.offsets[i] + p.rows / 2);
            __builtin_prefetch(p.tensor + p.offsets[i] + p.rows - 1);
        }
        char *to = dense + column;
        for (int64_t row = 0; row < p.rows; row += VEC_BYTES) {
            vec v[SIDE];
            UNROLLED
            for (int i = 0; i < SIDE; i++)
                v[i] = load_before(p.tensor + p.offsets[tr_min(column + i, p.count - 1)] + row, p.end);
            transpose_squares(v);
            for (int64_t lane = 0; lane < VEC_BYTES / SIDE && row + lane * SIDE < p.rows; lane++) {
                UNROLLED
                for (int i = 0; i < SIDE; i++, to += p.count)
                    memcpy(to, (const char *)&v[i] + lane * SIDE, SIDE);
            }
        }
    }
}

INLINE void scatter_sized_columns(const char *dense, ptrdiff_t row_stride, tr_columns p, int size)
{
    for (int64_t first = 0; first < p.count; first += SIDE) {
        const int64_t last = tr_min(first + SIDE, p.count);
        for (int64_t i = last; i < tr_min(last + SIDE, p.count); i++) {
            __builtin_prefetch(p.tensor + p.offsets[i], 1);
            __builtin_prefetch(p.tensor + p.offsets[i] + p.rows * size / 2, 1);
            __builtin_prefetch(p.tensor + p.offsets[i] + p.rows * size - 1, 1);
        }
        for (int64_t row = 0; row < p.rows; row += SIDE) {
            for (int64_t column = first; column < last; column++) {
                char *to = p.tensor + p.offsets[column] + row * size;
                const char *from = dense + row * row_stride + column * size;
                UNROLLED
                for (int64_t i = 0; i < SIDE; i++)
                    if (row + i < p.rows)
                        move_element(to + i * size, from + i * row_stride, size, false);
            }
        }
    }
}

static void scatter_columns(const char *dense, ptrdiff_t row_stride, const tr_columns *columns)
{
    UNROLLED
    for (int power = 0; power < 4; power++)
        if (columns->size == 1 << power)
            scatter_sized_columns(dense, row_stride, *columns, 1 << power);
}

const tr_copy_loops ISA_NAME(tr_copy) = {gather, scatter, number, gather_columns, scatter_columns};
