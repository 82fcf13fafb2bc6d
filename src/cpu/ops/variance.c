/* var, std, mean_var and the nan forms.
 *
 * Integers take one exact pass. Floats are measured from a shift, which an earlier pass finds: their mean, or if they
 * are many, the mean of a sample. Neither is exact, so the sum of the deviations goes along with the sum of their
 * squares, to correct it. */
#include "cpu/ops/count.h"
#include "cpu/ops/squares.h"
#include "cpu/ops/sum.h"

/* Variances of fewer elements first try the squares alone, which saves 15% to 50%. A longer one may be a single batch,
 * and would lose a whole pass if that failed. */
enum { LONG_VARIANCE = 4096 };

typedef enum wanted { VARIANCE, DEVIATION, MEAN_AND_VARIANCE } wanted;

static void divide_by_freedom(tr_outlet *outlet, const tr_spec *spec, wanted result)
{
    outlet->destination = result == MEAN_AND_VARIANCE ? TR_TO_SECOND_OUTPUT : TR_TO_OUTPUT;
    outlet->divisor = tr_degrees_of_freedom((double)spec->count, spec->ddof, false);
    outlet->by_count = true;
    outlet->divisor_map = M(degrees_of_freedom);
}

static void make_variance(tr_pass *pass, const tr_spec *spec, wanted result)
{
    pass->counts_vary = spec->masked || spec->skips_nan;
    pass->args.variance.ddof = spec->ddof;
    divide_by_freedom(pass->outlets, spec, result);
}

/* Integers */

/* The most bits that an element adds to a plane of add_split_powers which must not wrap. */
enum { SPLIT_POWER_BITS = 33 };

static tr_dtype finalize_exact_variance(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet,
                                        tr_kernel accumulator)
{
    static const tr_map numerators[TR_KERNEL_END] = {
        [K(add_powers_32)] = M(numerator_32),       [K(add_powers_64)] = M(numerator_64),
        [K(add_powers_96)] = M(numerator_96),       [K(add_low_powers)] = M(numerator_low),
        [K(add_split_powers)] = M(numerator_split), [K(add_powers_192)] = M(numerator_192)};
    (void)pass, (void)outlet;
    tr_chain_add(chain, numerators[accumulator]);
    tr_chain_add(chain, M(divide_numerator));
    return TR_FLOAT64;
}

static tr_dtype finalize_exact_deviation(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet,
                                         tr_kernel accumulator)
{
    finalize_exact_variance(chain, pass, outlet, accumulator);
    tr_chain_add(chain, M(root_f64));
    return TR_FLOAT64;
}

static void write_exact_variance(tr_program *program, const tr_spec *spec, wanted result)
{
    static const tr_kernel kernels[TR_DTYPE_END] = {
        [TR_INT8] = K(powers_i8),    [TR_INT16] = K(powers_i16), [TR_INT32] = K(powers_i32),
        [TR_INT64] = K(powers_i64),  [TR_UINT8] = K(powers_u8),  [TR_UINT16] = K(powers_u16),
        [TR_UINT32] = K(powers_u32), [TR_UINT64] = K(powers_u64)};
    tr_add_counts(program, *spec);
    tr_pass *pass = tr_begin_pass(program, spec, "sum and sum of squares",
                                  result == DEVIATION ? finalize_exact_deviation : finalize_exact_variance);
    make_variance(pass, spec, result);
    if (result == MEAN_AND_VARIANCE)
        tr_add_integer_mean(pass, spec);
    if (pass->staged == TR_BOOL)
        tr_stage_cast(pass, TR_UINT8);
    pass->kernel = kernels[pass->staged];
    if (spec->partial || tr_value_bits(spec->dtype) == 64)
        pass->most_elements = TR_MOST_EXACT_ELEMENTS;
    const bool is_short = spec->partial && tr_dtype_size(spec->dtype) == 1;
    const int bits = tr_value_bits(spec->dtype);
    if (bits == 64 && spec->count <= (int64_t)1 << (63 - SPLIT_POWER_BITS) && !spec->partial) {
        /* Most 64-bit data would fit in 32 bits, which are twice as quick, so those kernels try first. */
        pass->kernel = tr_is_unsigned(spec->dtype) ? K(low_powers_u64) : K(low_powers_i64);
    } else {
        /* A square has twice the bits of its element, but that of a 32-bit element is split between two planes. */
        pass->value_bits = bits == 64 ? SPLIT_POWER_BITS : (int)tr_min(2 * (int64_t)bits, 32);
        pass->widest = is_short ? K(add_powers_64) : K(add_powers_192);
    }
    tr_stage_mask(pass, 0);
    if (is_short)
        tr_keep_states(program, K(add_powers_64), M(merge_powers_64), TR_NO_MAP);
    else if (spec->partial)
        tr_keep_states(program, K(add_powers_192), M(merge_powers_192), TR_NO_MAP);
}

