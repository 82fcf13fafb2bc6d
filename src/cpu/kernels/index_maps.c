/* Maps from keys and rows to indices, and those that make and merge the partial states of indices. */
#include "cpu/kernels/map_macros.h"

/* A key and the row it came from become one number: the key, then the index counted down from `index_mask`. The
 * largest such number is the first extreme, in whatever order they merge. An excluded element becomes the identity. */
#define COUNTDOWN(bits, type)                                                                                          \
    ((type)a.positions.index_mask - (type)a.positions.origins[i] -                                                     \
     PLANE(uint##bits##_t, 1) * (type)a.positions.row_distance)
#define IF_INCLUDED(value, otherwise) (!a.input.mask || a.input.mask[i] ? (value) : (otherwise))
#define LOCATE(name, bits, key, index_type, both)                                                                      \
    MAP(name, uint##bits##_t, uint##both##_t,                                                                          \
        IF_INCLUDED((uint##both##_t)(key) << ((both) - (bits)) | COUNTDOWN(bits, index_type),                          \
                    (uint##both##_t)INT##both##_MIN))
#define LOCATE_IN_TWO_PLANES(name, key)                                                                                \
    MAP(name##_keys, uint64_t, uint64_t, IF_INCLUDED(key, (uint64_t)INT64_MIN))                                        \
    static void name(char *restrict target, const char *restrict source, int64_t count, const tr_map_args *args)       \
    {                                                                                                                  \
        name##_keys(target, source, count, args);                                                                      \
        locate_indices(target + args->target_plane_stride, source, count, args);                                       \
    }
#define FLOAT_KEY(bits)                                                                                                \
    ((x & INT##bits##_MAX) > (uint##bits##_t)a.key.infinity ? INT##bits##_MAX                                          \
     : (int##bits##_t)x < 0                                 ? -(x & INT##bits##_MAX)                                   \
                                                            : x)

/* A search of 64-bit integers gives the row -1 if the mask leaves it no element. */
MAP(locate_indices, int64_t, uint64_t,
    ((void)x, IF_INCLUDED(COUNTDOWN(64, uint64_t), 0) & ((PLANE(uint64_t, 1) >> 63) - 1)))
LOCATE(locate_narrowly_8, 8, x, uint32_t, 32)
LOCATE(locate_narrowly_16, 16, x, uint32_t, 32)
LOCATE(locate_8, 8, x, uint64_t, 64)
LOCATE(locate_16, 16, x, uint64_t, 64)
LOCATE(locate_32, 32, x, uint32_t, 64)
LOCATE(locate_f32, 32, FLOAT_KEY(32), uint32_t, 64)
LOCATE_IN_TWO_PLANES(locate_64, x)
LOCATE_IN_TWO_PLANES(locate_f64, FLOAT_KEY(64))

/* Returns -1 if no element took part. */
INLINE int64_t index_of(uint64_t key, uint64_t countdown, const tr_map_args *a)
{
    return (countdown == 0) | ((key == (uint64_t)INT64_MIN) & a->positions.lowest_is_absent)
               ? -1
               : (int64_t)(a->positions.index_mask - countdown);
}

MAP(index_32, uint32_t, int64_t,
    index_of((uint64_t)(x & ~(uint32_t)a.positions.index_mask) << 32, x &a.positions.index_mask, &a))
MAP(index_64, uint64_t, int64_t, index_of(x & ~a.positions.index_mask, x &a.positions.index_mask, &a))
MAP(index_128, uint64_t, int64_t, index_of(x, PLANE(uint64_t, 1), &a))

/* Where one level sees every element of a result, its row is the index. */
#define ROW_MAP(bits)                                                                                                  \
    MAP(row_##bits, int##bits##_t, int64_t,                                                                            \
        (int64_t)PLANE(uint##bits##_t, 1) | -(int64_t)((x == INT##bits##_MIN) & a.positions.lowest_is_absent))
FOR_EACH_SIZE(ROW_MAP)

MAP(fill_index, int64_t, int64_t, x < 0 ? a.positions.fill_index : x)

/* The partial state of an index is the index, then the key of its element. These maps get that key from a float, and
 * from a number that has an index below it. */
MAP(key_of_f32, uint32_t, uint32_t, FLOAT_KEY(32))
MAP(key_of_f64, uint64_t, uint64_t, FLOAT_KEY(64))
MAP(key_of_32, uint32_t, uint32_t, x >> __builtin_popcountll(a.positions.index_mask))
MAP(key_of_64, uint64_t, uint64_t, x >> __builtin_popcountll(a.positions.index_mask))

INLINE bool takes_over(int64_t key, int64_t index, int64_t held_key, int64_t held_index)
{
    return (held_index < 0) | (key > held_key) | ((key == held_key) & (index < held_index));
}

#define MERGE_INDEX(bits)                                                                                              \
    PLANES_MAP(merge_index_##bits, const int##bits##_t key = PLANE(int##bits##_t, 1);                                  \
               const int##bits##_t held_key = TARGET(int##bits##_t, 1);                                                \
               const int64_t index = (int64_t)(PLANE(uint64_t, 0) + (uint64_t)a.partial.index_offset);                 \
               const int64_t held_index = TARGET(int64_t, 0);                                                          \
               const bool wins = (PLANE(int64_t, 0) >= 0) & takes_over(key, index, held_key, held_index);              \
               TARGET(int64_t, 0) = wins ? index : held_index; TARGET(int##bits##_t, 1) = wins ? key : held_key)
FOR_EACH_SIZE(MERGE_INDEX)

TR_INDEX_MAPS(EXPORT_MAP)
