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
    return s;
}

INLINE halving load_halving(const family *f, const tr_fold *fold, int step)
{
    const int bytes = f->algebra->lane_bytes;
    return (halving){vec_picker_load(fold->low[step], bytes), vec_picker_load(fold->high[step], bytes)};
}

INLINE state halve(const family *f, state a, state b, halving by)
{
    return merge(f, pick(f, a, b, by.low), pick(f, a, b, by.high));
}

INLINE state halve_loads(const family *f, const char *p, ptrdiff_t next, ptrdiff_t plane_stride, halving by,
                         vec present)
{
    const state a = load_input(f, p, plane_stride);
    const state b = load_input(f, p + next, plane_stride);
    return merge(f, pick(f, a, b, by.low), only(f, present, pick(f, a, b, by.high)));
}

INLINE void fold_batches(const family *f, int steps, const tr_fold *fold, tr_source from, int64_t batches, tr_states to)
{
    const ptrdiff_t next = (ptrdiff_t)fold->blocks_per_load * fold->block_size * f->input_bytes;
    const ptrdiff_t stored = ((ptrdiff_t)fold->blocks_per_load << steps) * fold->folded_size * f->algebra->lane_bytes;
    const vec present = vec_load(fold->present);
    const halving by[TR_MAX_FOLD_STEPS] = {load_halving(f, fold, 0), load_halving(f, fold, 1), load_halving(f, fold, 2),
                                           load_halving(f, fold, 3)};
    for (; batches > 0; batches--, to.data += stored) {
        state v[1 << (TR_MAX_FOLD_STEPS - 1)];
        UNROLLED
        for (int i = 0; i < 1 << (steps - 1); i++, from.data += 2 * next)
            v[i] = halve_loads(f, from.data, next, from.plane_stride, by[0], present);
        UNROLLED
        for (int step = 1; step < steps; step++) {
            UNROLLED
            for (ptrdiff_t i = 0; i < 1 << (steps - 1 - step); i++)
                v[i] = halve(f, v[2 * i], v[2 * i + 1], by[step]);
        }
        store_state(f, to.data, to.plane_stride, v[0]);
    }
}

typedef void fold_batches_fn(const tr_fold *fold, const tr_source *from, int64_t batches, tr_states to);

INLINE void fold_any_batches(const family *f, const tr_fold *fold, const tr_source *from, int64_t batches, tr_states to)
{
    if (fold->steps == 1)
        fold_batches(f, 1, fold, *from, batches, to);
    else if (fold->steps == 2)
        fold_batches(f, 2, fold, *from, batches, to);
    else if (fold->steps == 3)
        fold_batches(f, 3, fold, *from, batches, to);
    else
        fold_batches(f, 4, fold, *from, batches, to);
}

/* Batches that would read past the end are folded from a copy padded with zeros. */
static __attribute__((noinline)) void fold_blocks(const family *f, fold_batches_fn *run, const tr_fold *fold,
                                                  const tr_source *source, int64_t blocks, tr_states to)
{
    const int64_t batch = (int64_t)fold->blocks_per_load << fold->steps;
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
        for (int plane = 0; plane < (f->load ? 1 : f->algebra->planes); plane++) {
            memcpy(padded[plane], source->data + plane * source->plane_stride + batches * batch * block_bytes, bytes);
            memset(padded[plane] + bytes, 0, (size_t)reach - bytes);
        }
        const tr_source copy = {padded[0], sizeof padded[0], NULL};
        run(fold, &copy, 1, (tr_states){to.data + batches * stored, to.plane_stride});
    }
}

#endif
