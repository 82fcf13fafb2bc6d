/* Variances. Integers take one exact pass. Floats are measured from their mean, which an earlier pass found. That mean
 * is rounded, so the sum of the deviations goes along with the sum of their squares, to correct it. */
#include "cpu/pass_parts.h"
#include "cpu/tuning.h"
#include "runtime/fp_state.h"

/* A cast counts as none only if it changes no bit of the mean, which mean_var also returns. */
bool tr_variance_is_exact(const tr_pass *pass)
{
    return !tr_is_float(pass->dtype) && !pass->means_given &&
           (!pass->cast_to || (pass->cast_to == TR_FLOAT64 && sums_exactly(pass)));
}

static void begin_variance(tr_recipe *recipe, const tr_pass *pass, const char *purpose, tr_ending ending)
{
    begin(recipe, pass, purpose, ending);
    recipe->is_variance = true;
    recipe->divisors_vary = pass->masked || pass->skips_nan;
    recipe->args.ddof = pass->ddof;
    recipe->args.divisor = tr_degrees_of_freedom((double)pass->count, pass->ddof, false);
    recipe->args.root = pass->op == TR_STD;
}

void tr_pass_powers(tr_recipe *recipe, const tr_pass *pass)
{
    static const tr_family families[TR_DTYPE_END] = {
        [TR_INT8] = F(powers_i8),    [TR_INT16] = F(powers_i16), [TR_INT32] = F(powers_i32),
        [TR_INT64] = F(powers_i64),  [TR_UINT8] = F(powers_u8),  [TR_UINT16] = F(powers_u16),
        [TR_UINT32] = F(powers_u32), [TR_UINT64] = F(powers_u64)};
    begin_variance(recipe, pass, "sum and sum of squares", TR_END_EXACT_VARIANCE);
    if (recipe->staged == TR_BOOL)
        stage_cast(recipe, TR_UINT8);
    recipe->family = families[recipe->staged];
    if (value_bits(pass->dtype) < 64) {
        /* A square has twice the bits of its element, but those of 32-bit elements are split between two planes. */
        recipe->value_bits = (int)tr_min(2 * (int64_t)value_bits(pass->dtype), 32);
        recipe->widest = F(add_powers_192);
    } else if (pass->count <= INT32_MAX) {
        /* Most 64-bit data would fit in 32 bits, which are three times as quick, so those kernels try first. */
        recipe->family = pass->dtype == TR_INT64 ? F(low_powers_i64) : F(low_powers_u64);
    }
    stage_mask(recipe, 0);
}

/* With u the unit roundoff, the mean of the deviations is within roundings * u * (|centre| + 2 rms) of 0, where rms is
 * the root of their mean square. The correction is below half an ulp of the squares, and so changes no bit, if that
 * mean is below rms * sqrt(u / 2). It is, whenever (centre * weight)^2 is at most the sum of the squares. */
static double centre_weight(int64_t count, tr_dtype work)
{
    /* Runs of 5 give the deepest tree for their count, 1.3 log2(count). Dividing and subtracting round once each. */
    const int roundings = 4 * tr_ceil_log2(count) / 3 + 2;
    return 2 * roundings * sqrt((double)count * (work == TR_FLOAT32 ? 0x1p-24 : 0x1p-53));
}

/* The kernel subtracts the centres, so what a mask excludes must reach it as NaNs that it leaves out. Where the input's
 * own NaNs count, they lose their payloads, and the kernel leaves out only NaNs whose payload has its top bit. */
static void stage_mask_as_nans(tr_recipe *recipe, const tr_pass *pass, tr_dtype work)
{
    if (pass->skips_nan) {
        stage_mask(recipe, sign_bit(recipe->staged) - 1);
    } else if (pass->masked) {
        tr_chain_add_sized(&recipe->staging, TR_STEP_mask_with_nan_8, tr_dtype_size(recipe->staged));
        recipe->args.key.infinity = infinity_bits(recipe->staged);
        recipe->args.key.skip = infinity_bits(work) | (uint64_t)1 << (work == TR_FLOAT32 ? 21 : 50);
    }
}

/* A cast would round 64-bit integers, so a step subtracts the caller's means from them as they are. */
static void measure_long_integers(tr_recipe *recipe)
{
    tr_chain_add(&recipe->staging, recipe->staged == TR_INT64 ? TR_STEP_deviation_i64 : TR_STEP_deviation_u64);
    recipe->staged = TR_FLOAT64;
    recipe->family = F(square_f64);
    stage_mask(recipe, 0);
}

void tr_pass_deviations(tr_recipe *recipe, const tr_pass *pass)
{
    const tr_dtype work = tr_working_dtype(pass->result);
    begin_variance(recipe, pass, "sum of squares", TR_END_TOTAL);
    recipe->centred = true;
    recipe->fp_flags = TR_FP_OVERFLOW | TR_FP_UNDERFLOW;
    recipe->args.zero = 0.0;
    recipe->args.scale = 1 / recipe->args.divisor;
    recipe->args.corrects = !pass->means_given;
    recipe->args.centre_weight = centre_weight(pass->count, work);

    if (pass->cast_to)
        stage_cast(recipe, pass->cast_to);
    if (recipe->staged == TR_INT64 || recipe->staged == TR_UINT64) {
        measure_long_integers(recipe);
        return;
    }
    if (!tr_is_float(recipe->staged))
        stage_cast(recipe, work);
    stage_mask_as_nans(recipe, pass, work);

    /* The squares alone give the same bits unless the mean is far above the spread, so short sums try them first. */
    const bool squares_first = pass->means_given || pass->count < TR_LONG_VARIANCE;
    recipe->family = for_float(recipe->divisors_vary ? F(nanmoments_f16)
                               : squares_first       ? F(spread_f16)
                                                     : F(moments_f16),
                               recipe->staged);
}
