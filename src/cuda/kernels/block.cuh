/* The one kernel, which each file of operators compiles for its algebras. cuda/pass.h explains what it does. */
#ifndef TR_CUDA_KERNELS_BLOCK_CUH
#define TR_CUDA_KERNELS_BLOCK_CUH

#include "cuda/kernels/kernels.h"
#include "cuda/kernels/steps.cuh"

template <class A, class Element> DEVICE void run_steps(const tr_cuda_pass &pass, tile t)
{
    if (pass.step_count > 0)
        run_step<A, Element>(pass, pass.steps[0], t);
    ROLLED
    for (int i = 1; i < pass.step_count; i++) {
        barrier();
        t.address = shared_address(pass.steps[i].source);
        run_step<A, states>(pass, pass.steps[i], t);
    }
}

template <class A, class Element> DEVICE bool write_totals(const tr_cuda_pass &pass, const block_place &place, tile t)
{
    if (!std::is_same_v<Element, states>) {
        if (pass.step_count == 0)
            return run_final_step<A, Element>(pass, place, t);
    }
    if (pass.step_count > 0) {
        barrier();
        t.address = shared_address(pass.final_step.source);
    }
    return run_final_step<A, states>(pass, place, t);
}

/* Adds a tile's states to the cache tree of core/cache_tree.h, or after the last tile replaces them by the total. Where
 * order is free, the tree is one running total. A thread meets only states that it wrote, so this needs no barrier. */
template <class A> DEVICE void join_tile(const tr_cuda_pass &pass, uint32_t number, bool last)
{
    using state = typename A::state;
    const tr_cuda_step &step = pass.steps[pass.step_count - 1];
    const uint32_t row_bytes = step.items * sizeof(state);
    const uint32_t rows_to_add = !A::ordered ? number > 0 : last ? number : number & ~(number + 1);
    ROLLED
    for (uint32_t at = thread_index() * sizeof(state); at < row_bytes; at += TR_CUDA_THREADS * sizeof(state)) {
        const uint32_t own = shared_address(step.target + at);
        auto total = load_shared<state>(own);
        uint32_t row = shared_address(pass.cache_tree + at);
        ROLLED
        for (uint32_t rows = rows_to_add; rows != 0; rows /= 2, row += A::ordered ? row_bytes : 0)
            if (rows % 2)
                total = A::settle(A::combine(load_shared<state>(row), total));
        store_shared(last ? own : row, total);
    }
}

template <class A, class Element> DEVICE constexpr int value_bytes()
{
    if constexpr (std::is_same_v<Element, states>)
        return sizeof(typename A::state);
    else
        return sizeof(typename Element::stored);
}

template <class A, class Element> KERNEL(tilereduce)
{
    const block_place place(pass);
    tile t = {};
    ROLLED
    for (uint32_t number = 0; !t.last; number++) {
        if (number > 0)
            barrier();
        t = start_tile<value_bytes<A, Element>()>(pass, place, number);
        finish_copies();
        barrier();

        /* A tile with whole results stays in shared memory, so a second try costs no second read of the source. */
        if constexpr (!std::is_void_v<typename A::lean> && !std::is_same_v<Element, states>) {
            if (pass.last && pass.tiles == 1) {
                run_steps<typename A::lean, Element>(pass, t);
                if (!barrier_any(write_totals<typename A::lean, Element>(pass, place, t)))
                    return;
            }
        }
        run_steps<A, Element>(pass, t);
        if (pass.tiles > 1)
            join_tile<A>(pass, number, t.last);
    }
    write_totals<A, Element>(pass, place, t);
}

/* The planner's facts about each algebra, which DEFINE_KERNELS checks. */
#define DECLARE_FACTS(name, bytes, is_ordered)                                                                         \
    template <class A> constexpr bool fits_##name = sizeof(typename A::state) == (bytes) && A::ordered == (is_ordered);
TR_CUDA_ALGEBRAS(DECLARE_FACTS)

template <class A, class... Elements> const void *find_kernel(tr_dtype source)
{
    const void *found = source == TR_NO_DTYPE ? reinterpret_cast<const void *>(tilereduce<A, states>) : nullptr;
    ((found = source == Elements::dtype ? reinterpret_cast<const void *>(tilereduce<A, Elements>) : found), ...);
    return found;
}

/* Defines one function of kernels.h, from an algebra and the element types that it reads. */
#define DEFINE_KERNELS(name, Algebra, ...)                                                                             \
    const void *tr_cuda_kernel_##name(tr_dtype source)                                                                 \
    {                                                                                                                  \
        static_assert(fits_##name<Algebra>);                                                                           \
        return find_kernel<Algebra, __VA_ARGS__>(source);                                                              \
    }

#endif
