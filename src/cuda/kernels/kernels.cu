/* One kernel, compiled for each algebra. cuda/pass.h explains what it does. */
#include "cuda/kernels/kernels.h"

#include "cuda/kernels/transfer.cuh"

/* A tree of 2^depth values, of which those from `end` on are missing. */
template <class A, class Value, int depth, class Read>
DEVICE auto tree(const tr_cuda_step &step, uint32_t at, uint32_t end, Read read)
{
    auto total = A::template neutral<decltype(read(Value{}))>();
    if constexpr (depth == 0) {
        return at < end ? read(load_shared<Value>(at)) : total;
    } else if constexpr (sizeof(Value) << depth > 128) { /* too many bytes to have in registers at once */
        ROLLED
        for (int half = 0; half < 2; half++, at += step.hops[depth - 1])
            total = A::combine(total, tree<A, Value, depth - 1>(step, at, end, read));
        return total;
    } else {
        return A::combine(tree<A, Value, depth - 1>(step, at, end, read),
                          tree<A, Value, depth - 1>(step, at + step.hops[depth - 1], end, read));
    }
}

template <class A, class Value, class Read> DEVICE auto chain(uint32_t hop, uint32_t at, uint32_t end, Read read)
{
    const auto value = [&](uint32_t k) { return read(load_shared<Value>(at + k * hop)); };
    auto total = A::template neutral<decltype(value(0))>();
    ROLLED
    for (; at + 3 * hop < end; at += 4 * hop)
        total = A::combine(total, A::combine(A::combine(value(0), value(1)), A::combine(value(2), value(3))));
    ROLLED
    for (; at < end; at += hop)
        total = A::combine(total, value(0));
    return total;
}

template <class A, class Value, class Reduce>
DEVICE void for_each_item(const tr_cuda_step &step, uint32_t source, uint32_t tile_rows, Reduce reduce)
{
    using state = typename A::state;
    const uint32_t target = shared_address(step.target);
    const uint32_t column_bytes = (step.rows ? step.rows : tile_rows) * step.row_pitch;
    ROLLED
    for (uint32_t item = thread_index(); item < step.items; item += TR_CUDA_THREADS) {
        const auto [row, column] = divide(item, step.columns);
        const auto [slab, lane] = divide(row, step.lanes);
        const uint32_t head = source + slab * step.slab_pitch + lane * step.cell_pitch + column * sizeof(Value);
        const uint32_t first = head + lane * step.lane_pitch + lane / TR_CUDA_LANES * step.skip;
        store_shared(target + (item + slab * step.padding) * sizeof(state),
                     A::settle(state(reduce(first, head + column_bytes))));
    }
}

template <class A, class Value, int depth = A::ordered ? TR_CUDA_MAX_DEPTH : TR_CUDA_FREE_DEPTH, class Read>
DEVICE void run_step(const tr_cuda_step &step, uint32_t source, uint32_t tile_rows, Read read)
{
    const auto as_tree = [&](uint32_t at, uint32_t end) { return tree<A, Value, depth>(step, at, end, read); };
    if (step.depth == depth)
        return for_each_item<A, Value>(step, source, tile_rows, as_tree);
    if constexpr (!A::ordered)
        for_each_item<A, Value>(step, source, tile_rows, [&](uint32_t at, uint32_t end) {
            return chain<A, Value>(step.hops[0], at, end, read);
        });
    else if constexpr (depth > 1)
        run_step<A, Value, depth - 1>(step, source, tile_rows, read);
}

template <class A> DEVICE void run_step_on_states(const tr_cuda_step &step, uint32_t source, uint32_t tile_rows)
{
    run_step<A, typename A::state>(step, source, tile_rows, [](auto state) { return state; });
}

template <class A> DEVICE void run_first_step(const tr_cuda_pass &pass, tile t)
{
    if (!pass.first)
        return run_step_on_states<A>(pass.steps[0], t.start, t.rows);
    A::with_reader(pass.recipe, pass.recipe.dtype, [&](auto element, auto read) {
        run_step<A, decltype(element)>(pass.steps[0], t.start, t.rows, read);
    });
}

template <class A> DEVICE void run_steps(const tr_cuda_pass &pass, int begin, int end, uint32_t tile_rows)
{
    ROLLED
    for (int i = begin; i < end; i++) {
        barrier();
        run_step_on_states<A>(pass.steps[i], shared_address(pass.steps[i].source), tile_rows);
    }
}

