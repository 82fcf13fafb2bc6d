/* Cutting one pass into tiles, blocks and steps. */
#ifndef TR_CUDA_TILE_H
#define TR_CUDA_TILE_H

#include "cuda/pass.h"

typedef struct tr_cuda_machine {
    int processors;
    int shared_bytes; /* of one multiprocessor: at least 100 KiB since compute capability 8.0 */
} tr_cuda_machine;

/* The source is slabs by rows by cells, and a cell is `cell_rows` by `cell_columns` values. Both kinds of row are
 * reduced. A plain pass has cells of one value. */
typedef struct tr_cuda_view {
    int64_t slabs, rows, cells, cell_rows, cell_columns;
} tr_cuda_view;

/* Fills in the geometry of a pass whose recipe and value size are set. Returns false if the cells are too large for
 * shared memory, or the blocks too many for a launch. */
bool tr_cuda_tile(tr_cuda_pass *pass, const tr_cuda_view *view, const tr_cuda_machine *machine);

#endif
