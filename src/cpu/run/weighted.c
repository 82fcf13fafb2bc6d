#include "cpu/run/weighted.h"

#include "cpu/run/produce.h"
#include "cpu/run/weights.h"

static void prepare_weights(const tr_worker *worker)
{
    const tr_plan *plan = worker->plan;
    const tr_pass *pass = &plan->passes->pass;
    const tr_chain *casts = &pass->weighing.casts;
    tr_staging *room = tr_staging_of(worker);
    for (int64_t done = 0; done < plan->weights.prepared_count; done += TR_MAP_LENGTH) {
        const int64_t count = tr_min(plan->weights.prepared_count - done, TR_MAP_LENGTH);
        char *target = worker->shared + plan->weights.prepared + done * plan->weights.layout.element_bytes;
        tr_layout_gather(&plan->weights.source, plan->isa, worker->input, done, count,
                         casts->length ? room->elements : target);
        tr_chain_run(casts, plan->isa, target, room->elements, count, &pass->args, room->chain);
    }
}

/* A total that overflows makes the maps ask for the rescue, which adds the weights itself. */
static double add_weights(tr_worker *worker)
{
    const tr_states states = tr_states_of(worker);
    tr_produce(worker, worker->planned->level_count - 1, 0, 1, states);
    return worker->planned->pass.staged == TR_FLOAT32 ? *(const float *)states.data : *(const double *)states.data;
}

void tr_execute_weighted(const tr_plan *plan, const tr_call *call)
{
    if (plan->results == 0)
        return;
    char *workspace = (char *)call->workspace + -(uintptr_t)call->workspace % TR_MAX_VECTOR_BYTES;
    tr_worker worker = {.plan = plan,
                        .planned = &plan->weights.total,
                        .input = call->operands[TR_WEIGHTS],
                        .shared = workspace,
                        .scratch = workspace + plan->shared_bytes};
    tr_weight_notes *notes = tr_weight_notes_of(&worker);
    const tr_fp_state callers = tr_fp_enter();
    prepare_weights(&worker);
    notes->weights = plan->weights.prepared_count > 0 ? workspace + plan->weights.prepared : worker.input;
    notes->total = plan->passes->pass.args.weights.has_total ? add_weights(&worker) : 0;
    atomic_init(&notes->underflowed, false);
    atomic_init(&notes->weightless, false);
    tr_cpu_execute(plan, call);
    tr_fp_leave(callers);
    if (call->fewest && atomic_load_explicit(&notes->weightless, memory_order_relaxed))
        *call->fewest = 0;
}
