/* Along a kept axis that the input is broadcast over, every result is the same. Only the first is computed; these copy
 * it to the others. */
#ifndef TR_CPU_REPEATS_H
#define TR_CPU_REPEATS_H

#include "core/axes.h"
#include "cpu/layout.h"

typedef struct tr_repeats {
    tr_axis_set repeated; /* among the dims */
    int rank;
    tr_dim dims[TR_MAX_RANK]; /* of the output, innermost first */
} tr_repeats;

struct tr_plan;

/* Fills in one output, whose distinct results are there. `scratch` is that of the first worker. */
void tr_repeat_results(const struct tr_plan *plan, char *output, char *scratch);

#endif
