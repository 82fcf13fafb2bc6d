/* sum, mean and their nan forms. */
#include "cpu/ops/sum.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/ops/count.h"
#include "cpu/ops/extreme.h"
#include "cpu/ops/weighted.h"
#include "runtime/fp_state.h"

/* Finalizing */

tr_map tr_dividing_map(const tr_pass *pass, const tr_outlet *outlet, size_t lane_bytes)
{
    int exponent = 0;
    const double fraction = frexp(outlet->divisor, &exponent);
    const bool moderate = !pass->counts_vary && abs(exponent) < 100;
    if (moderate && fraction == 0.5) /* Multiplying by the inverse of a power of two is exact. */
        return MAP_BY_PRECISION(total, lane_bytes);
    if (lane_bytes == 8)
        return M(mean_f64);
    /* Dividing in float32, by a number that it holds exactly, gives the bits of dividing in float64. */
    const double ddof = pass->args.variance.ddof;
    if (pass->counts_vary && pass->args.count + fabs(ddof) <= 0x1p24 && ddof == floor(ddof))
        return M(mean_f32);
    return moderate && fmod(ldexp(fraction, 24), 1) == 0 ? M(mean_f32) : M(mean_f32_in_f64);
}

static tr_dtype finalize_floats(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    const size_t size = tr_lane_bytes(accumulator);
    tr_chain_add(chain,
                 tr_is_rescue(accumulator) ? MAP_BY_PRECISION(unscale, size) : tr_dividing_map(pass, outlet, size));
    return tr_float_lanes(accumulator);
}

tr_dtype tr_finalize_integers(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    (void)pass, (void)outlet;
    if (accumulator != K(add_i128) && accumulator != K(add_powers_192) && accumulator != K(add_split_powers))
        return tr_integer_dtype(TR_SIGNED, tr_lane_bytes(accumulator));
    tr_chain_add(chain, accumulator == K(add_split_powers) ? M(split_sum) : M(i128_to_f64));
    return TR_FLOAT64;
}

/* The sum is that of integers, or for a cast to bool, whether any element is true. */
static tr_dtype finalize_integer_mean(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet,
                                      tr_kernel accumulator)
{
    tr_dtype sum =
        (outlet->dtype == TR_BOOL ? tr_finalize_truth : tr_finalize_integers)(chain, pass, outlet, accumulator);
    if (!tr_is_float(outlet->dtype)) {
        /* A mean in an integer type divides the sum after it has wrapped. */
        tr_chain_add_cast(chain, sum, outlet->dtype);
        sum = outlet->dtype;
    }
    if (sum == TR_INT16 || sum == TR_INT32) {
        tr_chain_add(chain, sum == TR_INT16 ? M(mean_i16) : M(mean_i32));
    } else {
        tr_chain_add_cast(chain, sum, TR_FLOAT64);
        tr_chain_add(chain, M(mean_f64));
    }
    return TR_FLOAT64;
}

/* Passes */

/* A partial state must have one format, however many elements come. */
bool tr_sums_exactly(const tr_spec *spec)
{
    const bool wide_enough = spec->cast_to == TR_FLOAT32 || spec->cast_to == TR_FLOAT64;
    return wide_enough && !spec->initial && !spec->partial &&
           tr_value_bits(spec->dtype) + tr_ceil_log2(spec->count) <= tr_dtypes[spec->cast_to].fraction_bits + 1;
}

void tr_stage_total_cast(tr_pass *pass, const tr_spec *spec, bool needed, double nan_value)
{
    if (spec->skips_nan && !tr_is_float(spec->result)) {
        tr_stage_cast(pass, TR_FLOAT64);
        tr_chain_add(&pass->staging, M(fill_nan));
        pass->args.input.nan_value = nan_value;
    }
    /* The kernels themselves test truth, wrap integers, and widen 16-bit floats to float32. */
    const tr_dtype to = spec->cast_to;
    const bool free =
        !to || to == TR_BOOL ||
        (tr_is_float(spec->dtype) ? to == TR_FLOAT32 && tr_dtype_size(spec->dtype) == 2 : !tr_is_float(to));
    if (needed && !free)
        tr_stage_cast(pass, to);
}

