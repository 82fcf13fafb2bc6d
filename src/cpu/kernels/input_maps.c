/* Maps that prepare input for the kernels. */
#include "cpu/kernels/map_macros.h"

/* Clamps every NaN to the smallest payload, so that mask_with_nan's own NaN, which is all ones, stands out. */
#define SMALLEST_PAYLOAD(bits)                                                                                         \
    INLINE uint##bits##_t smallest_payload_##bits(int##bits##_t x, uint64_t infinity)                                  \
    {                                                                                                                  \
        const int##bits##_t positive = (int##bits##_t)(infinity + 1);                                                  \
        const uint##bits##_t negative = (uint##bits##_t)(positive | INT##bits##_MIN);                                  \
        const uint##bits##_t clamped = (uint##bits##_t)(x < positive ? x : positive);                                  \
        return clamped < negative ? clamped : negative;                                                                \
    }
FOR_EACH_SIZE(SMALLEST_PAYLOAD)

#define SIZED_MAPS(bits)                                                                                               \
    MAP(mask_##bits, uint##bits##_t, uint##bits##_t, a.input.mask[i] ? x : (uint##bits##_t)a.input.neutral)            \
    MAP(mask_with_nan_##bits, int##bits##_t, uint##bits##_t,                                                           \
        smallest_payload_##bits(x, a.key.infinity) | (uint##bits##_t) - (a.input.mask[i] == 0))                        \
    MAP(magnitude_##bits, uint##bits##_t, uint##bits##_t, (int##bits##_t)x < 0 ? -x : x)                               \
    MAP(unsigned_##bits, uint##bits##_t, uint##bits##_t, x &INT##bits##_MAX)
FOR_EACH_SIZE(SIZED_MAPS)

MAP(fill_nan, double, double, x != x ? a.input.nan_value : x)
MAP(is_number, float, uint8_t, x == x)
MAP(always, uint8_t, uint8_t, ((void)x, 1))

/* The low bits of an integer that float64 cannot hold are added after the shift is subtracted. */
#define DEVIATION(name, type, is_large)                                                                                \
    INLINE double name##_of(type x, double shift)                                                                      \
    {                                                                                                                  \
        const type low = (is_large) ? x & 0x7ff : 0;                                                                   \
        return ((double)(x - low) - shift) + (double)(int64_t)low;                                                     \
    }                                                                                                                  \
    MAP(name, type, double, name##_of(x, SHIFT(double)))
DEVIATION(deviation_i64, int64_t, ((uint64_t)x + ((uint64_t)1 << 53)) >> 54)
DEVIATION(deviation_u64, uint64_t, x >> 53)

TR_INPUT_MAPS(EXPORT_MAP)
