/* The checks that every reduction by group shares. */
#ifndef TR_API_GROUPED_H
#define TR_API_GROUPED_H

#include "cpu/grouped/grouped.h"

/* A copy of a request, for the checks of plain reductions. It has no output strides, since those of groups have one
 * more axis, and no reduced axis of size 0, since for groups that is only a matter of empty groups. */
typedef struct tr_plain_request {
    tr_request request;
    int64_t shape[TR_MAX_RANK];
} tr_plain_request;

/* `op` takes the place of the request's. */
tr_status tr_make_plain_request(const tr_request *request, tr_op op, tr_plain_request *plain);

/* Checks the groups and the output, once the plain copy has been checked into the call's problem, and corrects that.
 * `result` receives all but the number of outputs. */
tr_status tr_check_groups(tr_grouped_call *call, tr_result_info *result);

/* Does all the checks for an operator. */
tr_status tr_check_grouped(tr_grouped_call *call, tr_result_info *result);

/* Checks the pointers of a checked call that reads labels, and finds its machine. */
tr_status tr_prepare_grouped(tr_grouped_call *call, const void *output);

#endif