static const tr_kernel sums[TR_DTYPE_END] = {
    [TR_BOOL] = K(sum_bool),  [TR_INT8] = K(sum_i8),     [TR_INT16] = K(sum_i16),     [TR_INT32] = K(sum_i32),
    [TR_INT64] = K(add_i64),  [TR_UINT8] = K(sum_u8),    [TR_UINT16] = K(sum_u16),    [TR_UINT32] = K(sum_u32),
    [TR_UINT64] = K(add_i64), [TR_FLOAT16] = K(sum_f16), [TR_BFLOAT16] = K(sum_bf16), [TR_FLOAT32] = K(add_f32),
    [TR_FLOAT64] = K(add_f64)};

/* The commonest sums have kernels that read the mask. Those count an excluded float as +0, which would show in the sum
 * of an initial value of -0, and in no other. */
static void apply_mask(tr_pass *pass, const tr_spec *spec, uint64_t neutral)
{
    static const tr_kernel masked[TR_KERNEL_END] = {[K(add_f32)] = K(masked_sum_f32), [K(add_f64)] = K(masked_sum_f64),
                                                    [K(sum_u8)] = K(masked_sum_u8),   [K(sum_u16)] = K(masked_sum_u16),
                                                    [K(sum_i32)] = K(masked_sum_i32), [K(add_i64)] = K(masked_sum_i64)};
    const bool keeps_minus_zero = spec->initial && tr_is_float(spec->result) &&
                                  tr_float_value(spec->result, spec->initial) == 0 &&
                                  signbit(tr_float_value(spec->result, spec->initial));
    if (pass->masked && pass->staging.length == 0 && !keeps_minus_zero)
        pass->masked_kernel = masked[pass->kernel];
    tr_stage_mask(pass, neutral);
}

static void sum_floats(tr_pass *pass, const tr_spec *spec, bool averages)
{
    const tr_dtype dtype = pass->staged;
    if (spec->skips_nan || spec->magnitudes)
        pass->kernel = averages ? KERNEL_BY_FLOAT(counted, dtype) : KERNEL_BY_FLOAT(filtered, dtype);
    else
        pass->kernel = dtype == TR_FLOAT32 && spec->result == TR_FLOAT64 ? K(sum_f32_in_f64) : sums[dtype];
    if (spec->magnitudes)
        pass->args.key.keep = dtype == TR_FLOAT64 ? INT64_MAX : INT32_MAX;
    pass->fp_flags = TR_FP_OVERFLOW;
    pass->args.addend = spec->initial ? -0.0 : 0.0;
    pass->outlets->finalizer = finalize_floats;

    /* An excluded element becomes -0, or a NaN if the kernel counts the numbers. */
    apply_mask(pass, spec, spec->skips_nan && averages ? tr_sign_bit(dtype) - 1 : tr_sign_bit(dtype));
    if (!spec->partial)
        tr_set_initial(pass, spec, sums[spec->result]);
}

static void sum_integers(tr_pass *pass, const tr_spec *spec)
{
    if (spec->magnitudes)
        tr_stage_magnitude(pass);
    const tr_dtype dtype = pass->staged;
    pass->kernel = sums[dtype];
    pass->value_bits = tr_value_bits(dtype);

    /* A float result needs the exact sum, and an integer one only its low bits. A partial state has the widest
     * accumulator from the start, so for short integers it accepts a limit in return for being half the size. */
    const bool exact = tr_is_float(spec->result);
    const bool is_short = spec->partial && tr_dtype_size(dtype) <= 2;
    pass->widest = exact && !is_short ? K(add_i128) : K(add_i64);
    if (exact && tr_dtype_size(dtype) == 8)
        pass->kernel = tr_is_unsigned(dtype) ? K(sum_u64) : K(sum_i64);
    if (exact && (spec->partial || tr_dtype_size(dtype) == 8))
        pass->most_elements = TR_MOST_EXACT_ELEMENTS;
    apply_mask(pass, spec, 0);
    pass->ends_widest = spec->initial != NULL;
    if (!spec->partial)
        tr_set_initial(pass, spec, K(add_i64));
}

