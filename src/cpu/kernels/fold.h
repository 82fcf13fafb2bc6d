/* The fold loop, for blocks that fit in a vector. Shuffles turn 2^halvings loads into one full vector of states. */
#ifndef TR_CPU_KERNELS_FOLD_H
#define TR_CPU_KERNELS_FOLD_H

#include "core/arithmetic.h"
#include "cpu/kernels/state.h"

typedef struct halving {
    vec_picker low, high;
} halving;

INLINE state pick(const kernel *f, state a, state b, vec_picker picker)
{
    const int bytes = f->accumulator->lane_bytes;
    state s = plain(vec_pick(a.plane[0], b.plane[0], picker, bytes));
    if (f->accumulator->planes > 1)
        s.plane[1] = vec_pick(a.plane[1], b.plane[1], picker, bytes);
    if (f->accumulator->planes > 2)
        s.plane[2] = vec_pick(a.plane[2], b.plane[2], picker, bytes);
    if (f->accumulator->planes > 3)
        s.plane[3] = vec_pick(a.plane[3], b.plane[3], picker, bytes);
    if (f->accumulator->planes > 4)
        s.plane[4] = vec_pick(a.plane[4], b.plane[4], picker, bytes);
    return s;
}

INLINE halving load_halving(const kernel *f, const tr_fold *fold, int round)
{
    const int bytes = f->accumulator->lane_bytes;
    return (halving){vec_picker_load(fold->low[round], bytes), vec_picker_load(fold->high[round], bytes)};
}

typedef struct folder {
    reader from;
    ptrdiff_t next; /* The bytes from one load to the next. */
    vec present;
    halving first, second, third, fourth;
    const char *shifts;
    ptrdiff_t next_shifts;
    vec_picker own_shift;
} folder;

/* Merges two vectors of blocks into one with half the rows. Each of their rows already stands for `rows` of the input.
 */
INLINE state halve(const kernel *f, state a, state b, const halving *by, int rows)
{
    return merge(f, pick(f, a, b, by->low), numbered(f, pick(f, a, b, by->high), rows));
}

INLINE state load_blocks(const kernel *f, folder *w, ptrdiff_t offset)
{
    if (f->traits & TR_SHIFTED && w->shifts) {
        const vec shifts = vec_load(w->shifts);
        w->from.key.shift = vec_pick(shifts, shifts, w->own_shift, f->accumulator->lane_bytes);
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
    if (f->accumulator->traits & TR_POSITIONS) {
        const vec even = vec_pick(a.plane[0], b.plane[0], w->first.low, f->accumulator->lane_bytes);
        const vec odd = vec_pick(a.plane[0], b.plane[0], w->first.high, f->accumulator->lane_bytes);
        return merge(f, plain(even), numbered(f, plain(odd), 1));
    }
    return merge(f, pick(f, a, b, w->first.low), only(f, w->present, pick(f, a, b, w->first.high)));
}

INLINE state fold_four(const kernel *f, folder *w)
{
    const state a = fold_two(f, w);
    return halve(f, a, fold_two(f, w), &w->second, 2);
}

INLINE state fold_eight(const kernel *f, folder *w)
{
    const state a = fold_four(f, w);
    return halve(f, a, fold_four(f, w), &w->third, 4);
}

INLINE state fold_sixteen(const kernel *f, folder *w)
{
    const state a = fold_eight(f, w);
    return halve(f, a, fold_eight(f, w), &w->fourth, 8);
}

INLINE void fold_vectors(const kernel *f, const tr_fold *fold, const tr_source *source, int64_t vectors, tr_states to)
{
    const int halvings = fold->halvings;
    const ptrdiff_t stored = tr_blocks_per_vector(fold) * fold->folded_size * f->accumulator->lane_bytes;
    const char *end = to.data + vectors * stored;
    folder w = {.from = reader_of(f, source),
                .next = (ptrdiff_t)fold->blocks_per_load * fold->block_size * f->input_bytes,
                .present = vec_load(fold->present),
                .first = load_halving(f, fold, 0),
                .second = load_halving(f, fold, 1),
                .third = load_halving(f, fold, 2),
                .fourth = load_halving(f, fold, 3),
                .shifts = source->shifts,
                .next_shifts = stored >> halvings,
                .own_shift = vec_picker_load(fold->shifts, f->accumulator->lane_bytes)};
    /* The tests of lanes_of leave out, when this is compiled, the folds that a vector has too few lanes for. */
    for (; halvings == 1 && to.data < end; to.data += stored)
        store_state(f, to.data, to.plane_stride, fold_two(f, &w));
    for (; halvings == 2 && to.data < end; to.data += stored)
        store_state(f, to.data, to.plane_stride, fold_four(f, &w));
    for (; lanes_of(f) >= 8 && halvings == 3 && to.data < end; to.data += stored)
        store_state(f, to.data, to.plane_stride, fold_eight(f, &w));
    for (; lanes_of(f) >= 16 && to.data < end; to.data += stored)
        store_state(f, to.data, to.plane_stride, fold_sixteen(f, &w));
}

typedef void fold_vectors_fn(const tr_fold *fold, const tr_source *from, int64_t vectors, tr_states to);

/* The last blocks, whose loads would pass the end of the source, are folded from a copy that is padded with zeros. */
static __attribute__((noinline, unused)) void fold_blocks(const kernel *f, fold_vectors_fn *run, const tr_fold *fold,
                                                          const tr_source *source, int64_t blocks, tr_states to)
{
    const int64_t per_vector = tr_blocks_per_vector(fold);
    const ptrdiff_t block_bytes = (ptrdiff_t)fold->block_size * f->input_bytes;
    const ptrdiff_t reach = (per_vector - fold->blocks_per_load) * block_bytes + load_bytes(f);
    const ptrdiff_t stored = per_vector * fold->folded_size * f->accumulator->lane_bytes;

    int64_t vectors = tr_ceil_div(blocks, per_vector);
    while (vectors > 0 && (vectors - 1) * per_vector * block_bytes + reach > source->end - source->data)
        vectors--;
    run(fold, source, vectors, to);

    for (; vectors * per_vector < blocks; vectors++) {
        _Alignas(VEC_BYTES) char padded[TR_MAX_PLANES][VEC_BYTES << TR_MAX_HALVINGS];
        const size_t bytes = (size_t)(tr_min(per_vector, blocks - vectors * per_vector) * block_bytes);
        for (int plane = 0; plane < (reads_states(f) ? f->accumulator->planes : f->input_planes); plane++) {
            memcpy(padded[plane], source->data + plane * source->plane_stride + vectors * per_vector * block_bytes,
                   bytes);
            memset(padded[plane] + bytes, 0, (size_t)reach - bytes);
        }
        tr_source copy = {.data = padded[0],
                          .plane_stride = sizeof padded[0],
                          .key = source->key,
                          .shifts = source->shifts ? source->shifts + vectors * stored : NULL};
        if (f->traits & TR_MASKED) {
            /* A masked kernel reads one plane, so the second is free for the mask. */
            const char *first = source->data + vectors * per_vector * block_bytes;
            memset(padded[1], 0, (size_t)reach);
            memcpy(padded[1], mask_of(first, source->mask_base, f->input_bytes), bytes / (size_t)f->input_bytes);
            copy.mask_base = tr_mask_base(padded[0], (uintptr_t)padded[1], f->input_bytes);
        }
        run(fold, &copy, 1, (tr_states){to.data + vectors * stored, to.plane_stride});
    }
}

#endif
