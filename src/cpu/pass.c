#include "cpu/pass.h"

#include <string.h>

#include "core/arithmetic.h"
#include "core/types.h"
#include "cpu/family.h"
#include "runtime/fp_state.h"

#define F(name) TR_FAMILY_##name

/* Families that differ only in float type or lane size follow each other in their list. */
static tr_family for_float(tr_family f16, tr_dtype dtype)
{
    return (tr_family)(f16 + (dtype - TR_FLOAT16));
}

static tr_family for_size(tr_family smallest, tr_dtype dtype)
{
    const int steps = __builtin_ctzl(tr_dtype_size(dtype)) - __builtin_ctz((unsigned)tr_families[smallest].input_bytes);
    return (tr_family)(smallest + steps);
}

static tr_family plain_total_family(tr_op op, tr_dtype dtype)
{
    static const tr_family sums[TR_DTYPE_END] = {0,          F(sum_bool), F(sum_i8),  F(sum_i16), F(sum_i32),
                                                 F(add_i64), F(sum_u8),   F(sum_u16), F(sum_u32), F(add_i64),
                                                 F(sum_f16), F(sum_bf16), F(add_f32), F(add_f64)};
    static const tr_family products[TR_DTYPE_END] = {
        0,           0,           F(prod_i8), F(prod_i16), F(prod_i32),  F(mul_i64), F(prod_u8),
        F(prod_u16), F(prod_u32), F(mul_i64), F(prod_f16), F(prod_bf16), F(mul_f32), F(mul_f64)};
    return op == TR_PROD ? products[dtype] : sums[dtype];
}

static int value_bits(tr_dtype dtype)
{
    return dtype == TR_BOOL ? 1 : 8 * (int)tr_dtype_size(dtype);
}

static uint64_t sign_bit(tr_dtype dtype)
{
    return (uint64_t)1 << (8 * tr_dtype_size(dtype) - 1);
}

/* For a float type; 0 otherwise. */
static uint64_t infinity_bits(tr_dtype dtype)
{
    static const uint64_t bits[TR_DTYPE_END] = {
        [TR_FLOAT16] = 0x7c00, [TR_BFLOAT16] = 0x7f80, [TR_FLOAT32] = 0x7f800000, [TR_FLOAT64] = 0x7ff0000000000000};
    return bits[dtype];
}

static uint64_t one_bits(tr_dtype dtype)
{
    return tr_is_float(dtype) ? infinity_bits(dtype) >> 1 & infinity_bits(dtype) : 1;
}

static uint64_t nonzero_bits(tr_dtype dtype)
{
    return tr_is_float(dtype) ? sign_bit(dtype) - 1 : UINT64_MAX;
}

static void begin(tr_recipe *recipe, const tr_pass *pass, const char *purpose, tr_ending ending)
{
    *recipe = (tr_recipe){.purpose = purpose, .masked = pass->masked, .staged = pass->dtype, .outlet_count = 1};
    recipe->outlets[0] = (tr_outlet){.ending = ending, .dtype = pass->result};
    recipe->state_key = recipe->args.key = (tr_key){.keep = UINT64_MAX};
    recipe->args.key.skip = pass->skips_nan ? UINT64_MAX : 0;
    recipe->args.skips_nan = pass->skips_nan;
    recipe->args.zero = -0.0;
    recipe->args.scale = recipe->args.divisor = 1;
}

static void stage_cast(tr_recipe *recipe, tr_dtype to)
{
    tr_chain_add_cast(&recipe->staging, recipe->staged, to);
    recipe->staged = to;
}

static void stage_magnitude(tr_recipe *recipe)
{
    const tr_dtype dtype = recipe->staged;
    if (dtype == TR_BOOL || tr_is_unsigned(dtype))
        return;
    tr_chain_add_sized(&recipe->staging, tr_is_float(dtype) ? TR_STEP_unsigned_8 : TR_STEP_magnitude_8,
                       tr_dtype_size(dtype));
    recipe->staged = tr_is_float(dtype) ? dtype : (tr_dtype)(dtype + (TR_UINT8 - TR_INT8));
}

static void stage_mask(tr_recipe *recipe, uint64_t neutral)
{
    if (recipe->masked)
        tr_chain_add_sized(&recipe->staging, TR_STEP_mask_8, tr_dtype_size(recipe->staged));
    recipe->args.neutral = neutral;
}

/* Integer lanes may be wider than the result; their upper bytes do not matter. */
static void set_initial(tr_recipe *recipe, const tr_pass *pass, tr_family family)
{
    recipe->initial_family = pass->initial ? family : TR_NO_FAMILY;
    for (int i = 0; pass->initial && i < TR_MAX_VECTOR_BYTES; i += tr_families[family].input_bytes)
        memcpy(recipe->initial + i, pass->initial, tr_dtype_size(pass->result));
}

