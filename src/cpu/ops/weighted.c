#include "cpu/ops/weighted.h"

#include "runtime/fp_state.h"

/* Each map serves both tiers. */
#define FINALIZER(name, left)                                                                                          \
    static tr_dtype name(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)         \
    {                                                                                                                  \
        (void)pass, (void)outlet;                                                                                      \
        tr_chain_add(chain, MAP_BY_PRECISION(name, tr_lane_bytes(accumulator)));                                       \
        return left;                                                                                                   \
    }
FINALIZER(weighted_sum, tr_float_lanes(accumulator))
FINALIZER(weighted_mean, tr_float_lanes(accumulator))
FINALIZER(weight_sum, tr_float_lanes(accumulator))
FINALIZER(summarize_weighted, TR_FLOAT64)
FINALIZER(summarize_weights, TR_FLOAT64)

static tr_weighted_element element_for(tr_dtype dtype, tr_dtype work)
{
    static const tr_weighted_element as_floats[TR_DTYPE_END] = {
        [TR_FLOAT16] = TR_WEIGHS_F16, [TR_FLOAT32] = TR_WEIGHS_F32};
    static const tr_weighted_element as_doubles[TR_DTYPE_END] = {
        [TR_FLOAT32] = TR_WEIGHS_F32_AS_F64, [TR_FLOAT64] = TR_WEIGHS_F64, [TR_UINT8] = TR_WEIGHS_U8,
        [TR_INT16] = TR_WEIGHS_I16,          [TR_UINT16] = TR_WEIGHS_U16,  [TR_INT32] = TR_WEIGHS_I32};
    return (work == TR_FLOAT64 ? as_doubles : as_floats)[dtype];
}

/* Casts the elements and the weights to the type that they are multiplied in. */
static void stage_casts(tr_pass *pass, const tr_spec *spec, tr_dtype work)
{
    const bool rounds = spec->cast_to && spec->stored != work;
    tr_chain_add_cast(&pass->weighing.casts, spec->weight_dtype, rounds ? spec->stored : work);
    if (rounds) {
        tr_chain_add_cast(&pass->weighing.casts, spec->stored, work);
        tr_stage_cast(pass, spec->cast_to);
    }
    if (pass->staging.length == 0 && !spec->masked)
        pass->weighing.element = element_for(spec->dtype, work);
    tr_stage_cast(pass, work);
}

static void write_total(tr_pass *total, const tr_pass *pass, int64_t count)
{
    tr_program program = {.passes = {total}};
    const tr_spec weights = {.dtype = pass->staged, .casts = pass->weighing.casts, .count = count};
    tr_begin_pass(&program, &weights, "sum of the weights", NULL);
    total->reads = TR_WEIGHTS;
    total->kernel = KERNEL_BY_PRECISION(add, tr_dtype_size(pass->staged));
    total->outlet_count = 0;
}

/* The state is the sum of the terms, and for a mean then that of the weights. Each is a double if the result is
 * narrower than that, and otherwise a wide number. */
static void keep_weighted(tr_program *program, const tr_spec *spec, size_t size, bool averages)
{
    const int planes = size == 8 ? 2 : 1;
    const tr_map value = size == 8 ? M(kept_weighted_sum) : M(total_f64);
    if (!averages) {
        tr_keep_summary(program, summarize_weighted, planes, size == 8 ? M(merge_wide_squares) : M(merge_sum_f64));
        tr_end_state(program, spec, value, TR_NO_MAP);
        return;
    }
    tr_keep_summary(program, summarize_weighted, 2 * planes, MAP_BY_PRECISION(merge_weighted, size));
    program->format->holds_weights = true;
    tr_add_outlet(tr_newest_pass(program), summarize_weights, TR_TO_SUMMARY, TR_FLOAT64)->plane = planes;
    tr_end_state(program, spec, MAP_BY_PRECISION(kept_weighted_mean, size), TR_NO_MAP);
    if (spec->gives_weight_sums)
        tr_end_state(program, spec, value, TR_NO_MAP)->plane = planes;
}

void tr_write_weighted(tr_program *program, const tr_spec *spec, bool averages)
{
    const tr_dtype work = tr_working_dtype(spec->result);
    const size_t size = tr_dtype_size(work);
    tr_pass *pass = tr_begin_pass(program, spec, averages ? "weighted mean" : "weighted sum",
                                  averages ? weighted_mean : weighted_sum);
    stage_casts(pass, spec, work);
    pass->args.weights.has_total = averages && program->total && !spec->masked && !spec->skips_nan;
    if (pass->args.weights.has_total)
        write_total(program->total, pass, spec->count);

    const bool pairs = spec->skips_nan || (averages && !pass->args.weights.has_total);
    tr_chain_add(&pass->staging, pairs ? MAP_BY_PRECISION(weigh_pair, size) : MAP_BY_PRECISION(weigh, size));
    pass->kernel = pairs ? KERNEL_BY_PRECISION(add_pair, size) : KERNEL_BY_PRECISION(add, size);
    pass->weighing.terms = spec->skips_nan ? TR_PAIRS_OF_NUMBERS : pairs ? TR_PAIRS : TR_PRODUCTS;
    pass->weighing.rescue_map = MAP_BY_PRECISION(weigh_scaled, size);
    pass->weighing.rescue_kernel = KERNEL_BY_PRECISION(add_scaled_moments, size);
    pass->fp_flags = TR_FP_OVERFLOW;
    if (spec->gives_weight_sums)
        tr_add_outlet(pass, weight_sum, TR_TO_SECOND_OUTPUT, spec->stored);
    if (spec->partial)
        keep_weighted(program, spec, size, averages);
}
