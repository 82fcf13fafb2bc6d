#include "cpu/ops/squares.h"

#include "cpu/ops/sum.h"
#include "runtime/fp_state.h"

static tr_dtype finalize(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator,
                         bool root)
{
    const size_t size = tr_lane_bytes(accumulator);
    if (tr_is_rescue(accumulator)) {
        tr_chain_add(chain, root ? MAP_BY_PRECISION(unscale_root, size) : MAP_BY_PRECISION(unscale_moments, size));
        return tr_float_lanes(accumulator);
    }
    /* Without the sum of the deviations, a map can only check that no correction is needed. */
    if (pass->args.variance.corrects)
        tr_chain_add(chain, tr_kernels[accumulator].planes > 1 ? MAP_BY_PRECISION(correct, size)
                                                               : MAP_BY_PRECISION(check_offset, size));
    tr_chain_add(chain, tr_dividing_map(pass, outlet, size));
    if (root)
        tr_chain_add(chain, MAP_BY_PRECISION(root, size));
    return tr_float_lanes(accumulator);
}

static tr_dtype finalize_quotient(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    return finalize(chain, pass, outlet, accumulator, false);
}

static tr_dtype finalize_root(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    return finalize(chain, pass, outlet, accumulator, true);
}

tr_pass *tr_begin_squares(tr_program *program, const tr_spec *spec, bool root)
{
    tr_pass *pass = tr_begin_pass(program, spec, "sum of squares", root ? finalize_root : finalize_quotient);
    pass->args.addend = 0.0;
    pass->fp_flags = TR_FP_OVERFLOW | TR_FP_UNDERFLOW;
    /* The quotient can leave the range although its root would fit. float16 can hold no root that this would save. */
    pass->rescues_outlets = spec->result != TR_FLOAT16;
    return pass;
}

static tr_dtype summarize_squares(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    (void)pass, (void)outlet;
    const size_t size = tr_lane_bytes(accumulator);
    tr_chain_add(chain, tr_is_rescue(accumulator) ? MAP_BY_PRECISION(summarize_scaled_squares, size)
                                                  : MAP_BY_PRECISION(summarize_squares, size));
    return TR_FLOAT64;
}

static tr_dtype summarize_moments(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    (void)pass, (void)outlet;
    const size_t size = tr_lane_bytes(accumulator);
    assert(tr_kernels[accumulator].planes > 1);
    tr_chain_add(chain, tr_is_rescue(accumulator) ? MAP_BY_PRECISION(summarize_scaled_moments, size)
                                                  : MAP_BY_PRECISION(summarize_moments, size));
    return TR_FLOAT64;
}

/* Returns the planes that the squares take in a partial state. The mean takes as many. */
static int planes_of(const tr_spec *spec)
{
    return spec->result == TR_FLOAT64 ? 2 : 1;
}

void tr_keep_squares(tr_program *program, const tr_spec *spec, bool with_mean)
{
    const bool wide = spec->result == TR_FLOAT64;
    if (with_mean)
        tr_keep_summary(program, summarize_moments, 2 * planes_of(spec),
                        wide ? M(merge_moments_f64) : M(merge_moments_f32));
    else
        tr_keep_summary(program, summarize_squares, planes_of(spec), wide ? M(merge_wide_squares) : M(merge_sum_f64));
}

tr_outlet *tr_end_squares(tr_program *program, const tr_spec *spec, bool root)
{
    if (spec->result == TR_FLOAT64)
        return tr_end_state(program, spec, root ? M(wide_deviation) : M(wide_variance), TR_NO_MAP);
    return tr_end_state(program, spec, M(mean_f64), root ? M(root_f64) : TR_NO_MAP);
}

void tr_end_mean_of_squares(tr_program *program, const tr_spec *spec)
{
    tr_end_state(program, spec, M(mean_if_any), TR_NO_MAP)->plane = planes_of(spec);
}
