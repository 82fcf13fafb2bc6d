#include "cpu/ops/operators.h"

#include <inttypes.h>

#include "core/status.h"
#include "cpu/ops/parts.h"

#define WRITER(id, name, plain, passes, ...) [TR_##id] = tr_write_##passes,
static tr_writer *const writers[TR_OP_END] = {TR_OPERATOR_TABLE(WRITER)};

/* Operators see only the types that have kernels. Any other is cast as it is read, and again as results are stored. */
static void widen_types(tr_spec *spec, float *initial)
{
    const tr_dtype result = tr_dtypes[spec->result].computed_as;
    if (spec->cast_to && result != spec->result) {
        tr_cast_input(spec, spec->cast_to);
        spec->cast_to = result;
    }
    tr_cast_input(spec, tr_dtypes[spec->dtype].computed_as);
    if (spec->initial && result != spec->result) {
        *initial = (float)tr_float_value(spec->result, spec->initial);
        spec->initial = initial;
    }
    spec->result = result;
}

/* Returns whether the choices in choose.h know a type. One that is marked as computed as itself may be new to them. */
static bool has_kernels(tr_dtype dtype)
{
    const tr_dtype computed = tr_dtypes[dtype].computed_as;
    return tr_is_float(computed) ? tr_by_float(computed, 1, 1, 1, 1) : tr_by_size(tr_dtypes[computed].size, 1, 1, 1, 1);
}

static bool is_complete(const tr_program *program)
{
    bool complete = program->pass_count > 0;
    for (int i = 0; i < program->pass_count; i++)
        complete &= program->passes[i]->kernel && !program->passes[i]->staging.incomplete;
    for (int i = 0; program->format && i < program->ending->outlet_count; i++)
        complete &= !program->ending->outlets[i].chains[0].incomplete;
    return complete;
}

/* Returns the most elements that one result of the program may have. */
static int64_t most_elements(const tr_program *program)
{
    for (int i = 0; i < program->pass_count; i++)
        if (program->passes[i]->most_elements)
            return program->passes[i]->most_elements;
    return TR_MAX_EXTENT;
}

tr_status tr_refuse_request(const tr_request *request)
{
    return TR_FAIL(TR_UNSUPPORTED, "the CPU does not do %s of %s%s%s", tr_op_name(request->op),
                   tr_dtype_name(request->dtype), request->cast_to ? " cast to " : "",
                   request->cast_to ? tr_dtype_name(request->cast_to) : "");
}

bool tr_write_chains(tr_pass *pass, int tier, tr_kernel accumulator)
{
    bool complete = true;
    for (tr_outlet *outlet = pass->outlets; outlet < pass->outlets + pass->outlet_count; outlet++) {
        tr_chain *chain = &outlet->chains[tier];
        const tr_dtype left = outlet->finalizer(chain, pass, outlet, accumulator);
        tr_chain_add_cast(chain, left, outlet->dtype);
        complete &= !chain->incomplete;
    }
    return complete;
}

tr_status tr_write_program(tr_program *program, const tr_request *request, const tr_problem *problem)
{
    if (!has_kernels(request->dtype) || !has_kernels(problem->result_dtype))
        return tr_refuse_request(request);
    tr_spec spec = {.dtype = request->dtype,
                    .cast_to = request->cast_to,
                    .result = problem->result_dtype,
                    .stored = problem->result_dtype,
                    .count = problem->reduced_count,
                    .ddof = request->ddof,
                    .norm = request->norm,
                    .initial = request->initial,
                    .fill_index = request->fill_index,
                    .weight_dtype = request->weight_dtype,
                    .gives_weight_sums = request->gives_weight_sums,
                    .means_given = request->means_given,
                    .masked = request->mask_strides != NULL,
                    .skips_nan = tr_ops[request->op].traits & TR_SKIPS_NAN && tr_is_float(request->dtype),
                    .partial = program->format != NULL};
    float initial = 0;
    widen_types(&spec, &initial);
    tr_state_format *format = program->format;
    program->pass_count = 0;
    if (format) {
        *format = (tr_state_format){0};
        program->ending->outlet_count = 0;
    }
    writers[request->op](program, spec);

    const char *op = tr_op_name(request->op);
    const char *type = tr_dtype_name(request->dtype);
    if (!is_complete(program))
        return tr_refuse_request(request);
    if (format && !format->merge)
        return TR_FAIL(TR_UNSUPPORTED, "%s of %s has no partial state for a chunk of %" PRId64 " elements a result", op,
                       type, spec.count);
    const int64_t most = most_elements(program);
    if (spec.count > most)
        return TR_FAIL(TR_TOO_LARGE, "the %s of %" PRId64 " %s values is past the limit of 2^%d for one result", op,
                       spec.count, type, tr_floor_log2(most));
    if (format)
        format->most_elements = most;
    return TR_OK;
}

tr_status tr_describe_state(const tr_request *request, const tr_problem *problem, tr_state_format *format,
                            tr_state_ending *ending)
{
    tr_pass passes[TR_MAX_PASSES];
    tr_program program = {.format = format, .ending = ending};
    for (int i = 0; i < TR_MAX_PASSES; i++)
        program.passes[i] = &passes[i];
    return tr_write_program(&program, request, problem);
}
