/* The caller's memory for one execution of a plan. */
#ifndef TR_CPU_RUN_CALL_H
#define TR_CPU_RUN_CALL_H

#include "cpu/run/summary.h"

/* The pointers from `fewest` on may be NULL. */
typedef struct tr_call {
    const void *operands[TR_OPERAND_END];
    const void *shifts;      /* If the plan has `shifts_given`, these have the type and layout of the output. */
    void *output;            /* For a plan whose goal is TR_RESULTS. */
    const tr_update *update; /* For a plan whose goal is TR_SUMMARY. */
    void *workspace;

    int64_t *fewest; /* If the plan counts the elements behind each result, this receives the least such count. */
    tr_progress_fn *progress;
    void *progress_context;
} tr_call;

#endif
