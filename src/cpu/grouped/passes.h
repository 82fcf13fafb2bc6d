/* An operator's passes, as groups take them.
 *
 * A plain reduction shrinks its input level by level. Here the same kernels run on one row at a time, only to turn
 * elements into states, and the table of the last one's accumulator does the merging. */
#ifndef TR_CPU_GROUPED_PASSES_H
#define TR_CPU_GROUPED_PASSES_H

#include "core/request.h"
#include "cpu/ops/pass.h"

enum { TR_MAX_WIDENINGS = 3 };

typedef struct tr_group_tier {
    /* The pass's kernel or a rescue of it, and then those that widen an integer sum until it cannot overflow. */
    tr_kernel kernels[1 + TR_MAX_WIDENINGS];
    int kernel_count;
    bool locates; /* The pass's map `locate` follows the kernel. */
    tr_kernel accumulator;
} tr_group_tier;

typedef struct tr_group_pass {
    tr_pass pass;
    int first_tier, tier_count;
    tr_group_tier tiers[TR_MAX_TIERS];
} tr_group_pass;

typedef struct tr_group_program {
    int pass_count;
    tr_group_pass passes[TR_MAX_PASSES];
    bool counts_itself; /* Some pass gives the counts. */
    bool needs_sizes;   /* The counts are the sizes of the groups. */
    int shift_bytes;    /* Or 0 if no pass takes shifts. */
} tr_group_program;

/* If `format` is not NULL, the last pass writes the planes of a partial state, and this receives their format. */
tr_status tr_write_group_program(tr_group_program *program, const tr_request *request, const tr_problem *problem,
                                 tr_state_format *format);

#endif
