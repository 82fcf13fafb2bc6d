/* The kernels that find the row of a maximum or minimum. */
#include "cpu/kernels/index_kernels.h"

#include "cpu/kernels/contenders.h"
#include "cpu/kernels/instantiate.h"

/* No number has the lowest key, so that key can stand for an element that the mask excludes. */
INLINE state masked_key(vec keys, key k, int bytes)
{
    return plain(
        vec_blend(lanes_included(k.mask, bytes), keys, vec_splat((uint64_t)1 << (8 * bytes - 1), bytes), bytes));
}

#define CONTENDER_LOADS(bits)                                                                                          \
    LOAD(contender_##bits, contender(vec_load(p), k, (bits) / 8))                                                      \
    LOAD(masked_contender_##bits, masked_key(load_contender_##bits(p, k).plane[0], k, (bits) / 8))
CONTENDER_LOADS(16)
CONTENDER_LOADS(32)
CONTENDER_LOADS(64)
LOAD(masked_contender_bool, masked_key(load_contender_bool(p, k).plane[0], k, 1))

/* An integer may have any key of its own size, so under a mask it moves to lanes twice as wide. */
LOAD(masked_key_8, masked_key(vec_load_widened(p, 1, 2, true) ^ k.flip, k, 2))
LOAD(masked_key_16, masked_key(vec_load_widened(p, 2, 4, true) ^ k.flip, k, 4))
LOAD(masked_key_32, masked_key(vec_load_widened(p, 4, 8, true) ^ k.flip, k, 8))

TR_INDEX_KERNELS(DEFINE_KERNEL)
