#include "cuda/recipe.h"

#include <inttypes.h>
#include <string.h>

#include "core/status.h"
#include "core/types.h"

/* A 128-bit sum converts exactly up to this many elements. */
#define MAX_MEAN_COUNT ((int64_t)1 << 41)

static bool is_arithmetic(tr_op op)
{
    return op == TR_SUM || op == TR_MEAN || op == TR_PROD;
}

/* The casts that change only how a result is stored. */
static bool cast_is_free(const tr_request *request)
{
    const tr_dtype from = request->dtype;
    const tr_dtype to = request->cast_to;
    if (tr_is_float(from))
        return to == from || (to == TR_FLOAT32 && tr_dtype_size(from) == 2);
    return request->op != TR_MEAN && to != TR_BOOL && !tr_is_float(to);
}

static tr_status check_support(const tr_request *request)
{
    if (!(tr_ops[request->op].traits & TR_ON_CUDA))
        return TR_FAIL(TR_UNSUPPORTED, "the GPU does not do %s", tr_op_name(request->op));
    if (tr_dtypes[request->dtype].computed_as != request->dtype)
        return TR_FAIL(TR_UNSUPPORTED, "the GPU does not take %s", tr_dtype_name(request->dtype));
    if (request->mask_strides)
        return TR_FAIL(TR_UNSUPPORTED, "the GPU does not take a mask");
    if (request->byte_swapped && tr_dtype_size(request->dtype) > 1)
        return TR_FAIL(TR_UNSUPPORTED, "the GPU does not take byte-swapped input");
    if (request->cast_to && !cast_is_free(request))
        return TR_FAIL(TR_UNSUPPORTED, "the GPU does not cast %s to %s for a %s", tr_dtype_name(request->dtype),
                       tr_dtype_name(request->cast_to), tr_op_name(request->op));
    return TR_OK;
}

static tr_cuda_algebra choose_algebra(tr_op op, tr_dtype dtype, int64_t count)
{
    const int bits = 8 * (int)tr_dtype_size(dtype);
    if (tr_is_float(dtype) && (op == TR_MAX || op == TR_MIN))
        return bits == 64 ? TR_CUDA_top_f64 : TR_CUDA_top_f32;
    if (!is_arithmetic(op))
        return bits == 64 ? TR_CUDA_top_u64 : TR_CUDA_top_u32;
    if (op == TR_PROD)
        return tr_is_float(dtype) ? TR_CUDA_prod_f64 : TR_CUDA_prod_i64;
    if (tr_is_float(dtype))
        return bits == 64 ? TR_CUDA_sum_f64 : dtype == TR_FLOAT16 ? TR_CUDA_sum_f16 : TR_CUDA_sum_f32;
    const bool may_wrap = bits == 64 || (bits == 32 && count > INT32_MAX);
    return op == TR_MEAN && may_wrap ? TR_CUDA_sum_i128 : TR_CUDA_sum_i64;
}

/* Keys are made from an element's bits, and 64-bit arithmetic wraps alike with either sign. */
static tr_dtype read_as(tr_cuda_algebra algebra, tr_dtype dtype)
{
    static const tr_dtype bits_of_size[] = {[1] = TR_UINT8, [2] = TR_UINT16, [4] = TR_UINT32, [8] = TR_UINT64};
    const bool only_bits =
        algebra == TR_CUDA_top_u32 || algebra == TR_CUDA_top_u64 || (dtype == TR_INT64 && algebra != TR_CUDA_sum_i128);
    return only_bits ? bits_of_size[tr_dtype_size(dtype)] : dtype;
}

static void choose_key(tr_cuda_recipe *recipe, tr_op op, tr_dtype dtype)
{
    const uint64_t sign = (uint64_t)1 << (8 * tr_dtype_size(dtype) - 1);
    const uint64_t ones = sign | (sign - 1);
    const bool seeks_least = op == TR_MIN || op == TR_ALL;
    recipe->sign = seeks_least ? -1 : 1;
    recipe->keep = tr_is_float(dtype) ? sign - 1 : ones;
    recipe->flip = seeks_least ? ones : 0;
    if (recipe->result_dtype != TR_BOOL && !tr_is_unsigned(dtype))
        recipe->flip ^= sign;
}

tr_status tr_cuda_recipe_init(tr_cuda_recipe *recipe, const tr_request *request, const tr_problem *problem)
{
#define TRAITS(name, bytes, ordered) {bytes, ordered},
    static const struct {
        int state_bytes;
        bool ordered;
    } traits[] = {TR_CUDA_ALGEBRAS(TRAITS)};

    TR_TRY(check_support(request));
    const tr_op op = request->op;
    if (op == TR_MEAN && !tr_is_float(request->dtype) && problem->reduced_count > MAX_MEAN_COUNT)
        return TR_FAIL(TR_TOO_LARGE, "the GPU does not take a mean of %" PRId64 " integers: the limit is 2^41",
                       problem->reduced_count);
    const tr_cuda_algebra algebra = choose_algebra(op, request->dtype, problem->reduced_count);
    *recipe = (tr_cuda_recipe){.algebra = algebra,
                               .dtype = read_as(algebra, request->dtype),
                               .result_dtype = problem->result_dtype,
                               .state_bytes = traits[algebra].state_bytes,
                               .result_bytes = (int)tr_dtype_size(problem->result_dtype),
                               .ordered = traits[algebra].ordered,
                               .averages = op == TR_MEAN,
                               .has_initial = request->initial || op == TR_SUM || op == TR_MEAN, /* sums start at +0 */
                               .divisor = (double)problem->reduced_count};
    if (request->initial)
        memcpy(&recipe->initial, request->initial, (size_t)recipe->result_bytes);
    if (!is_arithmetic(op))
        choose_key(recipe, op, request->dtype);
    return TR_OK;
}
