/* The steps that reduce a tile in shared memory, for any algebra. An algebra has
 *
 *   state               a partial result
 *   ordered             whether the order of combining changes the bits
 *   of(recipe, number)  an element as a state, or as a narrower type that converts to one
 *   neutral<T>()        what changes no bit when combined
 *   combine(a, b)
 *   settle(s)           to be called on a combination of up to 4 elements, or of up to 64 settled states
 *   initial(recipe)     the initial value as a state
 *   finish(recipe, s)   the bits of the result
 *   lean, needs_more(s) another algebra to try first, or void, and whether a total of that one cannot be trusted */
#ifndef TR_CUDA_KERNELS_STEPS_CUH
#define TR_CUDA_KERNELS_STEPS_CUH

#include "cuda/kernels/copy.cuh"

template <bool is_ordered> struct algebra_defaults {
    static constexpr bool ordered = is_ordered;
    using lean = void;

    template <class T> static DEVICE T settle(T s) { return s; }
    template <class T> static DEVICE bool needs_more(T) { return false; }
};

/* In place of an element type, for a step that reads states. */
struct states;

template <class A, class Element> DEVICE auto read(const tr_cuda_pass &pass, uint32_t address)
{
    if constexpr (std::is_same_v<Element, states>)
        return load_shared<typename A::state>(address);
    else
        return A::of(pass.recipe, Element::number(load_shared<typename Element::stored>(address)));
}

/* One value for each of the items that a thread works on together. */
template <class T, int items> struct batch {
    T of[items];
};

/* The tree of `count` leaves from `first`, for items whose values start at `addresses` and end `room` bytes on. The
 * first leaf exists, and only a tree that is not `full` tests whether the others do. */
template <class A, class Element, bool full, int count = TR_CUDA_LEAVES, int first = 0, int items>
DEVICE auto tree(const tr_cuda_pass &pass, const tr_cuda_step &step, batch<uint32_t, items> addresses, int room)
{
    batch<decltype(read<A, Element>(pass, 0)), items> totals;
    if constexpr (count == 1) {
        UNROLLED
        for (int i = 0; i < items; i++)
            totals.of[i] = read<A, Element>(pass, addresses.of[i] + (first == 0 ? 0 : step.leaves[first]));
    } else {
        totals = tree<A, Element, full, count / 2, first>(pass, step, addresses, room);
        if (full || step.leaves[first + count / 2] < room) {
            const auto right = tree<A, Element, full, count / 2, first + count / 2>(pass, step, addresses, room);
            UNROLLED
            for (int i = 0; i < items; i++)
                totals.of[i] = A::combine(totals.of[i], right.of[i]);
        }
        if constexpr (count == 4) {
            UNROLLED
            for (int i = 0; i < items; i++)
                totals.of[i] = A::settle(totals.of[i]);
        }
    }
    return totals;
}

/* The values of an item start at `address`, and those `room` bytes or more further on do not exist. */
struct item_values {
    uint32_t address;
    int room;
};

/* The values of an item, from `address` up to `end`, as `levels` levels of rounds. */
template <class A, class Element, int levels>
DEVICE auto reduce_rounds(const tr_cuda_pass &pass, const tr_cuda_step &step, int address, int end)
{
    if constexpr (levels == 0) {
        const batch<uint32_t, 1> addresses = {{uint32_t(address)}};
        if (!std::is_same_v<Element, states> && address < end - step.reach)
            return tree<A, Element, true>(pass, step, addresses, 0).of[0];
        return tree<A, Element, false>(pass, step, addresses, end - address).of[0];
    } else {
        const int hop = step.round_hops[levels - 1];
        const int stop = A::ordered ? least(end, address + 2 * hop) : end;
        auto total = A::template neutral<decltype(read<A, Element>(pass, 0))>();
        ROLLED
        for (; address < stop; address += hop)
            total = A::combine(total, reduce_rounds<A, Element, levels - 1>(pass, step, address, end));
        return total;
    }
}

template <class A, class Element>
DEVICE typename A::state reduce_item(const tr_cuda_pass &pass, const tr_cuda_step &step, item_values values)
{
    constexpr int levels = A::ordered ? TR_CUDA_ROUND_LEVELS : 1;
    const auto address = int(values.address);
    return A::settle(typename A::state(reduce_rounds<A, Element, levels>(pass, step, address, address + values.room)));
}

struct item_place {
    uint32_t slab;
    item_values values;
};

