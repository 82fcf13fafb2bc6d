/* A trial: one request on guarded memory, checked against the reference on every instruction set. */
#ifndef TESTS_ENGINE_TRIAL_H
#define TESTS_ENGINE_TRIAL_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "guarded.h"
#include "values.h"

typedef struct tensor {
    int64_t strides[TR_MAX_RANK];
    guarded memory;
    char *origin;
} tensor;

/* Gives memory to a tensor whose strides are set. */
void tensor_allocate(tensor *t, uint64_t *random, int rank, const int64_t *shape, size_t size);

/* Returns the address of the element with this index in C order. */
char *tensor_at(const tensor *t, int rank, const int64_t *shape, int64_t index);

typedef enum filling {
    FILL_ORDINARY, /* nothing overflows, and any, all and products do not end early */
    FILL_SPARSE,   /* ordinary, but for a few decisive or special values */
    FILL_EXTREME,  /* from the whole range of the type, finite */
    FILL_TINY,     /* the same, but squares underflow */
    FILL_TIES,     /* only zeros, ones and infinities */
    FILL_BITS,
    FILL_SMALL, /* integers far inside their range, but for a few of any size */
    FILL_CLOSE, /* neighbours in the type, far from 0 */
    FILLING_COUNT
} filling;

typedef struct trial {
    uint64_t seed, random;
    tr_request request;
    int64_t shape[TR_MAX_RANK];
    int axes[TR_MAX_RANK];
    element initial;
    tensor input, mask, output;
    bool scattered_output;
    bool every_thread_count; /* otherwise 1 and one other */
} trial;

/* Selects one of the instruction sets that this machine runs, or returns false after the last. The first call prints
 * those that it cannot run. */
bool use_isa(int index);

/* Whether a sweep should run its next case. TILEREDUCE_TEST_ONE_IN=N keeps a seeded Nth of them, for slow builds. */
bool case_is_drawn(void);

/* Starts a dense, C-ordered trial over the axes whose bits are set. */
void trial_init(trial *t, uint64_t seed, tr_op op, tr_dtype dtype, int rank, const int64_t *shape, uint64_t axes);

/* Strides that are permuted, stepped, cropped, reversed, broadcast or unaligned, at random. */
void scramble_strides(uint64_t *random, int rank, const int64_t *shape, size_t size, bool may_overlap,
                      int64_t *strides);

element random_element(uint64_t *random, tr_op op, tr_dtype dtype, filling kind);

/* Allocates and fills the input, and the mask if the request has one. */
void trial_fill(trial *t, filling kind);

/* Prints the request, for a failure. */
void trial_describe(const trial *t);

void trial_check(trial *t);
void trial_free(trial *t);

#endif
