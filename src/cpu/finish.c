#include "cpu/finish.h"

#include <string.h>

static void include_initial(const tr_producer *p, tr_states states, int64_t count)
{
    const tr_recipe *recipe = &p->pipeline->recipe;
    tr_family family = recipe->initial_family;
    for (int tier = 0; tier < p->tier; tier++)
        family = tr_rescue_family(family);
    const tr_key *key = tr_families[family].traits & TR_KEYED ? &recipe->args.key : &recipe->state_key;
    p->plan->isa->families[family].include(&(tr_source){.data = recipe->initial, .key = key}, states, count);
}

/* Where an outlet's results lie side by side, or NULL if they must be scattered. */
static char *dense_target(const tr_producer *p, const tr_outlet *outlet, int64_t first, char *output)
{
    const tr_layout *layout = &p->plan->output;
    const int64_t size = (int64_t)tr_dtype_size(outlet->dtype);
    if (outlet->destination == TR_TO_DIVISORS)
        return (char *)(p->divisors + (first - p->first_known));
    if (outlet->destination == TR_TO_CENTRES)
        return p->centres + (first - p->first_known) * size;
    return layout->dense ? output + layout->origin + first * size : NULL;
}

/* Returns false if a step found the states inaccurate. */
static bool drain(const tr_producer *p, const tr_outlet *outlet, tr_states states, tr_range results, char *output)
{
    const tr_plan *plan = p->plan;
    const tr_recipe *recipe = &p->pipeline->recipe;
    const tr_chain *chain = &outlet->finish[p->tier];
    const int64_t size = (int64_t)tr_dtype_size(outlet->dtype);
    const int64_t state_bytes = tr_state_bytes(tr_last_level(p->pipeline));
    tr_staging *room = tr_staging_of(p);
    tr_step_args args = recipe->args;
    if (outlet->ending == TR_END_LOW_END) {
        states = (tr_states){states.data + states.plane_stride, -states.plane_stride};
        args.key.flip = ~args.key.flip;
    }
    bool inaccurate = false;
    args.inaccurate = &inaccurate;
    if (outlet->ending == TR_END_MEAN) /* which may share its pass with a variance */
        args.divisor = args.count;
    args.plane_stride = states.plane_stride;
    output += outlet->destination == TR_TO_SECOND_OUTPUT ? plan->pair_stride : 0;
    char *dense = dense_target(p, outlet, results.first, output);

    const int64_t block =
        chain->length == 0 || (chain->length == 1 && dense && !recipe->divisors_vary) ? results.count : TR_CHAIN_BLOCK;
    for (int64_t done = 0; done < results.count; done += block) {
        const int64_t count = tr_min(results.count - done, block);
        const int64_t known = results.first + done - p->first_known;
        const char *source = states.data + done * state_bytes;
        char *target = dense ? dense + done * size : room->elements;
        args.divisors = args.counts = recipe->divisors_vary ? p->divisors + known : NULL;
        if (recipe->divisors_vary && recipe->is_variance && outlet->ending != TR_END_MEAN) {
            plan->isa->steps[TR_STEP_degrees_of_freedom](room->centres, (const char *)args.divisors, count, &args);
            args.divisors = (const double *)room->centres;
        }
        args.centres = recipe->centred ? p->centres + known * state_bytes : NULL;
        tr_chain_run(chain, plan->isa, target, source, count, &args, room->chain);
        if (!dense)
            tr_layout_scatter(&plan->output, plan->isa, output, results.first + done, count,
                              chain->length ? target : source);
        else if (chain->length == 0)
            memcpy(target, source, (size_t)(count * size));
    }
    return !inaccurate;
}

void tr_reduce_piece(tr_producer *producer, tr_range results)
{
    const tr_pipeline *pipeline = producer->pipeline;
    const tr_recipe *recipe = &pipeline->recipe;
    const tr_states states = tr_states_of(producer);

    tr_produce(producer, pipeline->level_count - 1, results.first, results.count, states);
    if (producer->decided && atomic_load_explicit(producer->decided, memory_order_relaxed)) {
        const uint64_t final = tr_has_trait(pipeline, TR_KEYED) ? recipe->args.key.limit + 1 : 0;
        memcpy(states.data, &final, sizeof final);
    }
    if (recipe->initial_family)
        include_initial(producer, states, results.count);
}

bool tr_finish_piece(const tr_producer *producer, tr_range results, char *output)
{
    const tr_recipe *recipe = &producer->pipeline->recipe;
    bool accurate = true;
    for (int i = 0; i < recipe->outlet_count; i++)
        accurate &= drain(producer, &recipe->outlets[i], tr_states_of(producer), results, output);
    return accurate;
}

bool tr_move_centres(const tr_producer *producer, tr_range results)
{
    static const tr_step steps[TR_FAMILY_END] = {[TR_FAMILY_add_pair_f32] = TR_STEP_recentre_f32,
                                                 [TR_FAMILY_add_pair_f64] = TR_STEP_recentre_f64,
                                                 [TR_FAMILY_add_scaled_moments_f32] = TR_STEP_recentre_scaled_f32,
                                                 [TR_FAMILY_add_scaled_moments_f64] = TR_STEP_recentre_scaled_f64};
    const tr_recipe *recipe = &producer->pipeline->recipe;
    const tr_family_facts *facts = &tr_families[producer->pipeline->first_family[producer->tier]];
    if (!recipe->centred || facts->planes == 1)
        return false;
    const tr_states states = tr_states_of(producer);
    const int64_t known = results.first - producer->first_known;
    tr_step_args args = recipe->args;
    args.plane_stride = states.plane_stride;
    args.counts = recipe->divisors_vary ? producer->divisors + known : NULL;
    producer->plan->isa->steps[steps[facts->algebra]](producer->centres + known * facts->lane_bytes, states.data,
                                                      results.count, &args);
    return true;
}

void tr_load_centres(const tr_producer *producer, tr_range results, const char *output)
{
    const tr_plan *plan = producer->plan;
    const tr_recipe *recipe = &tr_main_pipeline(plan)->recipe;
    const tr_dtype work = tr_working_dtype(recipe->outlets[0].dtype);
    const int64_t size = (int64_t)tr_dtype_size(work);
    tr_staging *room = tr_staging_of(producer);
    tr_chain widen = {0};
    tr_chain_add_cast(&widen, recipe->outlets[0].dtype, work);
    for (int64_t done = 0; done < results.count; done += TR_CHAIN_BLOCK) {
        const int64_t count = tr_min(results.count - done, TR_CHAIN_BLOCK);
        char *target = producer->centres + (results.first + done - producer->first_known) * size;
        tr_layout_gather(&plan->output, plan->isa, output, results.first + done, count,
                         widen.length ? room->elements : target);
        tr_chain_run(&widen, plan->isa, target, room->elements, count, &recipe->args, room->chain);
    }
}