/* Adds a tile's states to the cache tree of core/cache_tree.h, or after the last tile replaces them by the total. */
template <class A> DEVICE void join_tile(const tr_cuda_pass &pass, uint32_t chunk, bool last)
{
    using state = typename A::state;
    const tr_cuda_step &step = pass.steps[pass.tile_steps - 1];
    const uint32_t row_bytes = step.items * sizeof(state);
    ROLLED
    for (uint32_t at = thread_index() * sizeof(state); at < row_bytes; at += TR_CUDA_THREADS * sizeof(state)) {
        const uint32_t own = shared_address(step.target + at);
        auto total = load_shared<state>(own);
        uint32_t row = shared_address(pass.cache_tree + at);
        ROLLED
        for (uint32_t full = last ? chunk : chunk & ~(chunk + 1); full != 0; full /= 2, row += row_bytes)
            if (full % 2)
                total = A::settle(A::combine(load_shared<state>(row), total));
        store_shared(last ? own : row, total);
    }
}

/* A block's totals are a patch of the target: `rows` of `columns`, from index `first`. */
template <class A> DEVICE void write_out(const tr_cuda_pass &pass, const block_place &place)
{
    using state = typename A::state;
    const tr_cuda_recipe &recipe = pass.recipe;
    const int64_t column = int64_t{place.strip} * pass.strip_results.value;
    const int64_t first = (place.first_slab(pass) * pass.groups + place.group) * pass.lanes * pass.row_results + column;
    const uint32_t rows = place.slabs(pass) * pass.lanes;
    const auto columns = uint32_t(least<int64_t>(pass.strip_results.value, pass.row_results - column));
    const uint32_t totals = shared_address(pass.steps[pass.step_count - 1].target);
    if (!pass.last) {
        ROLLED
        for (uint32_t item = thread_index(); item < rows * pass.strip_results.value; item += TR_CUDA_THREADS) {
            const auto [row, offset] = divide(item, pass.strip_results);
            if (offset < columns)
                store_global(pass.target + (first + row * pass.row_results + offset) * sizeof(state),
                             load_shared<state>(totals + item * sizeof(state)));
        }
        return;
    }

    auto initial = A::template neutral<state>();
    if (recipe.has_initial)
        A::with_reader(recipe, recipe.result_dtype,
                       [&](auto element, auto read) { initial = state(read(decltype(element)(recipe.initial))); });
    ROLLED
    for (uint32_t item = thread_index(); item < rows * columns; item += TR_CUDA_THREADS) { /* one row, or whole rows */
        const state total = A::combine(initial, load_shared<state>(totals + item * sizeof(state)));
        store_result(pass, first + item, A::finish(recipe, total));
    }
}

/* Each tile loads while the later steps of the one before it run. In join_tile and write_out a thread reads back only
 * its own states, so those need no barrier. */
template <class A> DEVICE void reduce_block(const tr_cuda_pass &pass)
{
    const block_place place(pass);
    tile t = start_tile(pass, place, 0);
    for (uint32_t chunk = 0;; chunk++) {
        const bool last = place.is_last(pass, chunk);
        const uint32_t rows = t.rows;
        finish_copies();
        barrier();
        run_first_step<A>(pass, t);
        if (!last) {
            barrier();
            t = start_tile(pass, place, chunk + 1);
        }
        run_steps<A>(pass, 1, pass.tile_steps, rows);
        if (pass.chunks > 1)
            join_tile<A>(pass, chunk, last);
        if (last)
            break;
    }
    run_steps<A>(pass, pass.tile_steps, pass.step_count, 0);
    write_out<A>(pass, place);
}

#define DEFINE(name, bytes, is_ordered)                                                                                \
    static_assert(sizeof(name::state) == (bytes) && name::ordered == (is_ordered));                                    \
    KERNEL(tilereduce_##name, TR_CUDA_RESIDENT_BLOCKS(bytes))                                                          \
    {                                                                                                                  \
        reduce_block<name>(pass);                                                                                      \
    }
TR_CUDA_ALGEBRAS(DEFINE)

const void *tr_cuda_kernel(tr_cuda_algebra algebra)
{
#define ADDRESS(name, bytes, ordered) reinterpret_cast<const void *>(tilereduce_##name),
    static const void *const kernels[] = {TR_CUDA_ALGEBRAS(ADDRESS)};
    return kernels[algebra];
}
