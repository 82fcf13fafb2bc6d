/* Integer helpers for counts that are not negative. */
#ifndef TR_CORE_ARITHMETIC_H
#define TR_CORE_ARITHMETIC_H

#include <stdint.h>

static inline int64_t tr_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t tr_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t tr_ceil_div(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}

static inline int64_t tr_round_up(int64_t a, int64_t multiple)
{
    return tr_ceil_div(a, multiple) * multiple;
}

static inline int64_t tr_round_down(int64_t a, int64_t multiple)
{
    return a / multiple * multiple;
}

/* For n of at least 1. */
static inline int tr_floor_log2(int64_t n)
{
    return 63 - __builtin_clzll((unsigned long long)n);
}

/* Returns the lowest `bits` of a number, in the opposite order. */
static inline int64_t tr_reversed_bits(int64_t number, int bits)
{
    int64_t reversed = 0;
    for (int bit = 0; bit < bits; bit++)
        reversed |= (number >> bit & 1) << (bits - 1 - bit);
    return reversed;
}

static inline int tr_ceil_log2(int64_t n)
{
    return n <= 1 ? 0 : tr_floor_log2(n - 1) + 1;
}

#endif
