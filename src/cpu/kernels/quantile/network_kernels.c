/* Sorting networks, which sort one slice in each lane and never branch on the keys.
 *
 * Blocks of 16 rows are sorted in registers by Batcher's odd-even network. Pairs of sorted runs are then merged by
 * bitonic networks, whose regular steps make loops: each trip takes eight rows through three steps. Every comparison
 * puts the lower key in the earlier row, so the padding stays at the end, and work on it alone can be left out. */
#include "cpu/kernels/quantile/parts.h"
#include "cpu/simd/ordering.h"

/* The kinds of key. That of an integer is its size. */
enum { FLOAT64 = 0 };

INLINE void order(vec *v, int i, int j, int kind)
{
    const vec a = v[i];
    const vec b = v[j];
    v[i] = kind == FLOAT64 ? vec_min_f64(a, b) : vec_min_int(a, b, kind);
    v[j] = kind == FLOAT64 ? vec_max_f64(a, b) : vec_max_int(a, b, kind);
}

INLINE void load_rows(vec *v, const vec *rows, ptrdiff_t step, int count)
{
    UNROLLED
    for (int i = 0; i < count; i++)
        v[i] = rows[i * step];
}

INLINE void store_rows(vec *rows, ptrdiff_t step, const vec *v, int count)
{
    UNROLLED
    for (int i = 0; i < count; i++)
        rows[i * step] = v[i];
}

// clang-format off
#define SORT_4(X, r) X(r, (r) + 1) X((r) + 2, (r) + 3) X(r, (r) + 2) X((r) + 1, (r) + 3) X((r) + 1, (r) + 2)
#define MERGE_8(X, r, s)                                                                                               \
    X(r, (r) + 4 * (s)) X((r) + 2 * (s), (r) + 6 * (s)) X((r) + 2 * (s), (r) + 4 * (s))                                \
    X((r) + (s), (r) + 5 * (s)) X((r) + 3 * (s), (r) + 7 * (s)) X((r) + 3 * (s), (r) + 5 * (s))                        \
    X((r) + (s), (r) + 2 * (s)) X((r) + 3 * (s), (r) + 4 * (s)) X((r) + 5 * (s), (r) + 6 * (s))
#define SORT_8(X, r) SORT_4(X, r) SORT_4(X, (r) + 4) MERGE_8(X, r, 1)
#define SORT_16(X)                                                                                                     \
    SORT_8(X, 0) SORT_8(X, 8) MERGE_8(X, 0, 2) MERGE_8(X, 1, 2)                                                        \
    X(1, 2) X(3, 4) X(5, 6) X(7, 8) X(9, 10) X(11, 12) X(13, 14)
// clang-format on

INLINE void order_within(vec *v, int i, int j, int count, int kind)
{
    if (j < count)
        order(v, i, j, kind);
}

/* Sorts the first `count` rows of several blocks, which lie `step` rows apart. */
INLINE void sort_blocks_of(int count, vec *rows, ptrdiff_t step, int64_t blocks, int kind)
{
    for (; blocks > 0; blocks--, rows += step) {
        vec v[TR_NETWORK_BLOCK];
        load_rows(v, rows, 1, count);
#define ORDER(i, j) order_within(v, i, j, count, kind);
        SORT_16(ORDER)
        store_rows(rows, 1, v, count);
    }
}

INLINE void sort_blocks(int64_t count, vec *rows, ptrdiff_t step, int64_t blocks, int kind)
{
    if (count > 12)
        sort_blocks_of(16, rows, step, blocks, kind);
    else if (count > 8)
        sort_blocks_of(12, rows, step, blocks, kind);
    else if (count > 6)
        sort_blocks_of(8, rows, step, blocks, kind);
    else if (count > 4)
        sort_blocks_of(6, rows, step, blocks, kind);
    else if (count > 2)
        sort_blocks_of(4, rows, step, blocks, kind);
    else if (count > 1)
        sort_blocks_of(2, rows, step, blocks, kind);
}

/* The steps of a bitonic merge among `count` rows, from the one that compares rows `distance` apart. */
INLINE void halve(vec *v, int count, int distance, int kind)
{
    UNROLLED
    for (int power = 3; power >= 0; power--) {
        UNROLLED
        for (int i = 0; i < count; i++)
            if (1 << power <= distance && !(i >> power & 1))
                order(v, i, i + (1 << power), kind);
    }
}

/* Starts to merge the two sorted halves of a run. Each eighth of it is then bitonic, and has its final keys. */
INLINE void fold(vec *run, ptrdiff_t eighth, int kind)
{
    for (vec *low = run, *high = run + 5 * eighth - 1; low < run + eighth; low++, high--) {
        vec v[8];
        load_rows(v, low, eighth, 4);
        load_rows(v + 4, high, eighth, 4);
        UNROLLED
        for (int i = 0; i < 4; i++)
            order(v, i, 7 - i, kind);
        halve(v, 8, 2, kind);
        store_rows(low, eighth, v, 4);
        store_rows(high, eighth, v + 4, 4);
    }
}

