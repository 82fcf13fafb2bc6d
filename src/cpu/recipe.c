/* Each operator, as passes. */
#include "cpu/recipe.h"

#include <inttypes.h>

#include "core/status.h"
#include "core/types.h"
#include "cpu/family.h"
#include "cpu/pass.h"

/* The conversion of a 128-bit sum is exact up to this many elements. */
#define MAX_WIDE_COUNT ((int64_t)1 << 41)

typedef struct program {
    tr_recipe *const *recipes;
    int count;
} program;

static tr_recipe *add(program *p, void (*kind)(tr_recipe *, const tr_pass *), tr_pass pass, tr_op op)
{
    pass.op = op;
    kind(p->recipes[p->count], &pass);
    return p->recipes[p->count++];
}

/* Counts what the mask includes, or if NaNs are left out, the numbers among those. */
static void add_divisors(program *p, tr_pass pass)
{
    const bool of_mask = !pass.skips_nan;
    pass.result = TR_FLOAT64;
    if (of_mask) {
        pass.dtype = TR_BOOL;
        pass.masked = false;
    }
    tr_recipe *recipe = add(p, tr_pass_count, pass, TR_COUNT_NONZERO);
    recipe->reads_mask = of_mask;
    recipe->outlets[0].destination = TR_TO_DIVISORS;
}

/* Returns the outlet of the mean. A mean that leaves out NaNs counts as it goes, while its lanes can. */
static tr_outlet *add_mean(program *p, tr_pass pass)
{
    const bool counts_itself = pass.skips_nan && (pass.result == TR_FLOAT64 || pass.count <= UINT32_MAX);
    if (!counts_itself && (pass.masked || pass.skips_nan))
        add_divisors(p, pass);
    tr_recipe *recipe = add(p, tr_pass_total, pass, TR_MEAN);
    if (counts_itself) {
        recipe->outlets[recipe->outlet_count++] = recipe->outlets[0];
        recipe->outlets[0] = (tr_outlet){.ending = TR_END_COUNT, .destination = TR_TO_DIVISORS, .dtype = TR_FLOAT64};
    }
    return &recipe->outlets[recipe->outlet_count - 1];
}

static void send_to_centres(tr_outlet *outlet)
{
    outlet->destination = TR_TO_CENTRES;
    outlet->dtype = tr_working_dtype(outlet->dtype);
}

static void add_exact_variance(program *p, tr_pass pass)
{
    if (pass.masked)
        add_divisors(p, pass);
    tr_recipe *recipe = add(p, tr_pass_powers, pass, pass.op);
    if (pass.op == TR_MEAN_VAR) {
        recipe->outlets[0].destination = TR_TO_SECOND_OUTPUT;
        recipe->outlets[recipe->outlet_count++] = (tr_outlet){.ending = TR_END_MEAN, .dtype = pass.result};
    }
}

static void add_variance(program *p, tr_pass pass)
{
    if (pass.means_given) {
        if (pass.masked || pass.skips_nan)
            add_divisors(p, pass);
    } else {
        tr_outlet *mean = add_mean(p, pass);
        tr_recipe *recipe = p->recipes[p->count - 1];
        if (pass.op == TR_MEAN_VAR)
            recipe->outlets[recipe->outlet_count++] = *mean;
        send_to_centres(mean);
    }
    tr_recipe *recipe = add(p, tr_pass_deviations, pass, pass.op);
    recipe->outlets[0].destination = pass.op == TR_MEAN_VAR ? TR_TO_SECOND_OUTPUT : TR_TO_OUTPUT;
}

static void add_norm(program *p, tr_pass pass, tr_norm norm)
{
    pass.magnitudes = true;
    const tr_dtype input = pass.dtype;
    pass.dtype = pass.cast_to ? pass.cast_to : input;
    pass.cast_to = TR_NO_DTYPE;
    if (norm == TR_NORM_0)
        add(p, tr_pass_count, pass, TR_COUNT_NONZERO);
    else if (norm == TR_NORM_1)
        add(p, tr_pass_total, pass, TR_SUM);
    else if (norm == TR_NORM_2)
        add(p, tr_pass_squares, pass, TR_VECTOR_NORM);
    else
        add(p, tr_pass_extreme, pass, norm == TR_NORM_INF ? TR_MAX : TR_MIN);

    tr_chain *staging = &p->recipes[0]->staging;
    const tr_chain rest = *staging;
    staging->length = 0;
    tr_chain_add_cast(staging, input, pass.dtype);
    for (int i = 0; i < rest.length; i++)
        tr_chain_add(staging, (tr_step)rest.steps[i]);
}

static void add_passes(program *p, tr_pass pass, const tr_request *request)
{
    switch (pass.op) {
    case TR_SUM:
    case TR_PROD:
        add(p, tr_pass_total, pass, pass.op);
        break;
    case TR_MEAN:
        add_mean(p, pass);
        break;
    case TR_VAR:
    case TR_STD:
    case TR_MEAN_VAR:
        if (tr_variance_is_exact(&pass))
            add_exact_variance(p, pass);
        else
            add_variance(p, pass);
        break;
    case TR_ARGMAX:
    case TR_ARGMIN:
        add(p, tr_pass_index, pass, pass.op);
        break;
    case TR_COUNT_NONZERO:
        add(p, tr_pass_count, pass, pass.op);
        break;
    case TR_VECTOR_NORM:
        add_norm(p, pass, request->norm);
        break;
    case TR_LOGSUMEXP:
        send_to_centres(add(p, tr_pass_extreme, pass, TR_MAX)->outlets);
        add(p, tr_pass_exponentials, pass, pass.op);
        break;
    case TR_MINMAX:
        add(p, tr_pass_span, pass, pass.op);
        break;
    default:
        add(p, tr_pass_extreme, pass, pass.op);
    }
}

tr_status tr_write_recipes(const tr_request *request, const tr_problem *problem, tr_recipe *const *recipes, int *count)
{
    const tr_op plain = tr_ops[request->op].plain;
    const tr_pass pass = {.op = plain,
                          .dtype = request->dtype,
                          .cast_to = request->cast_to,
                          .result = problem->result_dtype,
                          .count = problem->reduced_count,
                          .ddof = request->ddof,
                          .initial = request->initial,
                          .means_given = request->means_given,
                          .masked = request->mask_strides != NULL,
                          .skips_nan = plain != request->op && tr_is_float(request->dtype)};
    program p = {recipes, 0};
    add_passes(&p, pass, request);
    *count = p.count;

    for (int i = 0; i < p.count && pass.count > MAX_WIDE_COUNT; i++) {
        const tr_family algebra = tr_families[recipes[i]->family].algebra;
        if (algebra == TR_FAMILY_add_i128 || algebra == TR_FAMILY_add_powers_192)
            return TR_FAIL(TR_TOO_LARGE, "the %s of %" PRId64 " %s values is past the limit of 2^41 for one result",
                           tr_op_name(request->op), pass.count, tr_dtype_name(request->dtype));
    }
    return TR_OK;
}
