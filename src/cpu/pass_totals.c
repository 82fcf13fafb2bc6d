/* Sums, means, products and counts. */
#include "cpu/pass_parts.h"
#include "runtime/fp_state.h"

static tr_family plain_total_family(tr_op op, tr_dtype dtype)
{
    static const tr_family sums[TR_DTYPE_END] = {0,          F(sum_bool), F(sum_i8),  F(sum_i16), F(sum_i32),
                                                 F(add_i64), F(sum_u8),   F(sum_u16), F(sum_u32), F(add_i64),
                                                 F(sum_f16), F(sum_bf16), F(add_f32), F(add_f64)};
    static const tr_family products[TR_DTYPE_END] = {
        0,           0,           F(prod_i8), F(prod_i16), F(prod_i32),  F(mul_i64),  F(prod_u8),
        F(prod_u16), F(prod_u32), F(mul_i64), F(prod_f16), F(prod_bf16), F(prod_f32), F(mul_f64)};
    return op == TR_PROD ? products[dtype] : sums[dtype];
}

static uint64_t one_bits(tr_dtype dtype)
{
    return tr_is_float(dtype) ? infinity_bits(dtype) >> 1 & infinity_bits(dtype) : 1;
}

/* Most casts need no step of their own: truth, wrapping and widening are what the kernels do anyway. */
static bool must_cast(const tr_pass *pass)
{
    const tr_dtype from = pass->dtype;
    const tr_dtype to = pass->cast_to;
    if (!to || to == TR_BOOL)
        return false;
    if (!tr_is_float(from))
        return tr_is_float(to) && !sums_exactly(pass);
    if (to == TR_FLOAT64)
        return pass->op != TR_PROD && (from != TR_FLOAT32 || pass->skips_nan);
    return to != TR_FLOAT32 || tr_dtype_size(from) != 2;
}

static void total_of_floats(tr_recipe *recipe, const tr_pass *pass)
{
    const tr_dtype dtype = recipe->staged;
    const bool product = pass->op == TR_PROD;
    if (pass->skips_nan || pass->magnitudes)
        recipe->family = for_float(product               ? F(factor_f16)
                                   : pass->op == TR_MEAN ? F(counted_f16)
                                                         : F(filtered_f16),
                                   dtype);
    else if (dtype == TR_FLOAT32 && pass->result == TR_FLOAT64 && !product)
        recipe->family = F(sum_f32_in_f64);
    else
        recipe->family = plain_total_family(pass->op, dtype);
    if (pass->magnitudes)
        recipe->args.key.keep = dtype == TR_FLOAT64 ? INT64_MAX : INT32_MAX;
    recipe->fp_flags = product ? TR_FP_OVERFLOW | TR_FP_UNDERFLOW : TR_FP_OVERFLOW;
    recipe->args.zero = product || pass->initial ? -0.0 : 0.0;
    const bool counts = pass->skips_nan && pass->op == TR_MEAN;
    stage_mask(recipe, product ? one_bits(dtype) : counts ? sign_bit(dtype) - 1 : sign_bit(dtype));
    set_initial(recipe, pass, plain_total_family(pass->op, pass->result));
}

static void total_of_integers(tr_recipe *recipe, const tr_pass *pass)
{
    if (pass->magnitudes)
        stage_magnitude(recipe);
    if (recipe->staged == TR_BOOL && pass->op == TR_PROD)
        stage_cast(recipe, TR_UINT8);
    const tr_dtype dtype = recipe->staged;
    recipe->family = plain_total_family(pass->op, dtype);
    if (pass->op != TR_PROD) {
        /* A float result needs the exact sum, and an integer one only its low bits. */
        recipe->value_bits = value_bits(dtype);
        recipe->widest = tr_is_float(pass->result) ? F(add_i128) : F(add_i64);
        if (tr_is_float(pass->result) && tr_dtype_size(dtype) == 8)
            recipe->family = dtype == TR_INT64 ? F(sum_i64) : F(sum_u64);
    }
    stage_mask(recipe, pass->op == TR_PROD);
    set_initial(recipe, pass, pass->op == TR_PROD ? F(mul_i64) : F(add_i64));
}

void tr_pass_total(tr_recipe *recipe, const tr_pass *pass)
{
    begin(recipe, pass, tr_op_name(pass->op), pass->op == TR_MEAN ? TR_END_MEAN : TR_END_TOTAL);
    if (pass->op == TR_MEAN) {
        recipe->args.divisor = (double)pass->count;
        recipe->args.scale = 1 / recipe->args.divisor;
        recipe->divisors_vary = pass->masked || pass->skips_nan;
    }
    if (pass->skips_nan && !tr_is_float(pass->result)) {
        stage_cast(recipe, TR_FLOAT64);
        tr_chain_add(&recipe->staging, TR_STEP_fill_nan);
        recipe->args.nan_value = pass->op == TR_PROD;
    }
    if (must_cast(pass))
        stage_cast(recipe, pass->cast_to);

    if (pass->result == TR_BOOL || (recipe->staged == TR_BOOL && pass->op == TR_PROD && !pass->initial))
        truth_of(recipe, pass, pass->op == TR_PROD);
    else if (tr_is_float(recipe->staged))
        total_of_floats(recipe, pass);
    else
        total_of_integers(recipe, pass);
}

void tr_pass_count(tr_recipe *recipe, const tr_pass *pass)
{
    begin(recipe, pass, "count", TR_END_TOTAL);
    if (pass->skips_nan) {
        stage_cast(recipe, TR_FLOAT32);
        tr_chain_add(&recipe->staging, TR_STEP_is_number);
        recipe->staged = TR_BOOL;
    }
    recipe->family = tr_dtype_size(recipe->staged) == 1 ? F(sum_bool) : for_size(F(nonzero_16), recipe->staged);
    recipe->args.key.keep = nonzero_bits(recipe->staged);
    recipe->value_bits = 1;
    recipe->widest = F(add_i64);
    stage_mask(recipe, 0);
}
