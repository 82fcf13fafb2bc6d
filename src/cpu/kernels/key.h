/* The limits and constants that the loops and the maps share. */
#ifndef TR_CPU_KERNELS_KEY_H
#define TR_CPU_KERNELS_KEY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* A loop may write this far past its last state, so loops write only to scratch memory. */
    TR_MAX_VECTOR_BYTES = 64,
    TR_MAX_PLANES = 6
};

/* Constants that let one kernel serve several operators. Each holds the bits of one lane.
 *
 * One signed maximum serves max, min, any and all of every integer type, and any and all of floats. It compares keys,
 * and an element's key is (element & keep) ^ flip. For the maximum of floats the key is (rank ^ flip) + turn, where
 * the rank is the float's place in the order of its type. Sums add element & keep, which can drop the sign. */
typedef struct tr_key {
    uint64_t keep, flip, turn;
    uint64_t skip;     /* An element is left out if these of its bits make a NaN. */
    uint64_t infinity; /* The bits of +infinity in the element's type, or 0 for an integer type. */
    uint64_t limit;    /* Once a key is larger than this, no later element can change the result. */
} tr_key;

/* The terms of a logsumexp are scaled so that the largest is this. All that can show in a result are then normal. */
#define TR_LARGEST_TERM_F32 0x1p64F
#define TR_LARGEST_TERM_F64 0x1p128

#endif