static tr_pass *add_sum(tr_program *program, const tr_spec *spec, bool averages)
{
    tr_pass *pass = tr_begin_pass(program, spec, averages ? "mean" : "sum", tr_finalize_integers);
    const bool kernel_widens = spec->dtype == TR_FLOAT32 && spec->cast_to == TR_FLOAT64 && !spec->skips_nan;
    tr_stage_total_cast(pass, spec, tr_is_float(spec->dtype) ? !kernel_widens : !tr_sums_exactly(spec), 0);
    if (spec->result == TR_BOOL)
        tr_test_truth(pass, spec, false);
    else if (tr_is_float(pass->staged))
        sum_floats(pass, spec, averages);
    else
        sum_integers(pass, spec);
    return pass;
}

tr_outlet *tr_add_integer_mean(tr_pass *pass, const tr_spec *spec)
{
    tr_outlet *mean = tr_add_outlet(pass, finalize_integer_mean, TR_TO_OUTPUT, spec->stored);
    mean->divisor = (double)spec->count;
    mean->by_count = true;
    return mean;
}

tr_outlet *tr_add_mean(tr_program *program, tr_spec spec)
{
    /* A mean that leaves out NaNs counts its terms as it adds them, unless there are too many for its lanes. */
    const bool counts_itself = spec.skips_nan && tr_can_count_terms(spec.result, spec.count);
    if (!counts_itself)
        tr_add_counts(program, spec);
    tr_pass *pass = add_sum(program, &spec, true);
    pass->counts_vary = spec.masked || spec.skips_nan;
    const bool of_floats = pass->outlets->finalizer == finalize_floats;

    pass->outlet_count = 0;
    if (counts_itself)
        tr_add_outlet(pass, tr_finalize_term_count, TR_TO_COUNTS, TR_FLOAT64);
    tr_outlet *mean = tr_add_integer_mean(pass, &spec);
    if (of_floats)
        mean->finalizer = finalize_floats;
    return mean;
}

/* Partial states */

static tr_dtype summarize_floats(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    (void)pass, (void)outlet;
    if (tr_is_rescue(accumulator))
        tr_chain_add(chain, MAP_BY_PRECISION(summarize_scaled_sum, tr_lane_bytes(accumulator)));
    else
        tr_chain_add(chain, tr_lane_bytes(accumulator) == 4 ? M(f32_to_f64) : M(summarize_sum_f64));
    return TR_FLOAT64;
}

void tr_keep_integers(tr_program *program, const tr_spec *spec, tr_kernel accumulator, tr_map merge, tr_map include)
{
    tr_keep_states(program, accumulator, merge, spec->initial ? include : TR_NO_MAP);
    if (spec->initial)
        memcpy(&program->ending->args.partial.initial_bits, spec->initial, tr_dtype_size(spec->result));
}

static void keep_sum(tr_program *program, const tr_spec *spec, bool averages)
{
    const tr_pass *pass = tr_newest_pass(program);
    program->format->needs_counts = averages;
    if (spec->result == TR_BOOL) {
        tr_keep_keys(program);
    } else if (pass->widest) {
        const tr_map merge = pass->widest == K(add_i128) ? M(merge_sum_i128) : M(merge_sum_i64);
        tr_keep_integers(program, spec, pass->widest, merge, M(plus_initial));
    } else {
        const bool wide = spec->result == TR_FLOAT64;
        tr_keep_summary(program, summarize_floats, wide ? 2 : 1, wide ? M(merge_wide_sum) : M(merge_sum_f64));
        const tr_map divide = wide ? M(wide_sum) : averages ? M(mean_f64) : M(total_f64);
        tr_end_state(program, spec, divide, TR_NO_MAP)->by_count = averages;
        program->ending->args.addend = spec->initial ? tr_float_value(spec->result, spec->initial) : 0.0;
    }
}

void tr_write_sum(tr_program *program, tr_spec spec)
{
    if (spec.weight_dtype) {
        tr_write_weighted(program, &spec, false);
        return;
    }
    add_sum(program, &spec, false);
    if (spec.partial)
        keep_sum(program, &spec, false);
}

void tr_write_mean(tr_program *program, tr_spec spec)
{
    if (spec.weight_dtype) {
        tr_write_weighted(program, &spec, true);
        return;
    }
    tr_add_mean(program, spec);
    if (spec.partial)
        keep_sum(program, &spec, true);
}
