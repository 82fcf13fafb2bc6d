#include "cpu/recipe.h"

#include <inttypes.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/status.h"
#include "core/types.h"
#include "cpu/family.h"
#include "runtime/fp_state.h"

/* The exponent of a float32 product, and the conversion of a 128-bit sum, are exact up to this many elements. */
#define MAX_WIDE_COUNT ((int64_t)1 << 41)

#define F(name) TR_FAMILY_##name
#define BY_DTYPE(b, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64)                                         \
    {                                                                                                                  \
        0, F(b), F(i8), F(i16), F(i32), F(i64), F(u8), F(u16), F(u32), F(u64), F(f16), F(bf16), F(f32), F(f64)         \
    }

#define BY_SIZE(half, f32, f64)                                                                                        \
    BY_DTYPE(top_8, top_8, top_16, top_32, top_64, top_8, top_16, top_32, top_64, half, half, f32, f64)

static const tr_family families[TR_OP_END][TR_DTYPE_END] = {
    [TR_SUM] = BY_DTYPE(sum_bool, sum_i8, sum_i16, sum_i32, add_i64, sum_u8, sum_u16, sum_u32, add_i64, sum_f16,
                        sum_bf16, add_f32, add_f64),
    [TR_MEAN] = BY_DTYPE(sum_bool, sum_i8, sum_i16, sum_i32, sum_i64, sum_u8, sum_u16, sum_u32, sum_u64, sum_f16,
                         sum_bf16, add_f32, add_f64),
    [TR_PROD] = BY_DTYPE(top_8, prod_i8, prod_i16, prod_i32, mul_i64, prod_u8, prod_u16, prod_u32, mul_i64, prod_f16,
                         prod_bf16, mul_f32, mul_f64),
    [TR_MAX] = BY_SIZE(max_half, max_f32, max_f64),
    [TR_MIN] = BY_SIZE(min_half, min_f32, min_f64),
    [TR_ANY] = BY_SIZE(top_16, top_32, top_64),
    [TR_ALL] = BY_SIZE(top_16, top_32, top_64),
};

static int value_bits(tr_dtype dtype)
{
    return dtype == TR_BOOL ? 1 : 8 * (int)tr_dtype_size(dtype);
}

/* Whether a float sum of these integers can never round, so that an integer sum has the same bits. */
static bool sums_exactly(const tr_request *request, int64_t count)
{
    const int digits = request->cast_to == TR_FLOAT64 ? 53 : request->cast_to == TR_FLOAT32 ? 24 : 0;
    return request->op != TR_PROD && !request->initial && value_bits(request->dtype) + tr_ceil_log2(count) <= digits;
}

/* The type that the kernels must read. Most casts need no pass of their own: truth, wrapping and widening are what
 * the kernels do anyway. */
static tr_dtype dtype_to_read(const tr_request *request, const tr_problem *problem)
{
    const tr_dtype from = request->dtype;
    const tr_dtype to = problem->result_dtype;
    if (from == TR_BOOL && request->op == TR_PROD && request->initial && to != TR_BOOL && !tr_is_float(to))
        return TR_UINT8;
    if (!request->cast_to || to == TR_BOOL)
        return from;
    if (!tr_is_float(from))
        return !tr_is_float(to) || sums_exactly(request, problem->reduced_count) ? from : to;
    const bool widens = (to == TR_FLOAT32 && tr_dtype_size(from) == 2) ||
                        (to == TR_FLOAT64 && from == TR_FLOAT32 && request->op != TR_PROD);
    return widens ? from : to;
}

static uint64_t neutral_bits(tr_op op, tr_dtype dtype, const void *initial)
{
    static const uint64_t float_ones[TR_DTYPE_END] = {
        [TR_FLOAT16] = 0x3c00, [TR_BFLOAT16] = 0x3f80, [TR_FLOAT32] = 0x3f800000, [TR_FLOAT64] = 0x3ff0000000000000};
    uint64_t bits = 0;
    if (op == TR_MAX || op == TR_MIN)
        memcpy(&bits, initial, tr_dtype_size(dtype));
    else if (op == TR_PROD || op == TR_ALL)
        bits = tr_is_float(dtype) ? float_ones[dtype] : 1;
    else if (tr_is_float(dtype))
        bits = (uint64_t)1 << (value_bits(dtype) - 1);
    return bits;
}

