/* logsumexp. One pass finds each maximum, and a second adds the exponentials of the distances from it. */
#include "cpu/ops/parts.h"

static tr_dtype finalize_logsumexp(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    (void)pass, (void)outlet;
    tr_chain_add(chain, MAP_BY_PRECISION(logsumexp, tr_lane_bytes(accumulator)));
    return tr_float_lanes(accumulator);
}

static tr_dtype summarize_terms(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    (void)pass, (void)outlet;
    tr_chain_add(chain, MAP_BY_PRECISION(summarize_terms, tr_lane_bytes(accumulator)));
    return TR_FLOAT64;
}

void tr_write_logsumexp(tr_program *program, tr_spec spec)
{
    tr_spec maximum = spec;
    maximum.partial = false;
    tr_write_max(program, maximum);
    tr_send_to_shifts(tr_newest_pass(program)->outlets);

    const tr_dtype work = tr_working_dtype(spec.result);
    const size_t size = tr_dtype_size(work);
    tr_pass *pass = tr_begin_pass(program, &spec, "sum of exponentials", finalize_logsumexp);
    pass->shifted = true;
    tr_stage_cast(pass, work);
    tr_chain_add(&pass->staging, MAP_BY_PRECISION(exp, size));
    pass->kernel = KERNEL_BY_PRECISION(terms, size);
    tr_stage_mask(pass, 0);
    if (spec.partial) {
        tr_keep_summary(program, summarize_terms, work == TR_FLOAT64 ? 3 : 2, MAP_BY_PRECISION(merge_terms, size));
        tr_end_state(program, &spec, MAP_BY_PRECISION(logsumexp_of_terms, size), TR_NO_MAP);
    }
}
