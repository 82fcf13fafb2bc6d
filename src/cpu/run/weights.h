/* The weights of one call, as its workers see them. */
#ifndef TR_CPU_RUN_WEIGHTS_H
#define TR_CPU_RUN_WEIGHTS_H

#include "cpu/run/worker.h"
#include "runtime/fp_state.h"

/* These lie in shared memory. */
typedef struct tr_weight_notes {
    const char *weights; /* The tensor that the plan's layout of the weights describes. */
    double total;
    atomic_bool underflowed, weightless; /* As in tr_weight_args. */
} tr_weight_notes;
_Static_assert(sizeof(tr_weight_notes) <= TR_CACHE_LINE_BYTES, "the plan leaves this much room");

static inline tr_weight_notes *tr_weight_notes_of(const tr_worker *worker)
{
    return (tr_weight_notes *)(worker->shared + worker->plan->weights.notes);
}

static inline bool tr_weighs(const tr_planned_pass *planned)
{
    return planned->pass.weighing.rescue_map != TR_NO_MAP;
}

/* Multiplications go between these two. Underflow in a few products is common, and harms only a sum that is itself
 * tiny. So it does not call for a rescue, as overflow does, but is noted for the maps that finalize the sums. */
static inline void tr_begin_products(void)
{
    tr_fp_test_and_clear(TR_FP_UNDERFLOW);
}

static inline void tr_end_products(const tr_worker *worker)
{
    atomic_bool *underflowed = &tr_weight_notes_of(worker)->underflowed;
    if (tr_fp_take_flags(TR_FP_UNDERFLOW) && !atomic_load_explicit(underflowed, memory_order_relaxed))
        atomic_store_explicit(underflowed, true, memory_order_relaxed);
}

#endif
