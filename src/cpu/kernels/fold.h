/* Small blocks: short rows, and few rows of few columns. 2^steps loads become one full vector of results. */
#ifndef TR_CPU_KERNELS_FOLD_H
#define TR_CPU_KERNELS_FOLD_H

#include "core/arithmetic.h"
#include "cpu/kernels/state.h"

typedef struct halving {
    vec_picker low, high;
} halving;

INLINE state pick(const family *f, state a, state b, vec_picker picker)
{
    const int bytes = f->algebra->lane_bytes;
    state s = plain(vec_pick(a.plane[0], b.plane[0], picker, bytes));
    if (f->algebra->planes > 1)
        s.plane[1] = vec_pick(a.plane[1], b.plane[1], picker, bytes);
    if (f->algebra->planes > 2)
        s.plane[2] = vec_pick(a.plane[2], b.plane[2], picker, bytes);
    if (f->algebra->planes > 3)
        s.plane[3] = vec_pick(a.plane[3], b.plane[3], picker, bytes);
    if (f->algebra->planes > 4)
        s.plane[4] = vec_pick(a.plane[4], b.plane[4], picker, bytes);
    return s;
}

INLINE halving load_halving(const family *f, const tr_fold *fold, int step)
{
    const int bytes = f->algebra->lane_bytes;
    return (halving){vec_picker_load(fold->low[step], bytes), vec_picker_load(fold->high[step], bytes)};
}

typedef struct folder {
    reader from;
    ptrdiff_t next; /* from one load to the next */
    vec present;
    halving first, second, third, fourth;
    const char *centres;
    ptrdiff_t next_centres;
    vec_picker own_centre;
} folder;

/* Each row of `a` and `b` stands for `rows` of the input. */
INLINE state halve(const family *f, state a, state b, const halving *by, int rows)
{
    return merge(f, pick(f, a, b, by->low), numbered(f, pick(f, a, b, by->high), rows));
}

INLINE state load_blocks(const family *f, folder *w, ptrdiff_t offset)
{
    if (f->centred && w->centres) {
        const vec centres = vec_load(w->centres);
        w->from.key.centre = vec_pick(centres, centres, w->own_centre, f->algebra->lane_bytes);
        w->centres += w->next_centres;
    }
    return load_input(f, &w->from, offset);
}

INLINE state fold_two(const family *f, folder *w)
{
    const state a = load_blocks(f, w, 0);
    const state b = load_blocks(f, w, w->next);
    __builtin_prefetch(w->from.at + w->from.ahead);
    if (load_bytes(f) > TR_CACHE_LINE_BYTES / 2)
        __builtin_prefetch(w->from.at + w->next + w->from.ahead);
    w->from.at += 2 * w->next;
    if (f->algebra->traits & TR_POSITIONS) {
        const vec even = vec_pick(a.plane[0], b.plane[0], w->first.low, f->algebra->lane_bytes);
        const vec odd = vec_pick(a.plane[0], b.plane[0], w->first.high, f->algebra->lane_bytes);
        return merge(f, plain(even), numbered(f, plain(odd), 1));
    }
    return merge(f, pick(f, a, b, w->first.low), only(f, w->present, pick(f, a, b, w->first.high)));
}

INLINE state fold_four(const family *f, folder *w)
{
    const state a = fold_two(f, w);
    return halve(f, a, fold_two(f, w), &w->second, 2);
}

INLINE state fold_eight(const family *f, folder *w)
{
    const state a = fold_four(f, w);
    return halve(f, a, fold_four(f, w), &w->third, 4);
}

INLINE state fold_sixteen(const family *f, folder *w)
{
    const state a = fold_eight(f, w);
    return halve(f, a, fold_eight(f, w), &w->fourth, 8);
}

INLINE void fold_batches(const family *f, const tr_fold *fold, const tr_source *source, int64_t batches, tr_states to)
{
    const int steps = fold->steps;
    const ptrdiff_t stored = tr_fold_batch(fold) * fold->folded_size * f->algebra->lane_bytes;
    const char *end = to.data + batches * stored;
    folder w = {.from = reader_of(f, source),
                .next = (ptrdiff_t)fold->blocks_per_load * fold->block_size * f->input_bytes,
                .present = vec_load(fold->present),
                .first = load_halving(f, fold, 0),
                .second = load_halving(f, fold, 1),
                .third = load_halving(f, fold, 2),
                .fourth = load_halving(f, fold, 3),
                .centres = source->centres,
                .next_centres = stored >> steps,
                .own_centre = vec_picker_load(fold->centres, f->algebra->lane_bytes)};
    /* A vector has too few lanes for the longer folds of wide states. */
    for (; steps == 1 && to.data < end; to.data += stored)
        store_state(f, to.data, to.plane_stride, fold_two(f, &w));
    for (; steps == 2 && to.data < end; to.data += stored)
        store_state(f, to.data, to.plane_stride, fold_four(f, &w));
    for (; lanes_of(f) >= 8 && steps == 3 && to.data < end; to.data += stored)
        store_state(f, to.data, to.plane_stride, fold_eight(f, &w));
    for (; lanes_of(f) >= 16 && to.data < end; to.data += stored)
        store_state(f, to.data, to.plane_stride, fold_sixteen(f, &w));
}

typedef void fold_batches_fn(const tr_fold *fold, const tr_source *from, int64_t batches, tr_states to);

/* Batches that would read past the end are folded from a copy padded with zeros. */
static __attribute__((noinline, unused)) void fold_blocks(const family *f, fold_batches_fn *run, const tr_fold *fold,
                                                          const tr_source *source, int64_t blocks, tr_states to)
{
    const int64_t batch = tr_fold_batch(fold);
    const ptrdiff_t block_bytes = (ptrdiff_t)fold->block_size * f->input_bytes;
    const ptrdiff_t reach = (batch - fold->blocks_per_load) * block_bytes + load_bytes(f);
    const ptrdiff_t stored = batch * fold->folded_size * f->algebra->lane_bytes;

    int64_t batches = tr_ceil_div(blocks, batch);
    while (batches > 0 && (batches - 1) * batch * block_bytes + reach > source->end - source->data)
        batches--;
    run(fold, source, batches, to);

    for (; batches * batch < blocks; batches++) {
        _Alignas(VEC_BYTES) char padded[TR_MAX_PLANES][VEC_BYTES << TR_MAX_FOLD_STEPS];
        const size_t bytes = (size_t)(tr_min(batch, blocks - batches * batch) * block_bytes);
        for (int plane = 0; plane < (reads_states(f) ? f->algebra->planes : f->input_planes); plane++) {
            memcpy(padded[plane], source->data + plane * source->plane_stride + batches * batch * block_bytes, bytes);
            memset(padded[plane] + bytes, 0, (size_t)reach - bytes);
        }
        const tr_source copy = {
            padded[0], sizeof padded[0], NULL, source->key, source->centres ? source->centres + batches * stored : NULL,
            0};
        run(fold, &copy, 1, (tr_states){to.data + batches * stored, to.plane_stride});
    }
}

#endif