static tr_key key_for(tr_op op, tr_dtype dtype)
{
    const uint64_t sign = (uint64_t)1 << (8 * tr_dtype_size(dtype) - 1);
    const uint64_t reverse = op == TR_MAX || op == TR_ANY ? 0 : UINT64_MAX;
    const bool truth = op == TR_ANY || op == TR_ALL || dtype == TR_BOOL;
    if (tr_is_float(dtype) && !truth) /* the turn takes the lowest value, an infinity, to the lowest key */
        return (tr_key){.flip = reverse, .turn = dtype == TR_FLOAT16 ? -0x3ff : -0x7f, .limit = sign - 1};
    return (tr_key){.keep = tr_is_float(dtype) ? sign - 1 : UINT64_MAX,
                    .flip = reverse ^ (truth || tr_is_unsigned(dtype) ? sign : 0),
                    .limit = truth && !reverse ? sign : sign - 2};
}

/* Integer states take the value in their own lanes; the upper bytes of a narrow result do not matter. */
static void set_initial(tr_recipe *recipe, const void *initial)
{
    const tr_dtype dtype = recipe->result_dtype;
    recipe->initial_family = tr_is_float(dtype)   ? families[recipe->op][dtype]
                             : recipe->value_bits ? TR_FAMILY_add_i64
                                                  : tr_families[recipe->family].algebra;
    memset(recipe->initial, 0, sizeof recipe->initial);
    for (int i = 0; i < TR_MAX_VECTOR_BYTES; i += tr_families[recipe->initial_family].input_bytes)
        memcpy(recipe->initial + i, initial, tr_dtype_size(dtype));
}

tr_status tr_recipe_init(tr_recipe *recipe, const tr_request *request, const tr_problem *problem)
{
    const tr_dtype result = problem->result_dtype;
    const tr_dtype read = dtype_to_read(request, problem);
    tr_op op = request->op;
    if (request->cast_to == TR_BOOL)
        op = op == TR_PROD ? TR_ALL : TR_ANY;
    else if (op == TR_MEAN && !tr_is_float(result))
        op = TR_SUM;

    *recipe = (tr_recipe){.op = request->op,
                          .result_dtype = result,
                          .reduced_count = problem->reduced_count,
                          .masked = request->mask_strides != NULL,
                          .family = families[op][read]};
    if (recipe->family == TR_FAMILY_add_f32 && result == TR_FLOAT64)
        recipe->family = TR_FAMILY_sum_f32_in_f64;
    if (tr_families[recipe->family].traits & TR_ORDERED)
        recipe->fp_flags = op == TR_PROD ? TR_FP_OVERFLOW | TR_FP_UNDERFLOW : TR_FP_OVERFLOW;
    if (tr_families[recipe->family].traits & TR_KEYED) {
        recipe->key = key_for(op, read);
        recipe->state_key = (tr_key){.keep = UINT64_MAX, .limit = recipe->key.limit};
    }
    if ((op == TR_SUM || op == TR_MEAN) && !tr_is_float(read)) {
        recipe->value_bits = value_bits(read);
        recipe->widest = op == TR_MEAN ? TR_FAMILY_add_i128 : TR_FAMILY_add_i64;
    }

    tr_chain_add_cast(&recipe->staging, request->dtype, read);
    if (request->mask_strides) {
        tr_chain_add(&recipe->staging, (tr_step)(TR_STEP_mask_8 + __builtin_ctzl(tr_dtype_size(read))));
        recipe->neutral = neutral_bits(op, read, request->initial);
    }
    if (request->initial)
        set_initial(recipe, request->initial);
    const double divisor = request->op == TR_MEAN ? (double)problem->reduced_count : 1;
    recipe->finish_args = (tr_step_args){.zero = (op == TR_SUM || op == TR_MEAN) && !request->initial ? 0.0 : -0.0,
                                         .scale = 1 / divisor,
                                         .divisor = divisor,
                                         .flip = recipe->key.flip,
                                         .turn = recipe->key.turn};

    const tr_family algebra = tr_families[recipe->family].algebra;
    if (problem->reduced_count > MAX_WIDE_COUNT && (algebra == TR_FAMILY_mul_f32 || algebra == TR_FAMILY_add_i128))
        return TR_FAIL(TR_TOO_LARGE, "the %s of %" PRId64 " %s values is past the limit of 2^41 for one result",
                       tr_op_name(op), problem->reduced_count, tr_dtype_name(read));
    return TR_OK;
}

