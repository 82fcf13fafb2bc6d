/* The loops that copy between a caller's strided tensor and dense scratch memory. */
#ifndef TR_CPU_KERNELS_COPY_H
#define TR_CPU_KERNELS_COPY_H

#include "cpu/kernels/key.h"

/* A shuffle that packs strided, reversed or byte-swapped items, a vector at a time. An item is an element, or a
 * whole short row. */
typedef struct tr_packing {
    uint8_t table[TR_MAX_VECTOR_BYTES];
    int items; /* How many one shuffle packs, or 0 if no shuffle can. */
    int item_bytes;
    bool whole_rows, whole_words;
    bool one_vector;  /* Whether the items of one shuffle lie within one vector. Otherwise they lie within two. */
    ptrdiff_t lowest; /* The offset of those vectors from the first item. */
} tr_packing;

/* Rows of elements in a caller's tensor. The whole tensor lies from `begin` to `end`. */
typedef struct tr_rectangle {
    char *data;
    const char *begin, *end;
    int64_t rows, columns;
    ptrdiff_t row_stride, column_stride;
    ptrdiff_t ahead; /* The loop prefetches this many bytes past what it reads. */
    int size;
    bool swapped;
} tr_rectangle;

/* Columns of a caller's tensor. The `rows` elements of each lie side by side, from its offset on. */
typedef struct tr_columns {
    char *tensor;
    const char *end;
    const int64_t *offsets;
    int64_t rows, count;
    int size;
} tr_columns;

typedef struct tr_copy_loops {
    void (*gather)(char *dense, const tr_rectangle *rectangle, const tr_packing *packing);
    void (*scatter)(const char *dense, const tr_rectangle *rectangle);
    /* Writes each element's offset plus `first`, as an int64, and up to a vector more. */
    void (*number)(char *dense, const tr_rectangle *rectangle, int64_t first);

    /* These two transpose. The first takes only bytes. It writes a multiple of 8 rows, and up to 8 bytes more. */
    void (*gather_columns)(char *dense, const tr_columns *columns);
    void (*scatter_columns)(const char *dense, ptrdiff_t row_stride, const tr_columns *columns);
} tr_copy_loops;

#endif
