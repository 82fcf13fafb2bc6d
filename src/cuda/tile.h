/* Cutting one pass into tiles, blocks and steps. */
#ifndef TR_CUDA_TILE_H
#define TR_CUDA_TILE_H

#include "cuda/pass.h"
#include "cuda/view.h"

typedef struct tr_cuda_machine {
    int processors;
    int shared_bytes; /* of one multiprocessor: at least 100 KiB since compute capability 8.0 */
} tr_cuda_machine;

/* Fills in the geometry of a pass whose recipe and value size are set. Returns false if the cells are too large for
 * shared memory, or the blocks too many for a launch. */
bool tr_cuda_tile(tr_cuda_pass *pass, const tr_cuda_view *view, const tr_cuda_machine *machine);

#endif
