/* How an operator and a type become kernels and steps, whatever the shape.
 *
 * A recipe is one pass over the input. An operator is one to three of them: the earlier ones count the elements behind
 * each result, or find the centre that the last one measures from. */
#ifndef TR_CPU_RECIPE_H
#define TR_CPU_RECIPE_H

#include "core/request.h"
#include "cpu/chain.h"

enum {
    TR_MAX_PASSES = 3,
    TR_MAX_OUTLETS = 2,
    TR_MAX_TIERS = 3 /* the plain kernels, and their rescues */
};

typedef enum tr_destination { TR_TO_OUTPUT, TR_TO_SECOND_OUTPUT, TR_TO_DIVISORS, TR_TO_CENTRES } tr_destination;

/* What a pass makes of its final states. */
typedef enum tr_ending {
    TR_END_TOTAL,
    TR_END_MEAN,
    TR_END_COUNT, /* of the terms of a sum that leaves out NaNs */
    TR_END_EXACT_VARIANCE,
    TR_END_LOGSUMEXP,
    TR_END_TRUTH,
    TR_END_EXTREME,
    TR_END_LOW_END, /* of a span, whose extreme is its high end */
    TR_END_INDEX
} tr_ending;

typedef struct tr_outlet {
    tr_ending ending;
    tr_destination destination;
    tr_dtype dtype;
    tr_chain finish[TR_MAX_TIERS]; /* known once the levels are */
} tr_outlet;

typedef struct tr_recipe {
    const char *purpose; /* for people */
    bool reads_mask;     /* as its input */
    bool masked;
    bool centred;
    bool divisors_vary;
    bool is_variance; /* whose divisors are those counts, less ddof */

    tr_chain staging;  /* prepares the input */
    tr_dtype staged;   /* the type that leaves */
    tr_family family;  /* reads that */
    tr_step locate;    /* for an index: joins its keys and rows */
    tr_family located; /* into states of this */
    int fp_flags;      /* that call for a rescue */
    tr_key state_key;  /* for states; the key for elements is in `args` */
    tr_step_args args;

    /* For integer sums: each input is below 2^value_bits in magnitude, and lanes must widen until the sum fits or
     * they reach `widest`. 0 otherwise. */
    int value_bits;
    tr_family widest;

    tr_family initial_family; /* if there is an initial value; a vector of it follows */
    char initial[TR_MAX_VECTOR_BYTES];

    int outlet_count;
    tr_outlet outlets[TR_MAX_OUTLETS];
} tr_recipe;

/* Writes the passes of a request, and sets how many there are. */
tr_status tr_write_recipes(const tr_request *request, const tr_problem *problem, tr_recipe *const *recipes, int *count);

/* The type that variances and logsumexp work in. */
static inline tr_dtype tr_working_dtype(tr_dtype result)
{
    return result == TR_FLOAT64 ? TR_FLOAT64 : TR_FLOAT32;
}

#endif
