#include "values.h"

#include <math.h>
#include <string.h>

int op_count(void)
{
    int count = 0;
    while (tr_describe_op((tr_op)(count + 1)))
        count++;
    return count;
}

int dtype_count(void)
{
    int count = 0;
    while (tr_describe_dtype((tr_dtype)(count + 1)))
        count++;
    return count;
}

tr_op plain_op(tr_op op)
{
    return tr_describe_op(op)->plain;
}

bool is_float(tr_dtype dtype)
{
    return tr_describe_dtype(dtype)->kind == TR_FLOATING;
}

bool is_signed(tr_dtype dtype)
{
    return tr_describe_dtype(dtype)->kind == TR_SIGNED;
}

/* The next two are for the float types that C lacks. */
static double small_float_value(element bits, const tr_dtype_info *type)
{
    const int digits = type->fraction_bits;
    const int top = (1 << type->exponent_bits) - 1;
    const int exponent = (int)(bits >> digits) & top;
    const double fraction = (double)(bits & ((1U << digits) - 1));
    const double magnitude = exponent == top ? (fraction == 0 ? INFINITY : NAN)
                             : exponent == 0 ? ldexp(fraction, 1 - top / 2 - digits)
                                             : ldexp(fraction + (1 << digits), exponent - top / 2 - digits);
    return bits >> (8 * type->size - 1) ? -magnitude : magnitude;
}

static element small_float_bits(double value, const tr_dtype_info *type)
{
    const int digits = type->fraction_bits;
    const int top = (1 << type->exponent_bits) - 1;
    const element infinity = (element)top << digits;
    if (isnan(value))
        return infinity | (element)1 << (digits - 1);
    const element sign = signbit(value) ? (element)1 << (8 * type->size - 1) : 0;
    if (isinf(value) || value == 0)
        return sign | (value == 0 ? 0 : infinity);
    const int exponent = ilogb(value) < 1 - top / 2 ? 1 - top / 2 : ilogb(value);
    const element bits =
        ((element)(exponent + top / 2 - 1) << digits) + (element)nearbyint(ldexp(fabs(value), digits - exponent));
    return sign | (bits < infinity ? bits : infinity);
}

double element_to_double(tr_dtype dtype, element bits)
{
    if (tr_dtype_size(dtype) < sizeof(float))
        return small_float_value(bits, tr_describe_dtype(dtype));
    const union {
        element bits;
        float narrow;
        double wide;
    } as = {bits};
    return dtype == TR_FLOAT32 ? as.narrow : as.wide;
}

static element wrap(tr_dtype dtype, uint64_t value)
{
    return value & UINT64_MAX >> (64 - 8 * tr_dtype_size(dtype));
}

wide_int element_to_integer(tr_dtype dtype, element bits)
{
    if (dtype == TR_BOOL)
        return bits != 0;
    const size_t width = 8 * tr_dtype_size(dtype);
    const bool negative = is_signed(dtype) && bits >> (width - 1);
    return (wide_int)bits - (negative ? (wide_int)1 << width : 0);
}

element element_from_double(tr_dtype dtype, double value)
{
    if (dtype == TR_BOOL)
        return value != 0;
    if (!is_float(dtype)) {
        const bool fits = value >= -0x1p63 && value < 0x1p64;
        return wrap(dtype, fits ? (uint64_t)(wide_int)value : (uint64_t)INT64_MIN);
    }
    if (tr_dtype_size(dtype) < sizeof(float))
        return small_float_bits(value, tr_describe_dtype(dtype));
    const double wide = isnan(value) ? NAN : value;
    const float narrow = (float)wide;
    return element_load(dtype == TR_FLOAT32 ? (const char *)&narrow : (const char *)&wide, tr_dtype_size(dtype), false);
}

/* As ml_dtypes does, everything reaches its types through float32. */
element element_cast(tr_dtype from, tr_dtype to, element bits)
{
    if (is_float(from)) {
        const double value = element_to_double(from, bits);
        return element_from_double(to, is_float(to) && to != TR_FLOAT16 && to != TR_FLOAT64 ? (float)value : value);
    }
    const wide_int value = element_to_integer(from, bits);
    if (is_float(to))
        return element_from_double(to, to == TR_FLOAT64 ? (double)value : (float)value);
    return to == TR_BOOL ? value != 0 : wrap(to, (uint64_t)value);
}

element element_load(const char *p, size_t size, bool swapped)
{
    element bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= (element)(unsigned char)p[swapped ? size - 1 - i : i] << 8 * i;
    return bits;
}

void element_store(char *p, size_t size, bool swapped, element bits)
{
    for (size_t i = 0; i < size; i++)
        p[swapped ? size - 1 - i : i] = (char)(bits >> 8 * i);
}

uint64_t random_next(uint64_t *state)
{
    uint64_t x = *state += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    return x ^ x >> 32;
}

int64_t random_below(uint64_t *state, int64_t limit)
{
    return (int64_t)(random_next(state) % (uint64_t)limit);
}

double random_unit(uint64_t *state)
{
    return (double)(random_next(state) >> 11) * 0x1p-53;
}
