/* Maps from exact sums of integers and of their squares to variances. The numerator of a variance,
 * count * squares - sum^2, is computed exactly and rounded once. */
#include "cpu/kernels/numbers.h"

__extension__ typedef unsigned __int128 uint128;

INLINE uint128 join_words(uint64_t low, uint64_t high)
{
    return (uint128)high << 64 | low;
}

/* Rounds high * 2^128 + low to the nearest float64. Bits that are shifted out leave a trace in the lowest one. */
INLINE double long_to_f64(uint128 low, uint128 high)
{
    if (!high && !(low >> 106))
        return int128_to_f64((uint64_t)low, (uint64_t)(low >> 64));
    uint64_t exponent = 1023 + 65;
    if (UNLIKELY(high >> 64)) {
        low = high << 64 | low >> 64 | ((uint64_t)low != 0);
        high >>= 64;
        exponent += 64;
    }
    /* Random 64-bit integers put a numerator on either side of 2^128, so choosing its top two words takes no branch. */
    const uint64_t is_long = -(uint64_t)((uint64_t)high != 0);
    const uint64_t middle = (uint64_t)(low >> 64);
    const uint64_t first = (uint64_t)high | (middle & ~is_long);
    const uint64_t second = ((middle | ((uint64_t)low != 0)) & is_long) | ((uint64_t)low & ~is_long);
    const int zeros = __builtin_clzll(first);
    const uint64_t top = first << zeros | second >> 1 >> (63 - zeros);
    const int64_t kept = (int64_t)(top >> 1 | (top & 1) | (second << zeros != 0));
    return (double)kept * BIT_CAST(double, uint64_t, (exponent + (is_long & 64) - (uint64_t)zeros) << 52);
}

/* For count * squares below 2^128. The square of the sum is never above that product. */
INLINE double numerator(double count, uint128 sum, uint128 squares)
{
    return long_to_f64((uint64_t)(int64_t)count * squares - sum * sum, 0);
}

/* `sum` is signed, and the squares are top * 2^128 + rest. The upper halves of both products are worked out by words.
 */
INLINE double long_numerator(double count, uint128 sum, uint128 rest, uint64_t top)
{
    const uint128 n = (uint64_t)(int64_t)count;
    if (!top && !(rest >> 72)) /* no count is above 2^56 */
        return numerator(count, sum, rest);
    const uint128 first_high = n * top + ((n * (uint64_t)(rest >> 64) + (n * (uint64_t)rest >> 64)) >> 64);
    const uint128 sign = -(sum >> 127);
    const uint128 magnitude = (sum ^ sign) - sign;
    const uint128 lower = (uint64_t)magnitude;
    const uint128 upper = magnitude >> 64;
    const uint128 second_high = upper * upper + ((2 * upper * lower + (lower * lower >> 64)) >> 64);
    return long_to_f64(n * rest - sum * sum, first_high - second_high - (n * rest < sum * sum));
}

/* Few instruction sets convert 64-bit integers, but below 2^51 they fit in the low bits of this number. */
INLINE double small_to_f64(int64_t x)
{
    return BIT_CAST(double, uint64_t, (uint64_t)x + 0x4338000000000000) - 0x1.8p52;
}

/* Returns the upper word of a sum, given its lower word and the sum of its terms' upper 32 bits. */
INLINE uint64_t upper_word(uint64_t low, int64_t uppers)
{
    return (uint64_t)(uppers >> 32) + (low < (uint64_t)uppers << 32);
}

/* The sum that two planes hold in that way, from plane `first` on. */
#define UPPER_WORD(first) upper_word(PLANE(uint64_t, first), PLANE(int64_t, (first) + 1))
#define SPLIT_SUM(first) join_words(PLANE(uint64_t, first), UPPER_WORD(first))

/* The squares are high * 2^64 + low. */
INLINE double split_numerator(double count, uint128 sum, uint128 low, uint128 high)
{
    const uint128 upper = high + (low >> 64);
    return long_numerator(count, sum, join_words((uint64_t)low, (uint64_t)upper), (uint64_t)(upper >> 64));
}

