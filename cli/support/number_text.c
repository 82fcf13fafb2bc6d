/* printf has no "as few digits as identify the value", and searching with it takes microseconds a value. So: scale the
 * range of reals that round to the value by a power of ten, and drop digits while a whole number stays inside. */
#include "support/number_text.h"

#include <string.h>

__extension__ typedef unsigned __int128 uint128;

/* mantissa * 2^exponent, with the mantissa in [2^122, 2^123) */
typedef struct power {
    uint128 mantissa;
    int exponent;
} power;

/* digits * 10^exponent */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

enum { MAX_POWER = 326, POWER_BITS = 123 };

/* Each step loses under 2^-121 of the value, so every entry is good to 2^-112. */
static power next_power(power from, bool up)
{
    power to = up ? (power){from.mantissa * 10, from.exponent} : (power){(from.mantissa << 4) / 10, from.exponent - 4};
    for (; to.mantissa >> POWER_BITS; to.exponent++)
        to.mantissa >>= 1;
    return to;
}

static power power_of_ten(int exponent)
{
    static power table[2 * MAX_POWER + 1];
    power *const one = table + MAX_POWER;
    if (!one->mantissa) {
        *one = (power){(uint128)1 << (POWER_BITS - 1), 1 - POWER_BITS};
        for (int i = 1; i <= MAX_POWER; i++) {
            one[i] = next_power(one[i - 1], true);
            one[-i] = next_power(one[1 - i], false);
        }
    }
    return one[exponent];
}

/* count * 2^exponent * factor, with 64 bits after the point. The caller's factors keep `shift` within 54 to 57. */
static uint128 scale(uint64_t count, int exponent, power factor)
{
    const int shift = -(factor.exponent + exponent + 64);
    const uint128 high = (factor.mantissa >> 64) * count;
    const uint128 low = (uint128)(uint64_t)factor.mantissa * count;
    return (high << (64 - shift)) + (low >> shift);
}

/* For mantissa * 2^exponent. At a power of two, the float below is half as far away as the one above. */
static decimal shortest(uint64_t mantissa, int exponent, bool closer_below)
{
    /* 78913 / 2^18 is log10(2). Neighbouring floats end up 10 to 100 apart. */
    int tens = (exponent * 78913 >> 18) - 1;
    const power factor = power_of_ten(-tens);
    /* The ends of the range are left out, by a margin above the scaling's error: 2^-112 of at most 2^60. */
    const uint128 margin = 1 << 16;
    uint64_t below = (uint64_t)((scale(4 * mantissa - (closer_below ? 1 : 2), exponent - 2, factor) + margin) >> 64);
    uint64_t last = (uint64_t)((scale(4 * mantissa + 2, exponent - 2, factor) - margin) >> 64);
    uint64_t unit = 1;
    for (; last / 10 > below / 10; tens++) {
        below /= 10;
        last /= 10;
        unit *= 10;
    }
    /* Of the numbers in (below, last], take the nearest, and the even one in a tie. */
    const uint128 raised = scale(4 * mantissa, exponent - 2, factor) + ((uint128)unit << 63) + margin;
    uint64_t nearest = (uint64_t)(raised >> 64) / unit;
    if (raised - ((uint128)(nearest * unit) << 64) < 2 * margin)
        nearest &= ~(uint64_t)1;
    return (decimal){nearest <= below ? below + 1 : nearest > last ? last : nearest, tens};
}

static char *put(char *text, const char *from, int length)
{
    memcpy(text, from, (size_t)length);
    return text + length;
}

static char *format_unsigned(char *text, uint64_t value)
{
    char digits[20];
    int start = sizeof digits;
    do {
        digits[--start] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    return put(text, digits + start, (int)sizeof digits - start);
}

static char *format_decimal(char *text, decimal value)
{
    char digits[CLI_NUMBER_BYTES];
    const int length = (int)(format_unsigned(digits, value.digits) - digits);
    const int point = length + value.exponent;
    if (point > -4 && point <= 0)
        return put(put(text, "0.000", 2 - point), digits, length);
    if (point > 0 && point < length && point <= 16)
        return put(put(put(text, digits, point), ".", 1), digits + point, length - point);
    *text++ = digits[0];
    if (length > 1)
        text = put(put(text, ".", 1), digits + 1, length - 1);
    const int magnitude = point > 0 ? point - 1 : 1 - point;
    text = put(text, point > 0 ? "e+0" : "e-0", magnitude < 10 ? 3 : 2);
    return format_unsigned(text, (uint64_t)magnitude);
}

/* The value if it is a whole number under 10^16, or else 0. */
static uint64_t as_whole_number(uint64_t mantissa, int exponent)
{
    if (exponent >= 64 || exponent < -__builtin_ctzll(mantissa))
        return 0;
    const uint128 whole = exponent < 0 ? mantissa >> -exponent : (uint128)mantissa << exponent;
    return whole < 10000000000000000 ? (uint64_t)whole : 0;
}

static char *format_float(char *text, const tr_dtype_info *type, uint64_t bits)
{
    const int exponent_bits = type->exponent_bits;
    const int fraction_bits = type->fraction_bits;
    const uint64_t hidden_bit = (uint64_t)1 << fraction_bits;
    const uint64_t fraction = bits & (hidden_bit - 1);
    const int all_ones = (1 << exponent_bits) - 1;
    const int biased = (int)(bits >> fraction_bits) & all_ones;
    if (biased == all_ones && fraction)
        return put(text, "nan", 3);
    if (bits >> (fraction_bits + exponent_bits))
        *text++ = '-';
    if (biased == all_ones)
        return put(text, "inf", 3);
    const uint64_t mantissa = biased ? hidden_bit | fraction : fraction;
    if (!mantissa)
        return put(text, "0.0", 3);
    const int exponent = (biased ? biased : 1) - all_ones / 2 - fraction_bits;
    /* Whole numbers are written in full: float16's 65504 would otherwise read 65500.0. */
    const uint64_t whole = as_whole_number(mantissa, exponent);
    if (whole)
        return put(format_unsigned(text, whole), ".0", 2);
    return format_decimal(text, shortest(mantissa, exponent, !fraction && biased > 1));
}

static uint64_t load(const char *item, size_t bytes)
{
    uint64_t bits = 0;
    memcpy((char *)&bits + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof bits - bytes : 0), item, bytes);
    return bits;
}

char *cli_format_item(char *text, tr_dtype dtype, const char *item, size_t bytes)
{
    const uint64_t bits = load(item, bytes);
    const uint64_t sign = (uint64_t)1 << (8 * bytes - 1);
    const tr_dtype_info *const type = tr_describe_dtype(dtype);
    if (type->kind == TR_BOOLEAN)
        return stpcpy(text, bits ? "True" : "False");
    if (type->kind == TR_FLOATING)
        return format_float(text, type, bits);
    const bool is_negative = type->kind == TR_SIGNED && (bits & sign);
    return is_negative ? format_unsigned(stpcpy(text, "-"), 2 * sign - bits) : format_unsigned(text, bits);
}
