/* Steps from keys to values and indices. */
#ifndef TR_CPU_KERNELS_KEY_STEPS_H
#define TR_CPU_KERNELS_KEY_STEPS_H

#include "cpu/kernels/step.h"

#define KEY_STEPS(bits)                                                                                                \
    INLINE uint##bits##_t float_of_##bits(uint##bits##_t key, const tr_key *k)                                         \
    {                                                                                                                  \
        const uint##bits##_t infinity = (uint##bits##_t)k->infinity;                                                   \
        const uint##bits##_t rank = (uint##bits##_t)((key - (uint##bits##_t)k->turn) ^ (uint##bits##_t)k->flip);       \
        const uint##bits##_t value = (int##bits##_t)rank < 0 ? rank ^ INT##bits##_MAX : rank;                          \
        return (value & INT##bits##_MAX) > infinity ? infinity | infinity >> 1 : value;                                \
    }                                                                                                                  \
    STEP(unkey_##bits, uint##bits##_t, uint##bits##_t, x ^ (uint##bits##_t)a.key.flip)                                 \
    STEP(key_truth_##bits, uint##bits##_t, uint8_t, x != (uint##bits##_t)a.key.flip)                                   \
    STEP(unrank_##bits, uint##bits##_t, uint##bits##_t, float_of_##bits(x, &a.key))                                    \
    STEP(spread_nan_##bits, int##bits##_t, int##bits##_t,                                                              \
         PLANE(int##bits##_t, 1) > (int##bits##_t)a.key.infinity ? INT##bits##_MAX : x)
FOR_EACH_SIZE(KEY_STEPS)

/* A key and the row it came from become one number: the key, then the index counted down from the mask. The largest is
 * the first extreme, in whatever order they merge. What a mask excludes is the identity. */
#define COUNTDOWN(bits, type) ((type)a.index_mask - (type)a.origins[i] - PLANE(uint##bits##_t, 1) * (type)a.row_step)
#define IF_INCLUDED(value, otherwise) (!a.mask || a.mask[i] ? (value) : (otherwise))
#define LOCATE(name, bits, key, index_type, both)                                                                      \
    STEP(name, uint##bits##_t, uint##both##_t,                                                                         \
         IF_INCLUDED((uint##both##_t)(key) << ((both) - (bits)) | COUNTDOWN(bits, index_type),                         \
                     (uint##both##_t)INT##both##_MIN))
#define LOCATE_IN_TWO_PLANES(name, key)                                                                                \
    STEP(name##_keys, uint64_t, uint64_t, IF_INCLUDED(key, (uint64_t)INT64_MIN))                                       \
    static void name(char *restrict target, const char *restrict source, int64_t count, const tr_step_args *args)      \
    {                                                                                                                  \
        name##_keys(target, source, count, args);                                                                      \
        locate_indices(target + args->target_plane_stride, source, count, args);                                       \
    }
#define FLOAT_KEY(bits)                                                                                                \
    ((x & INT##bits##_MAX) > (uint##bits##_t)a.key.infinity ? INT##bits##_MAX                                          \
     : (int##bits##_t)x < 0                                 ? -(x & INT##bits##_MAX)                                   \
                                                            : x)

STEP(locate_indices, int64_t, uint64_t, ((void)x, IF_INCLUDED(COUNTDOWN(64, uint64_t), 0)))
LOCATE(locate_narrowly_8, 8, x, uint32_t, 32)
LOCATE(locate_narrowly_16, 16, x, uint32_t, 32)
LOCATE(locate_8, 8, x, uint64_t, 64)
LOCATE(locate_16, 16, x, uint64_t, 64)
LOCATE(locate_32, 32, x, uint32_t, 64)
LOCATE(locate_f32, 32, FLOAT_KEY(32), uint32_t, 64)
LOCATE_IN_TWO_PLANES(locate_64, x)
LOCATE_IN_TWO_PLANES(locate_f64, FLOAT_KEY(64))

/* A NaN that is left out has the lowest key. */
INLINE int64_t index_of(uint64_t key, uint64_t countdown, const tr_step_args *a)
{
    return (countdown == 0) | ((key == (uint64_t)INT64_MIN) & a->skips_nan) ? -1 : (int64_t)(a->index_mask - countdown);
}

STEP(index_32, uint32_t, int64_t, index_of((uint64_t)(x & ~(uint32_t)a.index_mask) << 32, x &a.index_mask, &a))
STEP(index_64, uint64_t, int64_t, index_of(x & ~a.index_mask, x &a.index_mask, &a))
STEP(index_128, uint64_t, int64_t, index_of(x, PLANE(uint64_t, 1), &a))

/* Where one level sees every element of a result, its row is the index. */
#define ROW_STEP(bits)                                                                                                 \
    STEP(row_##bits, int##bits##_t, int64_t,                                                                           \
         (int64_t)PLANE(uint##bits##_t, 1) | -(int64_t)((x == INT##bits##_MIN) & a.skips_nan))
FOR_EACH_SIZE(ROW_STEP)

#endif