/* Whether a float sum of these integers can never round, so that an integer sum has the same bits. */
static bool sums_exactly(const tr_pass *pass)
{
    const int digits = pass->cast_to == TR_FLOAT64 ? 53 : pass->cast_to == TR_FLOAT32 ? 24 : 0;
    return pass->op != TR_PROD && !pass->initial && value_bits(pass->dtype) + tr_ceil_log2(pass->count) <= digits;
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
    return !(to == TR_FLOAT32 && tr_dtype_size(from) == 2) &&
           !(to == TR_FLOAT64 && from == TR_FLOAT32 && pass->op != TR_PROD && !pass->skips_nan);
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
    else if (dtype == TR_FLOAT32 && pass->result == TR_FLOAT64)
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

static void truth_of(tr_recipe *recipe, const tr_pass *pass, bool all)
{
    const tr_dtype dtype = recipe->staged;
    const uint64_t sign = sign_bit(dtype);
    recipe->family = for_size(F(top_8), dtype);
    recipe->args.key =
        (tr_key){.keep = nonzero_bits(dtype), .flip = all ? ~sign : sign, .limit = all ? sign - 2 : sign};
    recipe->state_key.limit = recipe->args.key.limit;
    stage_mask(recipe, all);
    set_initial(recipe, pass, recipe->family);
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

static tr_key integer_key(tr_dtype dtype, bool larger)
{
    const uint64_t sign = sign_bit(dtype);
    const uint64_t flip = (larger ? 0 : UINT64_MAX) ^ (tr_is_unsigned(dtype) || dtype == TR_BOOL ? sign : 0);
    return (tr_key){.keep = UINT64_MAX, .flip = flip, .limit = sign - 2};
}

static tr_key float_key(tr_dtype dtype, bool larger)
{
    const uint64_t highest = sign_bit(dtype) - 1;
    return (tr_key){
        .keep = highest, .flip = larger ? 0 : UINT64_MAX, .infinity = infinity_bits(dtype), .limit = highest};
}

static uint64_t extreme_of_floats(tr_recipe *recipe, const tr_pass *pass, bool larger)
{
    const tr_dtype dtype = recipe->staged;
    const uint64_t sign = sign_bit(dtype);
    tr_key *key = &recipe->args.key;
    *key = float_key(dtype, larger);
    if (pass->magnitudes && larger) {
        /* Without their signs, floats order as unsigned integers, NaNs on top. */
        key->flip = sign;
        recipe->family = for_size(F(top_8), dtype);
        return 0;
    }
    const uint64_t nans = sign - 1 - key->infinity;
    key->turn = pass->skips_nan ? nans : -nans;
    if (tr_dtype_size(dtype) == 2 || pass->skips_nan)
        recipe->family = for_size(F(rank_16), dtype);
    else
        recipe->family = for_size(larger ? F(max_f32) : F(min_f32), dtype);
    return key->infinity | (larger ? sign : 0);
}

void tr_pass_extreme(tr_recipe *recipe, const tr_pass *pass)
{
    const bool larger = pass->op == TR_MAX || pass->op == TR_ANY;
    const bool truth = pass->op == TR_ANY || pass->op == TR_ALL || pass->dtype == TR_BOOL;
    begin(recipe, pass, tr_op_name(pass->op), truth ? TR_END_TRUTH : TR_END_EXTREME);
    if (truth) {
        truth_of(recipe, pass, !larger);
        return;
    }
    if (pass->magnitudes && !(larger && tr_is_float(pass->dtype)))
        stage_magnitude(recipe);

    const tr_dtype dtype = recipe->staged;
    uint64_t loser = 0;
    if (tr_is_float(dtype)) {
        loser = extreme_of_floats(recipe, pass, larger);
    } else {
        recipe->family = for_size(F(top_8), dtype);
        recipe->args.key = integer_key(dtype, larger);
        loser = recipe->args.key.flip ^ sign_bit(dtype);
    }
    if (pass->initial)
        memcpy(&loser, pass->initial, tr_dtype_size(dtype));
    recipe->state_key.limit = recipe->args.key.limit;
    stage_mask(recipe, loser);
    set_initial(recipe, pass, recipe->family);
}

void tr_pass_span(tr_recipe *recipe, const tr_pass *pass)
{
    const tr_dtype dtype = pass->dtype;
    begin(recipe, pass, "minmax", TR_END_LOW_END);
    recipe->outlets[recipe->outlet_count++] =
        (tr_outlet){.ending = TR_END_EXTREME, .destination = TR_TO_SECOND_OUTPUT, .dtype = dtype};
    recipe->family = tr_dtype_size(dtype) == 1 ? F(ends_8) : for_size(F(ends_16), dtype);
    recipe->args.key = tr_is_float(dtype) ? float_key(dtype, true) : (tr_key){.flip = integer_key(dtype, true).flip};
}

void tr_pass_index(tr_recipe *recipe, const tr_pass *pass)
{
    const bool larger = pass->op == TR_ARGMAX;
    begin(recipe, pass, tr_op_name(pass->op), TR_END_INDEX);
    /* A key and an index share 64 bits, with one to spare for the rows that only pad a block. */
    if (tr_dtype_size(pass->dtype) < 8 && tr_ceil_log2(pass->count) > 63 - 8 * (int)tr_dtype_size(pass->dtype))
        stage_cast(recipe, TR_FLOAT64);

    const tr_dtype dtype = recipe->staged;
    tr_key *key = &recipe->args.key;
    recipe->locate = (tr_step)(TR_STEP_locate_8 + __builtin_ctzl(tr_dtype_size(dtype)));
    if (dtype >= TR_FLOAT32 && !pass->skips_nan) {
        recipe->family = for_size(F(first_f32), dtype);
        recipe->locate = dtype == TR_FLOAT32 ? TR_STEP_locate_f32 : TR_STEP_locate_f64;
        *key = (tr_key){.keep = UINT64_MAX, .flip = larger ? 0 : sign_bit(dtype), .infinity = infinity_bits(dtype)};
    } else if (tr_is_float(dtype)) {
        recipe->family = for_size(F(contender_16), dtype);
        *key = float_key(dtype, larger);
        key->skip = pass->skips_nan ? UINT64_MAX : 0;
        key->limit--;
    } else if (dtype == TR_BOOL) {
        recipe->family = F(contender_bool);
        *key = (tr_key){.flip = larger ? 0 : 1};
    } else {
        recipe->family = for_size(F(first_8), dtype);
        *key = integer_key(dtype, larger);
    }
    recipe->state_key.limit = INT64_MAX;
    recipe->args.index_mask = tr_dtype_size(dtype) == 8 ? INT64_MAX : UINT64_MAX >> 8 * tr_dtype_size(dtype);
}

/* A kernel can subtract the centre itself, but not ahead of a mask. Those for integers have no rescue, which only a
 * caller's own means could call for. */
static void sum_of_squares(tr_recipe *recipe, const tr_pass *pass, tr_dtype work)
{
    static const tr_family of_integers[TR_DTYPE_END] = {
        [TR_INT8] = F(spread_i8),  [TR_INT16] = F(spread_i16),  [TR_INT32] = F(spread_i32),
        [TR_UINT8] = F(spread_u8), [TR_UINT16] = F(spread_u16), [TR_UINT32] = F(spread_u32)};
    const bool staged_deviation = recipe->centred && pass->masked;
    if (recipe->staged == TR_BOOL)
        stage_cast(recipe, TR_UINT8);
    if (of_integers[recipe->staged] && !staged_deviation && !pass->means_given) {
        recipe->family = of_integers[recipe->staged];
        return;
    }
    if (staged_deviation || !tr_is_float(recipe->staged))
        stage_cast(recipe, work);
    if (staged_deviation) {
        tr_chain_add_float(&recipe->staging, TR_STEP_deviation_f32, work);
        recipe->args.key.skip = 0;
    }
    recipe->family = for_float(recipe->centred && !staged_deviation ? F(spread_f16) : F(square_f16), recipe->staged);
    recipe->fp_flags = TR_FP_OVERFLOW | TR_FP_UNDERFLOW;
}

void tr_pass_measure(tr_recipe *recipe, const tr_pass *pass)
{
    const tr_op op = pass->op;
    const tr_dtype work = tr_working_dtype(pass->result);
    begin(recipe, pass, op == TR_LOGSUMEXP ? "sum of exponentials" : "sum of squares",
          op == TR_LOGSUMEXP ? TR_END_LOGSUMEXP : TR_END_TOTAL);
    recipe->centred = op != TR_VECTOR_NORM;
    recipe->args.zero = 0.0;
    if (tr_ops[op].traits & TR_TAKES_DDOF) {
        recipe->is_variance = true;
        recipe->divisors_vary = pass->masked || pass->skips_nan;
        recipe->args.ddof = pass->ddof;
        recipe->args.divisor = tr_degrees_of_freedom((double)pass->count, pass->ddof, false);
        recipe->args.scale = 1 / recipe->args.divisor;
    }
    recipe->args.root = op == TR_STD || op == TR_VECTOR_NORM;

    if (pass->cast_to && (tr_is_float(pass->dtype) || pass->cast_to != TR_FLOAT64))
        stage_cast(recipe, pass->cast_to);
    if (op == TR_LOGSUMEXP) {
        stage_cast(recipe, work);
        tr_chain_add_float(&recipe->staging, TR_STEP_exp_f32, work);
        recipe->family = plain_total_family(TR_SUM, work);
    } else {
        sum_of_squares(recipe, pass, work);
    }
    stage_mask(recipe, 0);
}
