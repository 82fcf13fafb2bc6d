/* The fold loop, for blocks that fit in a vector. Shuffles turn 2^halvings loads into one full vector of states. */
#ifndef TR_CPU_KERNELS_FOLD_H
#define TR_CPU_KERNELS_FOLD_H

#include "core/arithmetic.h"
#include "cpu/kernels/state.h"

INLINE state permuted(const kernel *f, state s, vec_permuter permuter)
{
    UNROLLED
    for (int i = 0; i < f->accumulator->planes; i++)
        s.plane[i] = vec_permute(s.plane[i], permuter, f->accumulator->lane_bytes);
    return s;
}

typedef struct folder {
    reader from;
    ptrdiff_t next; /* The bytes from one load to the next. */
    vec present;
    vec_permuter spread, own_shift;
    vec_picker low, high; /* Each spreads two loads and takes one half of both. */
    const char *shifts;
    ptrdiff_t next_shifts;
} folder;

INLINE vec_picker picker_of_halves(const kernel *f, const tr_fold *fold, bool high)
{
    const vec first = vec_load(fold->spread);
    const vec table = vec_transpose(first, (vec)((u8v)first + VEC_BYTES), VEC_BYTES / 2, high);
    return vec_picker_load((const uint8_t *)&table, f->accumulator->lane_bytes);
}

/* Spreads two loads, and returns the low or the high halves of both. */
INLINE state halves(const kernel *f, const folder *w, state a, state b, bool high)
{
    const int bytes = f->accumulator->lane_bytes;
    const int planes =
        f->accumulator->traits & TR_POSITIONS ? 1 : f->accumulator->planes; /* Row numbers are still 0. */
    state s = {{{0}}};
    UNROLLED
    for (int i = 0; i < planes; i++)
        s.plane[i] = VEC_PICKS_CHEAPLY ? vec_pick(a.plane[i], b.plane[i], high ? w->high : w->low, bytes)
                                       : vec_transpose(vec_permute(a.plane[i], w->spread, bytes),
                                                       vec_permute(b.plane[i], w->spread, bytes), VEC_BYTES / 2, high);
    return s;
}

INLINE state load_blocks(const kernel *f, folder *w, ptrdiff_t offset)
{
    if (f->traits & TR_SHIFTED && w->shifts) {
        w->from.key.shift = vec_permute(vec_load(w->shifts), w->own_shift, f->accumulator->lane_bytes);
        w->shifts += w->next_shifts;
    }
    return load_input(f, &w->from, offset);
}

INLINE state fold_two(const kernel *f, folder *w)
{
    const state a = load_blocks(f, w, 0);
    const state b = load_blocks(f, w, w->next);
    __builtin_prefetch(w->from.at + w->from.ahead);
    if (load_bytes(f) > TR_CACHE_LINE_BYTES / 2)
        __builtin_prefetch(w->from.at + w->next + w->from.ahead);
    w->from.at += 2 * w->next;
    const state high = numbered(f, halves(f, w, a, b, true), 1);
    /* An absent row is a copy of the last, which only an idempotent accumulator can merge. */
    return merge(f, halves(f, w, a, b, false),
                 f->accumulator->traits & TR_IDEMPOTENT ? high : only(f, w->present, high));
}

INLINE state fold_four(const kernel *f, folder *w)
{
    const state a = fold_two(f, w);
    return halve(f, a, fold_two(f, w), 1);
}

INLINE state fold_eight(const kernel *f, folder *w)
{
    const state a = fold_four(f, w);
    return halve(f, a, fold_four(f, w), 2);
}

/* Does three halvings or four. */
INLINE state fold_eights(const kernel *f, folder *w, int halvings)
{
    const bool sixteen = lanes_of(f) >= 16 && halvings == 4;
    state before = identity(f);
    state s = before;
    NOT_UNROLLED
    for (int i = 0; i <= sixteen; i++) {
        before = s;
        s = fold_eight(f, w);
    }
    return sixteen ? halve(f, before, s, 3) : s;
}

