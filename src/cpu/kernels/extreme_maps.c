/* Maps from keys back to elements, and those that merge the partial states of extremes, which are keys or bools. */
#include "cpu/kernels/map_macros.h"

#define KEY_MAPS(bits)                                                                                                 \
    INLINE uint##bits##_t float_of_##bits(uint##bits##_t key, const tr_key *k)                                         \
    {                                                                                                                  \
        const uint##bits##_t infinity = (uint##bits##_t)k->infinity;                                                   \
        const uint##bits##_t rank = (uint##bits##_t)((key - (uint##bits##_t)k->turn) ^ (uint##bits##_t)k->flip);       \
        const uint##bits##_t value = (int##bits##_t)rank < 0 ? rank ^ INT##bits##_MAX : rank;                          \
        return (value & INT##bits##_MAX) > infinity ? infinity | infinity >> 1 : value;                                \
    }                                                                                                                  \
    MAP(unkey_##bits, uint##bits##_t, uint##bits##_t, x ^ (uint##bits##_t)a.key.flip)                                  \
    MAP(key_truth_##bits, uint##bits##_t, uint8_t, x != (uint##bits##_t)a.key.flip)                                    \
    MAP(unrank_##bits, uint##bits##_t, uint##bits##_t, float_of_##bits(x, &a.key))
FOR_EACH_SIZE(KEY_MAPS)

/* A span holds the largest rank, and the largest inverted rank. These maps give the rank of either end. A NaN lies
 * beyond one of the infinities, and makes both ends NaN. */
#define END_MAPS(bits)                                                                                                 \
    INLINE int##bits##_t end_##bits(int##bits##_t own, int##bits##_t other, uint64_t infinity)                         \
    {                                                                                                                  \
        return ((infinity != 0) & (other > (int##bits##_t)infinity)) ? INT##bits##_MAX : own;                          \
    }                                                                                                                  \
    MAP(high_end_##bits, int##bits##_t, int##bits##_t, end_##bits(x, PLANE(int##bits##_t, 1), a.key.infinity))         \
    MAP(low_end_##bits, int##bits##_t, int##bits##_t, ~end_##bits(PLANE(int##bits##_t, 1), x, a.key.infinity))
FOR_EACH_SIZE(END_MAPS)

#define RAISE(type, plane)                                                                                             \
    TARGET(type, plane) = PLANE(type, plane) > TARGET(type, plane) ? PLANE(type, plane) : TARGET(type, plane)
#define MERGE_MAPS(bits)                                                                                               \
    PLANES_MAP(merge_top_##bits, RAISE(int##bits##_t, 0))                                                              \
    PLANES_MAP(merge_span_##bits, RAISE(int##bits##_t, 0); RAISE(int##bits##_t, 1))
FOR_EACH_SIZE(MERGE_MAPS)

PLANES_MAP(merge_any, TARGET(uint8_t, 0) |= PLANE(uint8_t, 0))
PLANES_MAP(merge_all, TARGET(uint8_t, 0) &= PLANE(uint8_t, 0))

TR_EXTREME_MAPS(EXPORT_MAP)
