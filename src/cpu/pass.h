/* The kinds of pass that operators are made of. Each fills in a recipe, with one outlet to the output. */
#ifndef TR_CPU_PASS_H
#define TR_CPU_PASS_H

#include "cpu/recipe.h"

typedef struct tr_pass {
    tr_op op; /* never a nan form */
    tr_dtype dtype, cast_to, result;
    int64_t count;
    double ddof;
    const void *initial;
    bool means_given;
    bool masked;
    bool skips_nan;  /* only ever for floats */
    bool magnitudes; /* takes the absolute value first */
} tr_pass;

void tr_pass_total(tr_recipe *recipe, const tr_pass *pass);   /* sum, mean, prod */
void tr_pass_count(tr_recipe *recipe, const tr_pass *pass);   /* of what is not zero, or if it skips NaN, not NaN */
void tr_pass_extreme(tr_recipe *recipe, const tr_pass *pass); /* max, min, any, all */
void tr_pass_span(tr_recipe *recipe, const tr_pass *pass);    /* minmax */
void tr_pass_index(tr_recipe *recipe, const tr_pass *pass);   /* argmax, argmin */
void tr_pass_squares(tr_recipe *recipe, const tr_pass *pass); /* the 2-norm */
void tr_pass_exponentials(tr_recipe *recipe, const tr_pass *pass); /* logsumexp, with the maxima as centres */
void tr_pass_deviations(tr_recipe *recipe, const tr_pass *pass);   /* var and std, with the means as centres */
void tr_pass_powers(tr_recipe *recipe, const tr_pass *pass);       /* var and std of integers, exactly */

/* Whether a variance takes tr_pass_powers, and so needs no centres. */
bool tr_variance_is_exact(const tr_pass *pass);

#endif
