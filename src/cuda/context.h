/* Choosing the calling thread's GPU, without starting CUDA on any other. */
#ifndef TR_CUDA_CONTEXT_H
#define TR_CUDA_CONTEXT_H

#include <tilereduce/tilereduce.h>

/* As tr_cuda_set_device, whose arguments have been checked. */
tr_status tr_cuda_switch_device(int device, int *previous);

#endif
