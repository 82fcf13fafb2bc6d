/* The CPU's reductions by group. Every request here has been checked, and no pointer that it needs is NULL. */
#ifndef TR_CPU_GROUPED_GROUPED_H
#define TR_CPU_GROUPED_GROUPED_H

#include <tilereduce/grouped.h>

#include "cpu/run/partial.h"

typedef struct tr_grouped_call {
    const tr_request *request;
    tr_problem problem;
    const tr_groups *groups;
    tr_machine machine;
    const void *input, *mask;
} tr_grouped_call;

/* What an empty group gives. With neither flag it is what the operator makes of no elements. */
typedef struct tr_empty_rule {
    bool fills, refuses;
    uint64_t value; /* In the result's type. */
} tr_empty_rule;

/* `has_identity` says whether a result over no elements is defined. */
tr_empty_rule tr_rule_for_empty(const tr_groups *groups, tr_dtype result, bool has_identity);

/* Returns that rule for an operator. */
tr_empty_rule tr_operator_rule(const tr_grouped_call *call);

/* Fails if the rule refuses empty groups, and there is one. `what` names the result. */
tr_status tr_check_sizes(tr_empty_rule rule, const int64_t *sizes, int64_t groups, const char *what);

/* Fills the empty groups, if the rule says so, in each of `outputs`. A stride of 0 says that those follow each other.
 */
void tr_apply_rule(const tr_grouped_call *call, tr_empty_rule rule, const int64_t *sizes, void *output, int outputs,
                   int64_t stride);

tr_status tr_cpu_grouped(const tr_grouped_call *call, void *output);

/* Writes the partial states of one chunk, in the C order of the results, and gives the sizes of its groups in an array
 * that the caller frees. `means` is NULL, or dense in the same order. */
tr_status tr_cpu_summarize_groups(const tr_grouped_call *call, const void *means, tr_partials summary, int64_t **sizes);

#endif