static tr_dtype finish_floats(tr_chain *chain, const tr_recipe *recipe, tr_family algebra)
{
    const bool single = tr_families[algebra].lane_bytes == 4;
    if (algebra == TR_FAMILY_add_scaled_f32 || algebra == TR_FAMILY_add_scaled_f64)
        tr_chain_add(chain, single ? TR_STEP_unscale_f32 : TR_STEP_unscale_f64);
    else if (algebra == TR_FAMILY_mul_split_f32 || algebra == TR_FAMILY_mul_split_f64)
        tr_chain_add(chain, single ? TR_STEP_join_f32 : TR_STEP_join_f64);
    else if (recipe->op != TR_MEAN || (!recipe->masked && __builtin_popcountll((uint64_t)recipe->reduced_count) == 1))
        tr_chain_add(chain, single ? TR_STEP_total_f32 : TR_STEP_total_f64);
    else if (!single)
        tr_chain_add(chain, TR_STEP_mean_f64);
    else /* Dividing by a count that float32 holds exactly gives the bits of dividing in float64. */
        tr_chain_add(chain,
                     recipe->masked || recipe->reduced_count > 1 << 24 ? TR_STEP_mean_f32_in_f64 : TR_STEP_mean_f32);
    return single ? TR_FLOAT32 : TR_FLOAT64;
}

/* `sum` is the type that the total is in by now. */
static tr_dtype divide_integers(tr_chain *chain, tr_dtype sum)
{
    if (sum == TR_INT16 || sum == TR_INT32) {
        tr_chain_add(chain, sum == TR_INT16 ? TR_STEP_mean_i16 : TR_STEP_mean_i32);
    } else {
        tr_chain_add_cast(chain, sum, TR_FLOAT64);
        tr_chain_add(chain, TR_STEP_mean_f64);
    }
    return TR_FLOAT64;
}

static tr_dtype finish_integers(tr_chain *chain, const tr_recipe *recipe, tr_family algebra)
{
    const tr_dtype result = recipe->result_dtype;
    const int size_index = __builtin_ctz((unsigned)tr_families[algebra].lane_bytes);
    tr_dtype dtype = (tr_dtype)(TR_INT8 + size_index);
    if (algebra == TR_FAMILY_add_i128) {
        tr_chain_add(chain, TR_STEP_i128_to_f64);
        dtype = TR_FLOAT64;
    } else if (tr_families[algebra].traits & TR_KEYED) {
        const bool truth = result == TR_BOOL || recipe->op == TR_PROD;
        tr_chain_add(chain, (tr_step)((truth ? TR_STEP_key_truth_8 : TR_STEP_unkey_8) + size_index));
        dtype = truth && result != TR_BOOL ? TR_INT8 : result;
    }
    if (recipe->op != TR_MEAN)
        return dtype;
    if (tr_is_float(result))
        return divide_integers(chain, dtype);
    tr_chain_add_cast(chain, dtype, result);
    return divide_integers(chain, result);
}

tr_chain tr_recipe_finish(const tr_recipe *recipe, tr_family algebra)
{
    tr_chain chain = {0};
    const tr_dtype result = recipe->result_dtype;
    const bool extreme = recipe->op == TR_MAX || recipe->op == TR_MIN;
    if (extreme && (result == TR_FLOAT16 || result == TR_BFLOAT16))
        tr_chain_add(&chain, result == TR_FLOAT16 ? TR_STEP_unkey_f16 : TR_STEP_unkey_bf16);
    else if (recipe->fp_flags || (extreme && tr_is_float(result)))
        tr_chain_add_cast(&chain, finish_floats(&chain, recipe, algebra), result);
    else
        tr_chain_add_cast(&chain, finish_integers(&chain, recipe, algebra), result);
    return chain;
}
