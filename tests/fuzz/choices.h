/* A fuzzer's bytes, read as a series of choices. Once they run out every choice is 0, which is the plainest. */
#ifndef TESTS_FUZZ_CHOICES_H
#define TESTS_FUZZ_CHOICES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition)                                                                                             \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition), abort()))

typedef struct choices {
    const uint8_t *next, *end;
} choices;

static inline uint64_t choose_bytes(choices *c, int count)
{
    uint64_t value = 0;
    for (int i = 0; i < count && c->next < c->end; i++)
        value |= (uint64_t)*c->next++ << 8 * i;
    return value;
}

/* `limit` is at most 256. */
static inline int choose_below(choices *c, int limit)
{
    return (int)choose_bytes(c, 1) % limit;
}

static inline bool choose_rarely(choices *c)
{
    return choose_bytes(c, 1) >= 240;
}

/* Mostly small, or near a power of two below 2^bits; but any value can come. */
static inline int64_t choose_number(choices *c, int bits)
{
    const int kind = choose_below(c, 256);
    if (kind < 128)
        return (kind + 1) % 20;
    if (kind < 176)
        return (int64_t)choose_bytes(c, 1);
    if (kind == 255)
        return (int64_t)choose_bytes(c, 8);
    const int power = choose_below(c, bits);
    const int64_t base = (int64_t)1 << power;
    return kind < 224 ? base + kind % 3 - 1 : (int64_t)(choose_bytes(c, power / 8 + 1) % (uint64_t)base);
}

/* Mostly from `first` to `last`. */
static inline int choose_member(choices *c, int first, int last)
{
    const int byte = choose_below(c, 256);
    return byte == 255 ? (int)choose_bytes(c, 4) : first + byte % (last - first + 1);
}

#endif
