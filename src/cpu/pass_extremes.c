/* Maxima, minima and their indices. */
#include "core/arithmetic.h"
#include "cpu/pass_parts.h"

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

/* Beside a key in so many bits, with one to spare for the rows that only pad a block. */
static bool has_room_for_index(tr_dtype dtype, int64_t count, int bits)
{
    return 8 * (int)tr_dtype_size(dtype) + tr_ceil_log2(count) < bits;
}

static void plan_locating(tr_recipe *recipe, int64_t count)
{
    const size_t size = tr_dtype_size(recipe->staged);
    const bool narrow = has_room_for_index(recipe->staged, count, 32);
    const uint64_t all = narrow ? UINT32_MAX : UINT64_MAX;
    recipe->locate = (tr_step)((narrow ? TR_STEP_locate_narrowly_8 : TR_STEP_locate_8) + __builtin_ctzl(size));
    if (recipe->family == F(first_f32) || recipe->family == F(first_f64))
        recipe->locate = size == 4 ? TR_STEP_locate_f32 : TR_STEP_locate_f64;
    recipe->located = narrow ? F(top_32) : size < 8 ? F(top_64) : F(top_128);
    recipe->state_key.limit = all >> 1;
    recipe->args.index_mask = size == 8 ? INT64_MAX : all >> 8 * size;
}

void tr_pass_index(tr_recipe *recipe, const tr_pass *pass)
{
    const bool larger = pass->op == TR_ARGMAX;
    begin(recipe, pass, tr_op_name(pass->op), TR_END_INDEX);
    if (tr_dtype_size(pass->dtype) < 8 && !has_room_for_index(pass->dtype, pass->count, 64))
        stage_cast(recipe, TR_FLOAT64);

    const tr_dtype dtype = recipe->staged;
    tr_key *key = &recipe->args.key;
    if (dtype >= TR_FLOAT32 && !pass->skips_nan) {
        recipe->family = for_size(F(first_f32), dtype);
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
    plan_locating(recipe, pass->count);
}
