#ifndef TR_CPU_EXECUTE_H
#define TR_CPU_EXECUTE_H

#include "cpu/plan.h"

typedef struct tr_operands {
    const void *input, *mask;
    void *output, *workspace;
    tr_progress_fn *progress; /* may be NULL */
    void *progress_context;
} tr_operands;

void tr_cpu_execute(const tr_plan *plan, const tr_operands *operands);

#endif
