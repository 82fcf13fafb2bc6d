/* The way from a request to the file that knows its operator. */
#ifndef TR_CPU_OPS_OPERATORS_H
#define TR_CPU_OPS_OPERATORS_H

#include "core/request.h"
#include "cpu/ops/pass.h"

tr_status tr_write_program(tr_program *program, const tr_request *request, const tr_problem *problem);

/* Gives each outlet of a pass its chain for one tier, whose last level leaves states of `accumulator`. Returns false if
 * some map does not exist for the type at hand. */
bool tr_write_chains(tr_pass *pass, int tier, tr_kernel accumulator);

/* Fails with TR_UNSUPPORTED, for a request that needs a kernel or a map which does not exist. */
tr_status tr_refuse_request(const tr_request *request);

/* Gives only the format and the ending of a request's partial state. Those are the same for chunks of any size. */
tr_status tr_describe_state(const tr_request *request, const tr_problem *problem, tr_state_format *format,
                            tr_state_ending *ending);

#endif
