#include "cpu/run/finalize.h"

#include <string.h>

#include "core/types.h"
#include "cpu/ops/casts.h"
#include "cpu/run/crossing.h"
#include "cpu/run/produce.h"
#include "cpu/run/weights.h"

void tr_include_initial(const tr_pass *pass, int tier, const tr_isa *isa, tr_states states, int64_t count)
{
    tr_kernel kernel = pass->initial_kernel;
    for (int i = 0; i < tier; i++)
        kernel = tr_rescue_kernel(kernel);
    assert(kernel);
    const tr_key *key = tr_kernels[kernel].traits & TR_KEYED ? &pass->args.key : &pass->state_key;
    isa->kernels[kernel]->include(&(tr_source){.data = pass->initial, .key = key}, states, count);
}

void tr_reduce_batch(tr_worker *worker, tr_range batch)
{
    const tr_planned_pass *planned = worker->planned;
    const tr_pass *pass = &planned->pass;
    const tr_states states = tr_states_of(worker);

    tr_produce(worker, planned->level_count - 1, batch.first, batch.count, states);
    if (worker->decided && atomic_load_explicit(worker->decided, memory_order_relaxed)) {
        const uint64_t final = tr_has_trait(planned, TR_KEYED) ? pass->args.key.limit + 1 : 0;
        memcpy(states.data, &final, sizeof final);
    }
    if (pass->initial_kernel)
        tr_include_initial(pass, worker->tier, worker->plan->isa, states, batch.count);
}

/* Returns where an outlet's values for a batch lie side by side, or NULL if they must be scattered over `output`. */
static char *dense_target(const tr_worker *worker, const tr_outlet *outlet, int64_t first, char *output)
{
    const tr_layout *layout = &worker->plan->output;
    const int64_t size = (int64_t)tr_dtypes[outlet->dtype].size;
    switch (outlet->destination) {
    case TR_TO_COUNTS:
        return (char *)(worker->counts + (first - worker->first_known));
    case TR_TO_SHIFTS:
        return worker->shifts + (first - worker->first_known) * size;
    case TR_TO_SUMMARY:
        return tr_summary_of(worker).data + outlet->plane * tr_summary_of(worker).plane_stride;
    case TR_TO_OUTPUT:
    case TR_TO_SECOND_OUTPUT:
        break;
    }
    if (worker->plan->crossed_output.rows > 0)
        return tr_pending_result(worker, first);
    return layout->dense ? output + layout->origin + first * size : NULL;
}

/* Returns false if a map found the states inaccurate. */
static bool run_outlet(const tr_worker *worker, const tr_outlet *outlet, tr_range batch, char *output)
{
    const tr_plan *plan = worker->plan;
    const tr_pass *pass = &worker->planned->pass;
    const tr_chain *chain = &outlet->chains[worker->tier];
    const tr_states states = tr_states_of(worker);
    const int64_t size = (int64_t)tr_dtypes[outlet->dtype].size;
    const int64_t state_bytes = tr_state_bytes(tr_last_level(worker->planned));
    tr_staging *room = tr_staging_of(worker);

    bool inaccurate = false;
    tr_map_args args = pass->args;
    args.inaccurate = &inaccurate;
    args.plane_stride = args.target_plane_stride = states.plane_stride;
    bool weightless = false;
    if (plan->weighted) {
        const tr_weight_notes *notes = tr_weight_notes_of(worker);
        args.weights.total = notes->total;
        args.weights.rescued = worker->tier > 0;
        args.weights.underflowed = atomic_load_explicit(&notes->underflowed, memory_order_relaxed);
        args.weights.weightless = &weightless;
    }
    if (outlet->destination == TR_TO_SECOND_OUTPUT)
        output += plan->pair_stride;
    char *dense = dense_target(worker, outlet, batch.first, output);

    const bool needs_no_room = chain->length == 0 || (chain->length == 1 && dense && !pass->counts_vary);
    const int64_t at_once = needs_no_room ? batch.count : TR_MAP_LENGTH;
    for (int64_t done = 0; done < batch.count; done += at_once) {
        const int64_t first = batch.first + done;
        const int64_t count = tr_min(batch.count - done, at_once);
        const char *source = states.data + done * state_bytes;
        char *target = dense ? dense + done * size : room->elements;
        args.counts = tr_counts_of(worker, first);
        tr_set_divisors(&args, outlet, plan->isa, count, room);
        args.shifts = pass->shifted ? worker->shifts + (first - worker->first_known) * state_bytes : NULL;
        tr_chain_run(chain, plan->isa, target, source, count, &args, room->chain);
        if (!dense)
            tr_layout_scatter(&plan->output, plan->isa, output, first, count, chain->length ? target : source);
        else if (chain->length == 0)
            memcpy(target, source, (size_t)(count * size));
    }
    if (weightless)
        atomic_store_explicit(&tr_weight_notes_of(worker)->weightless, true, memory_order_relaxed);
    return !inaccurate;
}

bool tr_finalize_batch(const tr_worker *worker, tr_range batch, char *output)
{
    const tr_pass *pass = &worker->planned->pass;
    bool accurate = true;
    for (int i = 0; i < pass->outlet_count; i++)
        accurate &= run_outlet(worker, &pass->outlets[i], batch, output);
    return accurate;
}

bool tr_move_shifts(const tr_worker *worker, tr_range batch)
{
    const tr_pass *pass = &worker->planned->pass;
    const tr_kernel_facts *facts = &tr_kernels[worker->planned->first_kernel[worker->tier]];
    const tr_map map = pass->reshifter ? pass->reshifter(facts->accumulator) : TR_NO_MAP;
    if (!map)
        return false;
    const tr_states states = tr_states_of(worker);
    tr_map_args args = pass->args;
    args.plane_stride = states.plane_stride;
    args.counts = tr_counts_of(worker, batch.first);
    char *shifts = worker->shifts + (batch.first - worker->first_known) * facts->lane_bytes;
    worker->plan->isa->maps[map](shifts, states.data, batch.count, &args);
    return true;
}

void tr_load_shifts(const tr_worker *worker, tr_range results, const char *given)
{
    const tr_plan *plan = worker->plan;
    const tr_dtype work = tr_working_dtype(plan->result_dtype);
    const int64_t size = (int64_t)tr_dtypes[work].size;
    tr_staging *room = tr_staging_of(worker);
    tr_chain widen = {0};
    tr_chain_add_cast(&widen, plan->result_dtype, work);
    for (int64_t done = 0; done < results.count; done += TR_MAP_LENGTH) {
        const int64_t count = tr_min(results.count - done, TR_MAP_LENGTH);
        char *target = worker->shifts + (results.first + done - worker->first_known) * size;
        tr_layout_gather(&plan->output, plan->isa, given, results.first + done, count,
                         widen.length ? room->elements : target);
        tr_chain_run(&widen, plan->isa, target, room->elements, count, &tr_last_pass(plan)->pass.args, room->chain);
    }
}