/* In the first two, count * squares is below 2^53, so float64 is exact. */
MAP(numerator_32, int32_t, double, COUNT *PLANE(int32_t, 1) - (double)x * x)
MAP(small_numerator, int64_t, double, COUNT *small_to_f64(PLANE(int64_t, 1)) - small_to_f64(x) * small_to_f64(x))
MAP(large_numerator_64, int64_t, double, numerator(COUNT, (uint128)x, PLANE(uint64_t, 1)))
MAP(large_numerator_96, int64_t, double, numerator(COUNT, (uint128)x, SPLIT_SUM(1)))
MAP(numerator_split, uint64_t, double, ((void)x, split_numerator(COUNT, SPLIT_SUM(0), SPLIT_SUM(2), SPLIT_SUM(4))))
MAP(split_sum, uint64_t, double, int128_to_f64(x, UPPER_WORD(0)))
MAP(numerator_192, uint64_t, double,
    long_numerator(COUNT, join_words(x, PLANE(uint64_t, 1)), join_words(PLANE(uint64_t, 2), PLANE(uint64_t, 3)),
                   PLANE(uint64_t, 4)))
MAP(divide_numerator, double, double, tidy_f64(x / (COUNT * DIVISOR)))

/* The bits that are set anywhere in a plane of 64-bit lanes. */
INLINE uint64_t bits_of_plane(const char *source, int plane, int64_t count, const tr_map_args *args)
{
    uint64_t bits = 0;
    for (int64_t i = 0; i < count; i++)
        bits |= ((const unaligned_uint64_t *)(source + plane * args->plane_stride))[i];
    return bits;
}

/* No vector holds 128-bit integers, so it pays to see whether a block of results can do without them. */
INLINE bool squares_are_small(const char *source, int64_t count, const tr_map_args *args)
{
    return (double)bits_of_plane(source, 1, count, args) * args->count < 0x1p51;
}

static void numerator_64(char *restrict target, const char *restrict source, int64_t count, const tr_map_args *args)
{
    (squares_are_small(source, count, args) ? small_numerator : large_numerator_64)(target, source, count, args);
}

static void numerator_96(char *restrict target, const char *restrict source, int64_t count, const tr_map_args *args)
{
    const bool unwrapped = bits_of_plane(source, 2, count, args) >> 31 == 0;
    (unwrapped && squares_are_small(source, count, args) ? small_numerator : large_numerator_96)(target, source, count,
                                                                                                 args);
}

static void numerator_low(char *restrict target, const char *restrict source, int64_t count, const tr_map_args *args)
{
    *args->inaccurate |= bits_of_plane(source, 3, count, args) != 0;
    numerator_96(target, source, count, args);
}

/* Adds a word and a carry of 0 or 1 to another word, and returns the next carry. */
INLINE uint64_t add_word(unaligned_uint64_t *sum, uint64_t term, uint64_t carry)
{
    const uint64_t uncarried = *sum + term;
    *sum = uncarried + carry;
    return (uint64_t)(uncarried < term) | (uint64_t)(uncarried + carry < carry);
}

/* A partial state is that of add_powers_64, or that of add_powers_192: the sum in two words, then the squares in three.
 */
PLANES_MAP(merge_powers_64, TARGET(uint64_t, 0) += PLANE(uint64_t, 0); TARGET(uint64_t, 1) += PLANE(uint64_t, 1))
#define ADD_WORD(plane, carry) add_word(&TARGET(uint64_t, plane), PLANE(uint64_t, plane), carry)
PLANES_MAP(merge_powers_192, ADD_WORD(1, ADD_WORD(0, 0)); ADD_WORD(4, ADD_WORD(3, ADD_WORD(2, 0))))

TR_INTEGER_VARIANCE_MAPS(EXPORT_MAP)
