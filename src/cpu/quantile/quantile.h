/* The CPU's quantiles: of whole slices, or of groups within each slice. */
#ifndef TR_CPU_QUANTILE_QUANTILE_H
#define TR_CPU_QUANTILE_QUANTILE_H

#include <tilereduce/quantile.h>

#include "core/request.h"
#include "cpu/plan/plan.h"

/* Groups of positions along the reduced axes. A position is an index into the C-order flattening of those axes. Group
 * g has the positions members[starts[g]] up to, but not including, members[starts[g + 1]]. If `members` is NULL it has
 * the positions from starts[g] up to starts[g + 1] themselves, which are read in place. */
typedef struct tr_quantile_groups {
    int64_t count;
    const int64_t *starts; /* There are count + 1, and none is below the one before it. */
    const int64_t *members;
    int64_t output_stride; /* The bytes from each result of one group to that of the next. */
} tr_quantile_groups;

/* Checks all that tr_describe_quantiles does. `problem` receives the type of the results too. */
tr_status tr_check_quantiles(const tr_request *request, const tr_quantiles *quantiles, tr_problem *problem);

/* Does tr_quantile for a checked request, whose pointers are not NULL. It fails only for lack of memory or for bad
 * weights, and then before it writes anything.
 *
 * `groups` may be NULL. Otherwise each group of each slice has a result. The request's `output_strides` must then be
 * set if it has kept axes, and so must the `output_stride` of several quantiles. A group with no members gives NaN, or
 * 0 in an integer type, and does not count towards `fewest`. */
tr_status tr_cpu_quantile(const tr_request *request, const tr_quantiles *quantiles, const tr_problem *problem,
                          const tr_machine *machine, const tr_quantile_groups *groups, const void *input,
                          const void *mask, void *output, int64_t *fewest);

#endif
