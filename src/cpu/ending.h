#ifndef TR_CPU_ENDING_H
#define TR_CPU_ENDING_H

#include "cpu/recipe.h"

/* The steps from final states of `algebra` to what an outlet wants. */
tr_chain tr_ending_steps(const tr_recipe *recipe, const tr_outlet *outlet, tr_family algebra);

#endif
