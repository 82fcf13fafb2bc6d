#include "cpu/ops/casts.h"

#include <string.h>

#include "cpu/ops/choose.h"

/* This and the next two add one map on the way to a type, and return the type that it leaves. */
static tr_dtype through(tr_chain *chain, tr_map map, tr_dtype reached)
{
    tr_chain_add(chain, map);
    return reached;
}

static tr_dtype cast_from_float(tr_chain *chain, tr_dtype from, tr_dtype to)
{
    if (from == TR_FLOAT16 || from == TR_BFLOAT16)
        return through(chain, from == TR_FLOAT16 ? M(f16_to_f32) : M(bf16_to_f32), TR_FLOAT32);
    if (from == TR_FLOAT32 && (to == TR_FLOAT16 || to == TR_BFLOAT16))
        return through(chain, to == TR_FLOAT16 ? M(f32_to_f16) : M(f32_to_bf16), to);
    if (!tr_is_float(to) && to != TR_BOOL) {
        const size_t size = tr_dtype_size(from);
        return tr_dtype_size(to) == 8 ? through(chain, MAP_BY_PRECISION(truncate_64, size), TR_INT64)
                                      : through(chain, MAP_BY_PRECISION(truncate_32, size), TR_INT32);
    }
    if (from == TR_FLOAT32)
        return through(chain, M(f32_to_f64), TR_FLOAT64);
    if (from != TR_FLOAT64)
        return through(chain, TR_NO_MAP, to);
    if (tr_is_float(to))
        return through(chain, to == TR_FLOAT16 ? M(f64_to_odd_f32) : M(f64_to_f32), TR_FLOAT32);
    return through(chain, M(truth_f64), to);
}

static tr_dtype cast_from_integer(tr_chain *chain, tr_dtype from, tr_dtype to)
{
    const size_t from_size = tr_dtype_size(from);
    const size_t integer_size = tr_is_float(to) ? 0 : tr_dtype_size(to);
    if (to == TR_BOOL || (from == TR_BOOL && integer_size == 1))
        return through(chain, MAP_BY_SIZE(truth, from_size), to);
    if (integer_size == from_size)
        return to;
    switch (from) {
    case TR_BOOL:
        return through(chain, M(bool_to_i32), TR_INT32);
    case TR_UINT8:
        return through(chain, M(u8_to_i32), TR_INT32);
    case TR_UINT16:
        return through(chain, M(u16_to_i32), TR_INT32);
    case TR_INT8:
        return integer_size == 8 ? through(chain, M(i8_to_i64), to) : through(chain, M(i8_to_i32), TR_INT32);
    case TR_INT16:
        return integer_size == 8 ? through(chain, M(i16_to_i64), to) : through(chain, M(i16_to_i32), TR_INT32);
    case TR_UINT32:
        if (integer_size == 0)
            return to == TR_FLOAT64 ? through(chain, M(u32_to_f64), to) : through(chain, M(u32_to_f32), TR_FLOAT32);
        return integer_size == 1 || integer_size == 2 ? TR_INT32 : through(chain, M(u32_to_i64), TR_INT64);
    case TR_INT32:
        if (integer_size == 0)
            return to == TR_FLOAT64 ? through(chain, M(i32_to_f64), to) : through(chain, M(i32_to_f32), TR_FLOAT32);
        return through(chain, integer_size == 1 ? M(i32_to_i8) : integer_size == 2 ? M(i32_to_i16) : M(i32_to_i64), to);
    case TR_INT64:
    case TR_UINT64:
        if (integer_size > 0)
            return through(chain, M(i64_to_i32), TR_INT32);
        if (to == TR_FLOAT64)
            return through(chain, from == TR_INT64 ? M(i64_to_f64) : M(u64_to_f64), to);
        return through(chain, from == TR_INT64 ? M(i64_to_f32) : M(u64_to_f32), TR_FLOAT32);
    default:
        return through(chain, TR_NO_MAP, to);
    }
}

/* The two maps of each type that is computed as float32. */
#define CASTS_OF_TYPE(id, name, kind, size, exponent_bits, computed_as, ...) [TR_##id] = {CASTS_AS_##computed_as(id)},
#define CASTS_AS_ITSELF(id) TR_NO_MAP, TR_NO_MAP
#define CASTS_AS_FLOAT32(id) M(widen_##id), M(narrow_##id)
static const struct {
    tr_map widen, narrow;
} outer_casts[TR_DTYPE_END] = {TR_TYPE_TABLE(CASTS_OF_TYPE)};

void tr_chain_add_cast(tr_chain *chain, tr_dtype from, tr_dtype to)
{
    if (from == to)
        return;
    if (outer_casts[from].widen)
        from = through(chain, outer_casts[from].widen, tr_dtypes[from].computed_as);
    const tr_dtype goal = tr_dtypes[to].computed_as;
    while (from != goal)
        from = tr_is_float(from) ? cast_from_float(chain, from, goal) : cast_from_integer(chain, from, goal);
    if (outer_casts[to].narrow)
        tr_chain_add(chain, outer_casts[to].narrow);
}

double tr_float_value(tr_dtype dtype, const void *element)
{
    const tr_dtype_info *type = &tr_dtypes[dtype];
    assert(type->kind == TR_FLOATING);
    uint64_t bits = 0;
    memcpy(&bits, element, type->size);
    const uint64_t hidden_bit = (uint64_t)1 << type->fraction_bits;
    const uint64_t fraction = bits & (hidden_bit - 1);
    const int highest = (1 << type->exponent_bits) - 1;
    const int exponent = (int)(bits >> type->fraction_bits) & highest;
    const double sign = bits >> (8 * type->size - 1) ? -1 : 1;
    if (exponent == highest)
        return fraction ? (double)NAN : sign * (double)INFINITY;

    /* Planning runs in the caller's floating-point mode, which may flush a subnormal product to zero. */
    if (dtype == TR_FLOAT64) {
        double value = 0;
        memcpy(&value, element, sizeof value);
        return value;
    }
    const double significand = (double)(exponent ? hidden_bit | fraction : fraction);
    return sign * ldexp(significand, (exponent ? exponent : 1) - highest / 2 - type->fraction_bits);
}
