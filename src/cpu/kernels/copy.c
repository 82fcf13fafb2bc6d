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

const tr_copy_loops ISA_NAME(tr_copy) = {gather, scatter, number};
