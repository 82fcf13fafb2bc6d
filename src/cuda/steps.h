/* Planning the steps that reduce a tile in shared memory. */
#ifndef TR_CUDA_STEPS_H
#define TR_CUDA_STEPS_H

#include "cuda/pass.h"
#include "cuda/view.h"

/* Lists the steps for the pass's tile, whose slabs and rows have these pitches in shared memory, and adds their states
 * to the pass's shared memory. */
void tr_cuda_plan_steps(tr_cuda_pass *pass, const tr_cuda_view *view, int64_t slab_pitch, int64_t row_pitch);

#endif