/* Cuts each bitonic run that holds any of the rows `first` to `last` into `parts` that are in order, and bitonic. */
INLINE void cut(vec *rows, int64_t first, int64_t last, ptrdiff_t part, int parts, int kind)
{
    for (vec *run = rows + (first & -(part * parts)); run <= rows + last; run += part * parts) {
        for (vec *row = run; row < run + part; row++) {
            vec v[16];
            load_rows(v, row, part, parts);
            halve(v, parts, parts / 2, kind);
            store_rows(row, part, v, parts);
        }
    }
}

INLINE void merge_blocks(vec *rows, int64_t count, int64_t first_wanted, int64_t last_wanted, int kind)
{
    for (int64_t half = TR_NETWORK_BLOCK; half < count; half *= 2) {
        int64_t end = 0;
        for (; end + half < count; end += 2 * half)
            fold(rows + end, half / 4, kind);
        const bool is_last = 2 * half >= count;
        const int64_t first = is_last ? first_wanted : 0;
        const int64_t last = is_last ? last_wanted : tr_min(end, count) - 1;
        int64_t run = half / 4;
        for (; run > 16; run /= 8)
            cut(rows, first, last, run / 8, 8, kind);
        if (run == 16)
            cut(rows, first, last, 1, 16, kind);
        else if (run == 8)
            cut(rows, first, last, 1, 8, kind);
        else
            cut(rows, first, last, 1, 4, kind);
    }
}

#define DEFINE_SORT(name, kind)                                                                                        \
    static __attribute__((noinline)) void blocks_##name(int64_t count, vec *rows, ptrdiff_t step, int64_t blocks)      \
    {                                                                                                                  \
        sort_blocks(count, rows, step, blocks, kind);                                                                  \
    }                                                                                                                  \
    static void merge_##name(vec *rows, int64_t count, int64_t first, int64_t last)                                    \
    {                                                                                                                  \
        merge_blocks(rows, count, first, last, kind);                                                                  \
    }
DEFINE_SORT(f64, FLOAT64)
DEFINE_SORT(i16, 2)
DEFINE_SORT(i32, 4)
DEFINE_SORT(i64, 8)

static const struct network {
    __typeof__(blocks_f64) *sort_blocks;
    __typeof__(merge_f64) *merge;
} networks[] = {[FLOAT64] = {blocks_f64, merge_f64},
                [2] = {blocks_i16, merge_i16},
                [4] = {blocks_i32, merge_i32},
                [8] = {blocks_i64, merge_i64}};

static int64_t stack_count(const tr_stacks *stacks, int key_bytes)
{
    return tr_ceil_div(stacks->slices * key_bytes, VEC_BYTES);
}

void LOOP(sort)(const tr_stacks *stacks, int64_t first, int64_t last, const tr_key_format *format)
{
    const struct network network = networks[format->as_float64 ? FLOAT64 : format->key_bytes];
    const ptrdiff_t step = stacks->stack_bytes / VEC_BYTES;
    const int64_t count = stacks->rows;
    vec *rows = (vec *)stacks->keys;
    if (count <= TR_NETWORK_BLOCK) {
        network.sort_blocks(count, rows, step, stack_count(stacks, format->key_bytes));
        return;
    }
    for (int64_t left = stack_count(stacks, format->key_bytes); left > 0; left--, rows += step) {
        network.sort_blocks(TR_NETWORK_BLOCK, rows, TR_NETWORK_BLOCK, count / TR_NETWORK_BLOCK);
        network.sort_blocks(count % TR_NETWORK_BLOCK, rows + tr_round_down(count, TR_NETWORK_BLOCK), 0, 1);
        network.merge(rows, count, first, last);
    }
}

void LOOP(pad)(const tr_stacks *stacks, const tr_key_format *format)
{
    const vec highest = vec_splat((uint64_t)format->highest, format->key_bytes);
    const int64_t end = tr_network_rows(stacks->rows);
    for (int64_t stack = stack_count(stacks, format->key_bytes) - 1; stack >= 0; stack--) {
        char *keys = stacks->keys + stack * stacks->stack_bytes;
        for (int64_t row = stacks->rows; row < end; row++)
            vec_store(keys + row * VEC_BYTES, highest);
    }
}

void LOOP(take_row)(char *keys, const tr_stacks *stacks, int64_t row, int key_bytes)
{
    const ptrdiff_t step = stacks->stack_bytes;
    const char *from = stacks->keys + row * VEC_BYTES;
    for (ptrdiff_t i = 0, end = stacks->slices * key_bytes; i < end; i += VEC_BYTES)
        vec_store(keys + i, vec_load(from + i / VEC_BYTES * step));
}
