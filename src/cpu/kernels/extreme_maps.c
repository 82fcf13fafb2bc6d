/* Maps from keys back to elements, and those that merge the partial states of extremes, which are keys or bools. */
#include "cpu/kernels/numbers.h"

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

/* These give the distance between the ends of a span. That of 16-bit floats is left as a float32. */
#define EXTENT_MAPS(bits)                                                                                              \
    INLINE __attribute__((unused)) uint##bits##_t unranked_##bits(int##bits##_t rank)                                  \
    {                                                                                                                  \
        return (uint##bits##_t)(rank < 0 ? rank ^ INT##bits##_MAX : rank);                                             \
    }                                                                                                                  \
    MAP(extent_##bits, uint##bits##_t, uint##bits##_t, x - ~PLANE(uint##bits##_t, 1))
FOR_EACH_SIZE(EXTENT_MAPS)

INLINE float f16_value(uint16_t bits)
{
    const uint32_t magnitude = (uint32_t)(bits & INT16_MAX) << 13;
    const uint32_t special = magnitude >= 0x0f800000 ? 0x7f800000 : 0;
    return BIT_CAST(float, uint32_t, (uint32_t)(bits >> 15) << 31 | special | magnitude) * 0x1p112F;
}

#define BF16_VALUE(bits) BIT_CAST(float, uint32_t, (uint32_t)(bits) << 16)
#define F32_VALUE(bits) BIT_CAST(float, uint32_t, bits)
#define F64_VALUE(bits) BIT_CAST(double, uint64_t, bits)
#define FLOAT_EXTENT(bits, VALUE)                                                                                      \
    (VALUE(unranked_##bits(x)) - VALUE(unranked_##bits((int##bits##_t) ~PLANE(int##bits##_t, 1))))
MAP(extent_f16, int16_t, float, tidy_f32(FLOAT_EXTENT(16, f16_value)))
MAP(extent_bf16, int16_t, float, tidy_f32(FLOAT_EXTENT(16, BF16_VALUE)))
MAP(extent_f32, int32_t, float, tidy_f32(FLOAT_EXTENT(32, F32_VALUE)))
MAP(extent_f64, int64_t, double, tidy_f64(FLOAT_EXTENT(64, F64_VALUE)))
MAP(extent_bool, int8_t, uint8_t, (x != INT8_MIN) & (PLANE(int8_t, 1) == INT8_MAX))

#define RAISE(type, plane)                                                                                             \
    TARGET(type, plane) = PLANE(type, plane) > TARGET(type, plane) ? PLANE(type, plane) : TARGET(type, plane)
#define MERGE_MAPS(bits)                                                                                               \
    PLANES_MAP(merge_top_##bits, RAISE(int##bits##_t, 0))                                                              \
    PLANES_MAP(merge_span_##bits, RAISE(int##bits##_t, 0); RAISE(int##bits##_t, 1))
FOR_EACH_SIZE(MERGE_MAPS)

PLANES_MAP(merge_any, TARGET(uint8_t, 0) |= PLANE(uint8_t, 0))
PLANES_MAP(merge_all, TARGET(uint8_t, 0) &= PLANE(uint8_t, 0))

TR_EXTREME_MAPS(EXPORT_MAP)
