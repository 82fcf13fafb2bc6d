/* What the kinds of pass share: choosing families, bit patterns, and staging. */
#ifndef TR_CPU_PASS_PARTS_H
#define TR_CPU_PASS_PARTS_H

#include <string.h>

#include "core/arithmetic.h"
#include "core/types.h"
#include "cpu/family.h"
#include "cpu/pass.h"

#define F(name) TR_FAMILY_##name

/* Families that differ only in float type or lane size follow each other in their list. */
static inline tr_family for_float(tr_family f16, tr_dtype dtype)
{
    return (tr_family)(f16 + (dtype - TR_FLOAT16));
}

static inline tr_family for_size(tr_family smallest, tr_dtype dtype)
{
    const int steps = __builtin_ctzl(tr_dtype_size(dtype)) - __builtin_ctz((unsigned)tr_families[smallest].input_bytes);
    return (tr_family)(smallest + steps);
}

static inline uint64_t sign_bit(tr_dtype dtype)
{
    return (uint64_t)1 << (8 * tr_dtype_size(dtype) - 1);
}

/* For a float type; 0 otherwise. */
static inline uint64_t infinity_bits(tr_dtype dtype)
{
    static const uint64_t bits[TR_DTYPE_END] = {
        [TR_FLOAT16] = 0x7c00, [TR_BFLOAT16] = 0x7f80, [TR_FLOAT32] = 0x7f800000, [TR_FLOAT64] = 0x7ff0000000000000};
    return bits[dtype];
}

static inline uint64_t nonzero_bits(tr_dtype dtype)
{
    return tr_is_float(dtype) ? sign_bit(dtype) - 1 : UINT64_MAX;
}

static inline int value_bits(tr_dtype dtype)
{
    return dtype == TR_BOOL ? 1 : 8 * (int)tr_dtype_size(dtype);
}

/* Whether a float sum of these integers can never round, so that an integer sum has the same bits. */
static inline bool sums_exactly(const tr_pass *pass)
{
    const int digits = pass->cast_to == TR_FLOAT64 ? 53 : pass->cast_to == TR_FLOAT32 ? 24 : 0;
    return pass->op != TR_PROD && !pass->initial && value_bits(pass->dtype) + tr_ceil_log2(pass->count) <= digits;
}

static inline void begin(tr_recipe *recipe, const tr_pass *pass, const char *purpose, tr_ending ending)
{
    *recipe = (tr_recipe){.purpose = purpose, .masked = pass->masked, .staged = pass->dtype, .outlet_count = 1};
    recipe->outlets[0] = (tr_outlet){.ending = ending, .dtype = pass->result};
    recipe->state_key = recipe->args.key = (tr_key){.keep = UINT64_MAX};
    recipe->args.key.skip = pass->skips_nan ? UINT64_MAX : 0;
    recipe->args.skips_nan = pass->skips_nan;
    recipe->args.zero = -0.0;
    recipe->args.count = (double)pass->count;
    recipe->args.scale = recipe->args.divisor = 1;
}

static inline void stage_cast(tr_recipe *recipe, tr_dtype to)
{
    tr_chain_add_cast(&recipe->staging, recipe->staged, to);
    recipe->staged = to;
}

static inline void stage_magnitude(tr_recipe *recipe)
{
    const tr_dtype dtype = recipe->staged;
    if (dtype == TR_BOOL || tr_is_unsigned(dtype))
        return;
    tr_chain_add_sized(&recipe->staging, tr_is_float(dtype) ? TR_STEP_unsigned_8 : TR_STEP_magnitude_8,
                       tr_dtype_size(dtype));
    recipe->staged = tr_is_float(dtype) ? dtype : (tr_dtype)(dtype + (TR_UINT8 - TR_INT8));
}

static inline void stage_mask(tr_recipe *recipe, uint64_t neutral)
{
    if (recipe->masked)
        tr_chain_add_sized(&recipe->staging, TR_STEP_mask_8, tr_dtype_size(recipe->staged));
    recipe->args.neutral = neutral;
}

/* Integer lanes may be wider than the result; their upper bytes do not matter. */
static inline void set_initial(tr_recipe *recipe, const tr_pass *pass, tr_family family)
{
    recipe->initial_family = pass->initial ? family : TR_NO_FAMILY;
    for (int i = 0; pass->initial && i < TR_MAX_VECTOR_BYTES; i += tr_families[family].input_bytes)
        memcpy(recipe->initial + i, pass->initial, tr_dtype_size(pass->result));
}

static inline void truth_of(tr_recipe *recipe, const tr_pass *pass, bool all)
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

#endif
