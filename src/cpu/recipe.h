/* How an operator and a type become kernels and steps, whatever the shape. */
#ifndef TR_CPU_RECIPE_H
#define TR_CPU_RECIPE_H

#include "core/request.h"
#include "cpu/chain.h"

typedef struct tr_recipe {
    tr_op op;
    tr_dtype result_dtype;
    int64_t reduced_count;
    bool masked;

    tr_chain staging;      /* casts and masks the input on its way to the kernels */
    uint64_t neutral;      /* what the mask leaves */
    tr_family family;      /* reads the result of that */
    int fp_flags;          /* that call for a rescue */
    tr_key key, state_key; /* of a keyed family: for elements, and for keys that are already made */

    /* For integer sums: each input is below 2^value_bits in magnitude, and lanes must widen until the sum fits or
     * they reach `widest`. 0 otherwise. */
    int value_bits;
    tr_family widest;

    tr_family initial_family; /* if there is an initial value; a vector of it follows */
    char initial[TR_MAX_VECTOR_BYTES];
    tr_step_args finish_args;
} tr_recipe;

tr_status tr_recipe_init(tr_recipe *recipe, const tr_request *request, const tr_problem *problem);

/* The steps from the states of `algebra` to results. */
tr_chain tr_recipe_finish(const tr_recipe *recipe, tr_family algebra);

#endif