template <bool has_lanes> DEVICE item_place find_item(const tr_cuda_step &step, uint32_t item, const tile &source)
{
    const auto [row, column] = divide(item, step.columns);
    const auto [slab, lane] = has_lanes ? divide(row, step.lanes) : division{row, 0};
    const uint32_t head = source.address + slab * step.slab_pitch + lane * step.cell_pitch + column * step.column_pitch;
    const int offset = int(lane * step.lane_pitch + lane / TR_CUDA_LANES * step.skip);
    return {slab, {head + offset, (step.rows ? step.rows : source.rows) * step.row_pitch - offset}};
}

template <class A, class Element> DEVICE void run_step(const tr_cuda_pass &pass, const tr_cuda_step &step, tile source)
{
    const uint32_t target = shared_address(step.target);
    ROLLED
    for (uint32_t item = thread_index(); item < step.items; item += TR_CUDA_THREADS) {
        const item_place place = find_item<true>(step, item, source);
        store_shared(target + (item + place.slab * step.padding) * pass.recipe.state_bytes,
                     reduce_item<A, Element>(pass, step, place.values));
    }
}

/* Calls `use` with an unsigned integer of a result's size. */
template <class Use> DEVICE void with_result_size(const tr_cuda_recipe &recipe, Use use)
{
    if (recipe.result_bytes == 4)
        use(uint32_t{});
    else if (recipe.result_bytes == 8)
        use(uint64_t{});
    else if (recipe.result_bytes == 2)
        use(uint16_t{});
    else
        use(uint8_t{});
}

/* Turns totals into the bits of results, and notes whether any needs more than this algebra. */
template <class A> struct finisher {
    const tr_cuda_recipe &recipe;
    typename A::state initial;
    bool needs_more;

    DEVICE uint64_t operator()(typename A::state total)
    {
        total = A::combine(initial, total);
        needs_more |= A::needs_more(total);
        return A::finish(recipe, total);
    }
};

/* Where a result has only a few values, finding and storing it is most of the work, so a thread takes several at once.
 */
template <class A, class Element>
DEVICE void write_short_results(const tr_cuda_pass &pass, tile source, char *results, uint32_t count,
                                finisher<A> &finish)
{
    constexpr int items = sizeof(typename A::state) < 16 ? TR_CUDA_ITEM_BATCH : TR_CUDA_ITEM_BATCH / 2;
    const tr_cuda_step &step = pass.final_step;
    ROLLED
    for (uint32_t item = thread_index(); item < count; item += items * TR_CUDA_THREADS) {
        batch<uint32_t, items> addresses;
        UNROLLED
        for (int i = 0; i < items; i++)
            addresses.of[i] =
                find_item<false>(step, least(item + i * TR_CUDA_THREADS, count - 1), source).values.address;
        const auto totals =
            tree<A, Element, false>(pass, step, addresses, find_item<false>(step, 0, source).values.room);
        batch<uint64_t, items> bits;
        UNROLLED
        for (int i = 0; i < items; i++)
            bits.of[i] = finish(typename A::state(totals.of[i]));
        with_result_size(pass.recipe, [&](auto result) {
            char *address = results + item * sizeof result;
            UNROLLED
            for (int i = 0; i < items; i++)
                if (i * TR_CUDA_THREADS < int(count - item))
                    store_global(address + i * TR_CUDA_THREADS * sizeof result, decltype(result)(bits.of[i]));
        });
    }
}

/* A block's totals are neighbours in the target's dense view. Returns whether one of this thread's needs more. */
template <class A, class Element>
DEVICE bool run_final_step(const tr_cuda_pass &pass, const block_place &place, tile source)
{
    const tr_cuda_step &step = pass.final_step;
    if (thread_index() >= step.items)
        return false;
    const int64_t column = int64_t{place.strip} * pass.strip_results;
    const int64_t first = (place.first_slab * pass.groups.value + place.group) * pass.lanes * pass.row_results + column;
    const uint32_t count =
        place.slabs * pass.lanes * uint32_t(least<int64_t>(pass.strip_results, pass.row_results - column));
    finisher<A> finish = {pass.recipe,
                          pass.recipe.has_initial ? A::initial(pass.recipe) : A::template neutral<typename A::state>(),
                          false};
    if (pass.has_short_results) {
        write_short_results<A, Element>(pass, source, pass.target + first * pass.recipe.result_bytes, count, finish);
        return finish.needs_more;
    }
    ROLLED
    for (uint32_t item = thread_index(); item < count; item += TR_CUDA_THREADS) {
        const auto total = reduce_item<A, Element>(pass, step, find_item<true>(step, item, source).values);
        if (!pass.last) {
            store_global(pass.target + (first + item) * sizeof total, total);
            continue;
        }
        char *address = pass.target + locate(pass.target_layout, first + item).offset;
        const uint64_t bits = finish(total);
        with_result_size(pass.recipe, [&](auto result) { store_global(address, decltype(result)(bits)); });
    }
    return finish.needs_more;
}

#endif
