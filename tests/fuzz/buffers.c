#include "buffers.h"

#include <string.h>

enum { MAX_SPAN_BYTES = 1 << 20 };

int64_t extent_of(int rank, const int64_t *shape)
{
    int64_t extent = 1;
    for (int axis = 0; axis < rank; axis++)
        extent *= shape[axis] ? shape[axis] : 1;
    return extent;
}

void set_strides(int rank, const int64_t *shape, const int64_t *given, size_t size, int64_t *strides)
{
    for (int axis = 0; axis < rank; axis++)
        strides[axis] = given ? given[axis] : (int64_t)size * extent_of(rank - axis - 1, shape + axis + 1);
}

bool allocate(buffer *b, int rank, const int64_t *shape, size_t size)
{
    int64_t below = 0;
    int64_t above = (int64_t)size;
    for (int axis = 0; axis < rank; axis++) {
        if (shape[axis] == 0)
            return (b->origin = b->memory = malloc(0)); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
        const int64_t reach = (shape[axis] - 1) * b->strides[axis];
        *(reach < 0 ? &below : &above) += llabs(reach);
    }
    b->bytes = below + above;
    b->memory = b->bytes <= MAX_SPAN_BYTES ? calloc((size_t)b->bytes, 1) : NULL;
    b->origin = b->memory ? b->memory + below : NULL;
    return b->memory;
}

void fill(const buffer *b, const choices *c)
{
    const int64_t length = c->end - c->next;
    for (int64_t at = 0; length > 0 && at < b->bytes; at += length)
        memcpy(b->memory + at, c->next, (size_t)(length < b->bytes - at ? length : b->bytes - at));
}

static bool make(buffer *b, const tr_request *r, const int64_t *strides, size_t size, const choices *c)
{
    set_strides(r->rank, r->shape, strides, size, b->strides);
    if (!allocate(b, r->rank, r->shape, size))
        return false;
    fill(b, c);
    return true;
}

bool make_operands(const tr_request *r, const choices *c, operands *made)
{
    *made = (operands){0};
    return make(&made->input, r, r->strides, tr_dtype_size(r->dtype), c) &&
           (!r->mask_strides || make(&made->mask, r, r->mask_strides, 1, c)) &&
           (!r->weight_dtype || make(&made->weights, r, r->weight_strides, tr_dtype_size(r->weight_dtype), c));
}

void free_operands(const operands *made)
{
    free(made->input.memory);
    free(made->mask.memory);
    free(made->weights.memory);
}
