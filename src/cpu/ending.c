/* Each function adds steps to a chain, and returns the type that they leave. */
#include "cpu/ending.h"

#include <stdlib.h>

#include "core/types.h"
#include "cpu/family.h"

static tr_step dividing_step(const tr_recipe *recipe, bool single)
{
    const double divisor = recipe->args.divisor;
    int exponent = 0;
    if (!recipe->divisors_vary && frexp(divisor, &exponent) == 0.5 && abs(exponent) < 100)
        return single ? TR_STEP_total_f32 : TR_STEP_total_f64;
    if (!single)
        return TR_STEP_mean_f64;
    /* Dividing by what float32 holds exactly gives the bits of dividing in float64. */
    const bool exact = !recipe->divisors_vary && fmod(ldexp(divisor, 24 - exponent), 1) == 0 && abs(exponent) < 100;
    return exact ? TR_STEP_mean_f32 : TR_STEP_mean_f32_in_f64;
}

static tr_dtype end_floats(tr_chain *chain, const tr_recipe *recipe, tr_ending ending, tr_family algebra)
{
    const bool single = tr_families[algebra].lane_bytes == 4;
    const tr_dtype dtype = single ? TR_FLOAT32 : TR_FLOAT64;
    const tr_family kind = (tr_family)(algebra - !single);
    if (ending == TR_END_COUNT) {
        tr_chain_add_float(chain, TR_STEP_count_f32, dtype);
        return TR_FLOAT64;
    }
    if (ending == TR_END_LOGSUMEXP) {
        tr_chain_add_float(chain, TR_STEP_logsumexp_f32, dtype);
    } else if (kind == TR_FAMILY_add_scaled_f32) {
        tr_chain_add_float(chain, TR_STEP_unscale_f32, dtype);
    } else if (kind == TR_FAMILY_add_scaled_moments_f32) {
        tr_chain_add_float(chain, recipe->args.root ? TR_STEP_unscale_root_f32 : TR_STEP_unscale_moments_f32, dtype);
    } else {
        if (recipe->args.corrects)
            tr_chain_add_float(chain, kind == TR_FAMILY_add_pair_f32 ? TR_STEP_correct_f32 : TR_STEP_check_offset_f32,
                               dtype);
        tr_chain_add(chain, dividing_step(recipe, single));
        if (recipe->args.root)
            tr_chain_add_float(chain, TR_STEP_root_f32, dtype);
    }
    return dtype;
}

/* A product reaches a 16-bit type through float32. */
static tr_dtype end_product(tr_chain *chain, const tr_outlet *outlet, tr_family algebra)
{
    const tr_dtype dtype = tr_working_dtype(outlet->dtype);
    if (algebra == TR_FAMILY_mul_split_f64)
        tr_chain_add(chain, TR_STEP_join);
    tr_chain_add(chain, dtype == TR_FLOAT32 ? TR_STEP_product_f32 : TR_STEP_total_f64);
    return dtype;
}

static tr_dtype end_exact_variance(tr_chain *chain, const tr_recipe *recipe, tr_family algebra)
{
    static const tr_step numerators[TR_FAMILY_END] = {[TR_FAMILY_add_powers_32] = TR_STEP_numerator_32,
                                                      [TR_FAMILY_add_powers_64] = TR_STEP_numerator_64,
                                                      [TR_FAMILY_add_powers_96] = TR_STEP_numerator_96,
                                                      [TR_FAMILY_add_low_powers] = TR_STEP_numerator_low,
                                                      [TR_FAMILY_add_powers_192] = TR_STEP_numerator_192};
    tr_chain_add(chain, numerators[algebra]);
    tr_chain_add(chain, TR_STEP_divide_numerator);
    if (recipe->args.root)
        tr_chain_add(chain, TR_STEP_root_f64);
    return TR_FLOAT64;
}

static tr_dtype end_extreme(tr_chain *chain, const tr_recipe *recipe, tr_family algebra)
{
    const tr_dtype dtype = recipe->staged;
    const size_t size = tr_dtype_size(dtype);
    if (!(tr_families[algebra].traits & (TR_KEYED | TR_TWIN)))
        return end_floats(chain, recipe, TR_END_TOTAL, algebra);
    if (tr_is_float(dtype) && tr_families[algebra].traits & TR_TWIN)
        tr_chain_add_sized(chain, TR_STEP_spread_nan_8, size);
    tr_chain_add_sized(chain,
                       tr_is_float(dtype) ? TR_STEP_unrank_8
                       : dtype == TR_BOOL ? TR_STEP_key_truth_8
                                          : TR_STEP_unkey_8,
                       size);
    return dtype;
}

static tr_dtype end_integers(tr_chain *chain, const tr_outlet *outlet, tr_family algebra)
{
    const size_t size = (size_t)tr_families[algebra].lane_bytes;
    tr_dtype dtype = (tr_dtype)(TR_INT8 + __builtin_ctzl(size));
    if (algebra == TR_FAMILY_add_i128 || algebra == TR_FAMILY_add_powers_192) {
        tr_chain_add(chain, TR_STEP_i128_to_f64);
        dtype = TR_FLOAT64;
    } else if (tr_families[algebra].traits & TR_KEYED) {
        tr_chain_add_sized(chain, TR_STEP_key_truth_8, size);
        dtype = outlet->dtype == TR_BOOL ? TR_BOOL : TR_INT8;
    }
    if (outlet->ending != TR_END_MEAN)
        return dtype;

    /* A mean in an integer type divides the wrapped sum. */
    if (!tr_is_float(outlet->dtype)) {
        tr_chain_add_cast(chain, dtype, outlet->dtype);
        dtype = outlet->dtype;
    }
    if (dtype == TR_INT16 || dtype == TR_INT32) {
        tr_chain_add(chain, dtype == TR_INT16 ? TR_STEP_mean_i16 : TR_STEP_mean_i32);
    } else {
        tr_chain_add_cast(chain, dtype, TR_FLOAT64);
        tr_chain_add(chain, TR_STEP_mean_f64);
    }
    return TR_FLOAT64;
}

tr_chain tr_ending_steps(const tr_recipe *recipe, const tr_outlet *outlet, tr_family algebra)
{
    tr_chain chain = {0};
    tr_dtype dtype = TR_INT64;
    if (tr_families[algebra].traits & TR_POSITIONS)
        tr_chain_add_sized(&chain, TR_STEP_row_8, (size_t)tr_families[algebra].lane_bytes);
    else if (outlet->ending == TR_END_INDEX)
        tr_chain_add(&chain, algebra == TR_FAMILY_top_128  ? TR_STEP_index_128
                             : algebra == TR_FAMILY_top_64 ? TR_STEP_index_64
                                                           : TR_STEP_index_32);
    else if (outlet->ending == TR_END_EXTREME || outlet->ending == TR_END_LOW_END)
        dtype = end_extreme(&chain, recipe, algebra);
    else if (outlet->ending == TR_END_EXACT_VARIANCE)
        dtype = end_exact_variance(&chain, recipe, algebra);
    else if (algebra == TR_FAMILY_mul_f64 || algebra == TR_FAMILY_mul_split_f64)
        dtype = end_product(&chain, outlet, algebra);
    else if (tr_families[algebra].traits & TR_ORDERED)
        dtype = end_floats(&chain, recipe, outlet->ending, algebra);
    else
        dtype = end_integers(&chain, outlet, algebra);
    tr_chain_add_cast(&chain, dtype, outlet->dtype);
    return chain;
}