/* Floats */

/* Let u be the unit roundoff, and rms the root of the mean square of the deviations. Their mean is then within
 * roundings * u * (|shift| + 2 rms) of 0. The correction is below half an ulp of the squares, and so changes no bit, if
 * that mean is below rms * sqrt(u / 2). That is so whenever (shift * weight)^2 is at most the sum of the squares. */
static double shift_weight(int64_t count, tr_dtype work)
{
    /* Runs of 5 give the deepest tree for their count, 1.3 log2(count). Dividing and subtracting round once each. */
    const int roundings = 4 * tr_ceil_log2(count) / 3 + 2;
    return 2 * roundings * sqrt((double)count * (work == TR_FLOAT32 ? 0x1p-24 : 0x1p-53));
}

/* Returns the map that moves each shift to the float nearest its mean, which takes the sum of the deviations. */
static tr_map reshifter(tr_kernel accumulator)
{
    const size_t size = tr_lane_bytes(accumulator);
    if (tr_kernels[accumulator].planes == 1)
        return TR_NO_MAP;
    return tr_is_rescue(accumulator) ? MAP_BY_PRECISION(reshift_scaled, size) : MAP_BY_PRECISION(reshift, size);
}

/* The kernel subtracts the shifts, so no number can stand for an excluded element: it must arrive as a NaN that the
 * kernel leaves out. If the input's own NaNs are to count, they lose their payloads, and the kernel leaves out only
 * the NaNs whose payload has its top bit. */
static void stage_mask_as_nans(tr_pass *pass, const tr_spec *spec, tr_dtype work)
{
    if (spec->skips_nan) {
        tr_stage_mask(pass, tr_sign_bit(pass->staged) - 1);
    } else if (spec->masked) {
        tr_chain_add(&pass->staging, MAP_BY_SIZE(mask_with_nan, tr_dtype_size(pass->staged)));
        pass->args.key.infinity = tr_infinity_bits(pass->staged);
        pass->args.key.skip = tr_infinity_bits(work) | (uint64_t)1 << (tr_dtypes[work].fraction_bits - 2);
    }
}

static tr_dtype finalize_count(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    (void)pass, (void)outlet;
    tr_chain_add(chain, MAP_BY_PRECISION(moment_count, tr_lane_bytes(accumulator)));
    return TR_FLOAT64;
}

/* No pass has seen every element before this one, so it counts the numbers itself, ahead of its other outlet. */
static void count_numbers(tr_pass *pass, tr_dtype work)
{
    tr_stage_cast(pass, work);
    pass->kernel = KERNEL_BY_PRECISION(counted_moments, tr_dtype_size(work));
    const tr_outlet variance = pass->outlets[--pass->outlet_count];
    tr_add_outlet(pass, finalize_count, TR_TO_COUNTS, TR_FLOAT64);
    *tr_add_outlet(pass, NULL, variance.destination, variance.dtype) = variance;
}