INLINE void fold_vectors(const kernel *f, const tr_fold *fold, const tr_source *source, int64_t vectors, tr_states to)
{
    const int halvings = fold->halvings;
    const int bytes = f->accumulator->lane_bytes;
    const ptrdiff_t stored = tr_blocks_per_vector(fold) * fold->folded_size * bytes;
    const char *end = to.data + vectors * stored;
    const vec_permuter collect = vec_permuter_load(fold->collect, bytes);
    folder w = {.from = reader_of(f, source),
                .next = (ptrdiff_t)fold->blocks_per_load * fold->block_size * f->input_bytes,
                .present = vec_load(fold->present),
                .spread = vec_permuter_load(fold->spread, bytes),
                .own_shift = vec_permuter_load(fold->shifts, bytes),
                .low = picker_of_halves(f, fold, false),
                .high = picker_of_halves(f, fold, true),
                .shifts = source->shifts,
                .next_shifts = stored >> halvings};
    /* The tests of lanes_of leave out, when this is compiled, the folds that a vector has too few lanes for. */
    for (; halvings == 1 && to.data < end; to.data += stored) {
        const state s = fold_two(f, &w);
        store_state(f, to.data, to.plane_stride, stored == VEC_BYTES ? s : permuted(f, s, collect));
    }
    for (; lanes_of(f) >= 4 && halvings == 2 && to.data < end; to.data += stored)
        store_state(f, to.data, to.plane_stride, permuted(f, fold_four(f, &w), collect));
    for (; lanes_of(f) >= 8 && to.data < end; to.data += stored)
        store_state(f, to.data, to.plane_stride, permuted(f, fold_eights(f, &w, halvings), collect));
}

typedef void fold_vectors_fn(const tr_fold *fold, const tr_source *from, int64_t vectors, tr_states to);

/* The last blocks, whose loads would pass the end of the source, are folded from a copy that is padded with zeros. */
static __attribute__((noinline, unused)) void fold_blocks(kernel_sizes k, fold_vectors_fn *run, const tr_fold *fold,
                                                          const tr_source *source, int64_t blocks, tr_states to)
{
    const int64_t per_vector = tr_blocks_per_vector(fold);
    const ptrdiff_t block_bytes = (ptrdiff_t)fold->block_size * k.input_bytes;
    const ptrdiff_t reach = (per_vector - fold->blocks_per_load) * block_bytes + k.load_bytes;
    const ptrdiff_t stored = per_vector * fold->folded_size * k.lane_bytes;

    int64_t vectors = tr_ceil_div(blocks, per_vector);
    while (vectors > 0 && (vectors - 1) * per_vector * block_bytes + reach > source->end - source->data)
        vectors--;
    run(fold, source, vectors, to);

    for (; vectors * per_vector < blocks; vectors++) {
        _Alignas(VEC_BYTES) char padded[TR_MAX_PLANES][VEC_BYTES << TR_MAX_HALVINGS];
        const size_t bytes = (size_t)(tr_min(per_vector, blocks - vectors * per_vector) * block_bytes);
        for (int plane = 0; plane < k.input_planes; plane++) {
            memcpy(padded[plane], source->data + plane * source->plane_stride + vectors * per_vector * block_bytes,
                   bytes);
            memset(padded[plane] + bytes, 0, (size_t)reach - bytes);
        }
        tr_source copy = {.data = padded[0],
                          .plane_stride = sizeof padded[0],
                          .key = source->key,
                          .shifts = source->shifts ? source->shifts + vectors * stored : NULL};
        if (k.masked) {
            /* A masked kernel reads one plane, so the second is free for the mask. */
            const char *first = source->data + vectors * per_vector * block_bytes;
            memset(padded[1], 0, (size_t)reach);
            memcpy(padded[1], mask_of(first, source->mask_base, k.input_bytes), bytes / (size_t)k.input_bytes);
            copy.mask_base = tr_mask_base(padded[0], (uintptr_t)padded[1], k.input_bytes);
        }
        run(fold, &copy, 1, (tr_states){to.data + vectors * stored, to.plane_stride});
    }
}

#endif
