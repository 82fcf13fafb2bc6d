#include "cpu/grouped/passes.h"

#include "core/arithmetic.h"
#include "core/status.h"
#include "core/types.h"
#include "cpu/ops/kernel_facts.h"
#include "cpu/ops/operators.h"

/* Lanes of fewer than 4 bytes are widened too, as they would make the rows of every pass longer. */
static bool needs_widening(const tr_pass *pass, tr_kernel accumulator, int64_t count)
{
    const int bytes = tr_kernels[accumulator].lane_bytes;
    return pass->value_bits > 0 && accumulator != pass->widest &&
           (pass->ends_widest || bytes < 4 || pass->value_bits + tr_ceil_log2(count) >= 8 * bytes);
}

static tr_group_tier plan_tier(const tr_pass *pass, tr_kernel kernel, int64_t count)
{
    tr_group_tier tier = {{kernel}, 1, tr_kernels[kernel].traits & TR_POSITIONS, tr_kernels[kernel].accumulator};
    if (tier.locates)
        tier.accumulator = pass->located;
    while (needs_widening(pass, tier.accumulator, count)) {
        assert(tier.kernel_count <= TR_MAX_WIDENINGS);
        tier.kernels[tier.kernel_count] = tr_wider_kernel(tier.accumulator);
        tier.accumulator = tr_kernels[tier.kernels[tier.kernel_count++]].accumulator;
    }
    return tier;
}

/* Returns false if a map is missing. */
static bool plan_tiers(tr_group_pass *planned, int64_t count)
{
    tr_pass *pass = &planned->pass;
    bool complete = true;
    planned->tier_count = 0;
    for (tr_kernel kernel = pass->kernel; kernel; kernel = tr_rescue_kernel(kernel)) {
        assert(planned->tier_count < TR_MAX_TIERS);
        planned->tiers[planned->tier_count] = plan_tier(pass, kernel, count);
        complete &= tr_write_chains(pass, planned->tier_count, planned->tiers[planned->tier_count].accumulator);
        planned->tier_count++;
    }
    /* A tier that cannot improve its shifts gives way if any group is inaccurate, and among many groups one will be. */
    planned->first_tier = pass->reshifter && !pass->reshifter(planned->tiers->accumulator) && planned->tier_count > 1;
    return complete;
}

tr_status tr_write_group_program(tr_group_program *program, const tr_request *request, const tr_problem *problem,
                                 tr_state_format *format)
{
    tr_state_ending ending;
    tr_program written = {.format = format, .ending = &ending};
    for (int i = 0; i < TR_MAX_PASSES; i++)
        written.passes[i] = &program->passes[i].pass;
    tr_problem largest_group = *problem;
    largest_group.reduced_count = tr_max(1, problem->reduced_count);
    TR_TRY(tr_write_program(&written, request, &largest_group));

    program->pass_count = written.pass_count;
    program->counts_itself = false;
    program->shift_bytes = 0;
    bool needs_counts = false;
    for (int i = 0; i < program->pass_count; i++) {
        /* The operator expects every result to have the same count, unless it leaves elements out. */
        tr_pass *pass = &program->passes[i].pass;
        pass->counts_vary |= format && format->needs_counts && i == program->pass_count - 1;
        for (int k = 0; k < pass->outlet_count; k++) {
            pass->counts_vary |= pass->outlets[k].by_count;
            program->counts_itself |= pass->outlets[k].destination == TR_TO_COUNTS;
        }
        needs_counts |= pass->counts_vary;
        if (pass->shifted)
            program->shift_bytes = tr_kernels[pass->kernel].lane_bytes;
        if (!plan_tiers(&program->passes[i], largest_group.reduced_count))
            return tr_refuse_request(request);
    }
    program->needs_sizes = needs_counts && !program->counts_itself;
    return TR_OK;
}
