/* Tensors in blocks of just the size that they span, so that ASan sees any overrun. */
#ifndef TESTS_FUZZ_BUFFERS_H
#define TESTS_FUZZ_BUFFERS_H

#include <tilereduce/tilereduce.h>

#include "choices.h"

typedef struct buffer {
    int64_t strides[TR_MAX_RANK + 1];
    char *memory, *origin;
    int64_t bytes;
} buffer;

/* The product of the sizes that are not 0. */
int64_t extent_of(int rank, const int64_t *shape);

/* Copies the given strides, or if they are NULL, makes dense ones. */
void set_strides(int rank, const int64_t *shape, const int64_t *given, size_t size, int64_t *strides);

/* Gives zeroed memory to a buffer whose strides are set. Returns false if it would be too large. */
bool allocate(buffer *b, int rank, const int64_t *shape, size_t size);

/* Fills a buffer with the rest of the fuzzer's bytes, over and over. */
void fill(const buffer *b, const choices *c);

typedef struct operands {
    buffer input, mask, weights;
} operands;

/* Allocates and fills those that a valid request has. Returns false if one would be too large. Either way, the caller
 * frees them. */
bool make_operands(const tr_request *r, const choices *c, operands *made);
void free_operands(const operands *made);

#endif
