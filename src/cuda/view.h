/* The shape in which one pass sees its source. */
#ifndef TR_CUDA_VIEW_H
#define TR_CUDA_VIEW_H

#include <stdint.h>

/* The source is slabs by rows by cells, and a cell is `cell_rows` by `cell_columns` values. Both kinds of row are
 * reduced. A plain pass has cells of one value. */
typedef struct tr_cuda_view {
    int64_t slabs, rows, cells, cell_rows, cell_columns;
} tr_cuda_view;

#endif
