#ifndef TR_CUDA_RECIPE_H
#define TR_CUDA_RECIPE_H

#include "core/request.h"
#include "cuda/pass.h"

/* Chooses the arithmetic of a checked request, or names what the GPU does not do. */
tr_status tr_cuda_recipe_init(tr_cuda_recipe *recipe, const tr_request *request, const tr_problem *problem);

#endif
