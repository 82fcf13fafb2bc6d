/* Validation: the one place that turns a caller's request into facts that back ends can trust. */
#ifndef TR_CORE_REQUEST_H
#define TR_CORE_REQUEST_H

#include "core/axes.h"

/* No tensor has more elements than this or spans more bytes, so byte counts of the widest state cannot overflow. */
#define TR_MAX_EXTENT ((int64_t)1 << 56)

typedef struct tr_problem {
    tr_axis_set reduced;
    int64_t kept_count;    /* results */
    int64_t reduced_count; /* elements behind each result */
    tr_dtype result_dtype;
} tr_problem;

/* Checks the operator, type, rank and axes, but not the sizes. */
tr_status tr_check_axes(const tr_request *request, tr_axis_set *reduced);

/* Checks those and the sizes: all that a dense tensor on any target needs. */
tr_status tr_check_shape(const tr_request *request, tr_problem *problem);

/* Checks all that, then the strides and options, and that the result is defined. It refuses weights. */
tr_status tr_check_request(const tr_request *request, tr_problem *problem);

/* Does the same for a call that can also take weights. */
tr_status tr_check_weighted_request(const tr_request *request, tr_problem *problem);

/* Both accept 0, the default. */
tr_status tr_check_threads(int threads);
tr_status tr_check_schedule(tr_schedule schedule);

#endif
