/* Planning how a tile is copied to shared memory. */
#ifndef TR_CUDA_COPY_H
#define TR_CUDA_COPY_H

#include "cuda/pass.h"

/* Where a tile's slabs and rows lie in shared memory. */
typedef struct tr_cuda_pitches {
    int64_t slab, row;
} tr_cuda_pitches;

/* The bytes to leave after each slab of a tile that has several. Short slabs that are a round number of bytes apart
 * would put the threads that read them on the same banks. */
int64_t tr_cuda_slab_padding(const tr_cuda_pass *pass);

/* Cuts the pass's tile into pieces, and starts its shared memory with them. */
tr_cuda_pitches tr_cuda_place_tile(tr_cuda_pass *pass);

/* This is all of a plan that depends on the source's address. */
bool tr_cuda_can_copy_vectors(const tr_cuda_pass *pass);

#endif