static void add_deviations(tr_program *program, const tr_spec *spec, wanted result, bool sampled)
{
    const tr_dtype work = tr_working_dtype(spec->result);
    tr_pass *pass = tr_begin_squares(program, spec, result == DEVIATION);
    make_variance(pass, spec, result);
    pass->shifted = true;
    pass->reshifter = spec->means_given ? NULL : reshifter;
    pass->args.variance.corrects = !spec->means_given;
    pass->args.variance.shift_weight = shift_weight(spec->count, work);

    if (spec->cast_to)
        tr_stage_cast(pass, spec->cast_to);
    if (!tr_is_float(pass->staged) && tr_dtype_size(pass->staged) == 8) {
        /* A cast would round 64-bit integers, so a map subtracts the caller's means from them as they are. */
        tr_chain_add(&pass->staging, tr_is_unsigned(pass->staged) ? M(deviation_u64) : M(deviation_i64));
        pass->staged = TR_FLOAT64;
        pass->kernel = K(square_f64);
        tr_stage_mask(pass, 0);
        return;
    }
    if (!tr_is_float(pass->staged))
        tr_stage_cast(pass, work);
    stage_mask_as_nans(pass, spec, work);

    /* The squares alone give the same bits unless the mean is far above the spread, so short sums try them first. A
     * partial state always needs the deviations, for the digits of its mean that the shift lacks. */
    const bool squares_first = spec->means_given || (spec->count < LONG_VARIANCE && !spec->partial && !sampled);
    const size_t size = tr_dtype_size(pass->staged);
    if (!pass->counts_vary)
        pass->kernel = squares_first ? KERNEL_BY_FLOAT(spread, pass->staged) : KERNEL_BY_FLOAT(moments, pass->staged);
    else if (sampled)
        count_numbers(pass, work);
    else if (squares_first && size >= 4)
        pass->kernel = KERNEL_BY_PRECISION(nanspread, size);
    else
        pass->kernel = KERNEL_BY_FLOAT(nanmoments, pass->staged);
}

static void add_mean_of_sample(tr_program *program, tr_spec spec)
{
    spec.count = program->sample_count;
    tr_outlet *mean = tr_add_mean(program, spec);
    mean->divisor_map = M(at_least_one);
    tr_send_to_shifts(mean);
    tr_newest_pass(program)->purpose = "mean of a sample";
    tr_newest_pass(program)->samples = true;
}

static void write_float_variance(tr_program *program, const tr_spec *spec, wanted result)
{
    /* The lanes of float32 can count only so many numbers. */
    const bool sampled = program->sample_count > 0 && !spec->means_given && !spec->masked && !spec->partial &&
                         (!spec->skips_nan || spec->result == TR_FLOAT64 || spec->count <= UINT32_MAX);
    if (spec->means_given) {
        tr_add_counts(program, *spec);
    } else if (sampled) {
        add_mean_of_sample(program, *spec);
        if (result == MEAN_AND_VARIANCE)
            tr_add_mean(program, *spec);
    } else {
        tr_outlet *mean = tr_add_mean(program, *spec);
        if (result == MEAN_AND_VARIANCE && !spec->partial)
            *tr_add_outlet(tr_newest_pass(program), NULL, TR_TO_OUTPUT, spec->stored) = *mean;
        tr_send_to_shifts(mean);
    }
    add_deviations(program, spec, result, sampled);
    if (!spec->partial)
        return;
    tr_keep_squares(program, spec, !spec->means_given);
    if (result == MEAN_AND_VARIANCE)
        tr_end_mean_of_squares(program, spec);
    divide_by_freedom(tr_end_squares(program, spec, result == DEVIATION), spec, result);
}

static void write_variance(tr_program *program, const tr_spec *spec, wanted result)
{
    /* A cast counts as none only if it changes no bit of the mean, which mean_var also returns. */
    const bool uncast = !spec->cast_to || (spec->cast_to == TR_FLOAT64 && tr_sums_exactly(spec));
    if (!tr_is_float(spec->dtype) && !spec->means_given && uncast)
        write_exact_variance(program, spec, result);
    else
        write_float_variance(program, spec, result);
    if (spec->partial)
        program->format->needs_counts = true;
}

void tr_write_var(tr_program *program, tr_spec spec)
{
    write_variance(program, &spec, VARIANCE);
}

void tr_write_std(tr_program *program, tr_spec spec)
{
    write_variance(program, &spec, DEVIATION);
}

void tr_write_mean_var(tr_program *program, tr_spec spec)
{
    write_variance(program, &spec, MEAN_AND_VARIANCE);
}
