/* The entry points for the partial states of groups. Such a state is a plain one, whose results are those of all the
 * groups, and then the size of each group so far. */
#include <stdlib.h>
#include <string.h>

#include "api/grouped.h"
#include "api/partial.h"
#include "api/settings.h"
#include "core/status.h"
#include "core/types.h"
#include "cpu/grouped/memory.h"

typedef struct grouped_state {
    tr_grouped_call call;
    int64_t shape[3];
    tr_request plain; /* The request of the plain state. */
    tr_state_kind kind;
    size_t plain_bytes, bytes;
} grouped_state;

static tr_status describe_state(const tr_request *request, const tr_groups *groups, grouped_state *s)
{
    static const int64_t no_strides[3];
    static const int first_axis[] = {0};
    tr_result_info result;
    s->call = (tr_grouped_call){.request = request, .groups = groups};
    TR_TRY(tr_check_grouped(&s->call, &result));
    s->shape[0] = 1;
    s->shape[1] = groups->count;
    s->shape[2] = s->call.problem.kept_count;
    s->plain = *request;
    s->plain.rank = 3;
    s->plain.shape = s->shape;
    s->plain.axes = first_axis;
    s->plain.axis_count = 1;
    s->plain.strides = NULL;

    /* Groups differ in their counts, as the results of masked chunks do. */
    s->plain.mask_strides = tr_ops[request->op].traits & TR_AVERAGES ? no_strides : NULL;
    TR_TRY(tr_find_state_kind(&s->plain, &s->kind));
    s->plain_bytes = tr_state_size(&s->kind, s->plain.mask_strides != NULL);
    s->bytes = s->plain_bytes + (size_t)groups->count * sizeof(int64_t);
    return TR_OK;
}

static tr_status check_size(const grouped_state *s, const char *name, const void *state, size_t bytes)
{
    if (!state)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s is NULL", name);
    return bytes < s->bytes ? TR_FAIL(TR_INVALID_ARGUMENT, "the %s has %zu bytes, and needs %zu", name, bytes, s->bytes)
                            : TR_OK;
}

static tr_status open_state(const grouped_state *s, const char *name, const void *state, size_t bytes, tr_state *opened)
{
    TR_TRY(tr_open_state(&s->kind, name, state, bytes, opened));
    if (opened->takes_masks != (s->plain.mask_strides != NULL))
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s is not one of groups", name);
    return check_size(s, name, state, bytes);
}

static void add_sizes(const grouped_state *s, void *state, const void *sizes)
{
    s->call.machine.isa->maps[TR_MAP_merge_sum_i64]((char *)state + s->plain_bytes, sizes, s->call.groups->count,
                                                    &(tr_map_args){0});
}

tr_status tr_grouped_partial_size(const tr_request *request, const tr_groups *groups, size_t *bytes)
{
    grouped_state s;
    TR_TRY(describe_state(request, groups, &s));
    if (!bytes)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the place for the state's size is NULL");
    *bytes = s.bytes;
    return TR_OK;
}

tr_status tr_grouped_partial_start(const tr_request *request, const tr_groups *groups, void *state, size_t bytes)
{
    grouped_state s;
    TR_TRY(describe_state(request, groups, &s));
    TR_TRY(check_size(&s, "state", state, bytes));
    TR_TRY(tr_partial_start(&s.plain, state, s.plain_bytes));
    memset((char *)state + s.plain_bytes, 0, s.bytes - s.plain_bytes);
    return TR_OK;
}

/* Makes a plain state of no elements, which must be aligned if it holds indices, that of one chunk. */
static tr_status summarize(const grouped_state *s, const tr_chunk *chunk, char *state, int64_t **sizes)
{
    tr_state summary;
    tr_placement placement;
    TR_TRY(tr_open_state(&s->kind, "state", state, s->plain_bytes, &summary));
    if (s->kind.format.holds_indices && (chunk->whole_shape || chunk->origin))
        TR_TRY(tr_place_chunk(&(tr_state_kind){.request = s->call.request, .problem = s->call.problem}, chunk,
                              &placement, &summary.whole_elements));
    TR_TRY(tr_cpu_summarize_groups(&s->call, chunk->means, summary.partials, sizes));
    if (summary.whole_elements > 0)
        tr_place_indices((int64_t *)summary.partials.planes.data, s->kind.problem.kept_count, &placement);
    summary.partials.elements = s->call.problem.reduced_count;
    tr_write_header(&s->kind, &summary);
    return TR_OK;
}

static tr_status summarize_and_merge(const grouped_state *s, const tr_chunk *chunk, char *state, int64_t **sizes)
{
    char *later = tr_allocate(1, (int64_t)s->plain_bytes, "the state of a chunk");
    if (!later)
        return TR_OUT_OF_MEMORY;
    tr_status status = tr_partial_start(&s->plain, later, s->plain_bytes);
    if (status == TR_OK)
        status = summarize(s, chunk, later, sizes);
    if (status == TR_OK)
        status = tr_partial_merge(&s->plain, state, s->plain_bytes, later, s->plain_bytes);
    free(later);
    return status;
}

tr_status tr_grouped_partial_update(const tr_request *request, const tr_groups *groups, const tr_chunk *chunk,
                                    void *state, size_t bytes)
{
    grouped_state s;
    tr_state held;
    TR_TRY(describe_state(request, groups, &s));
    TR_TRY(open_state(&s, "state", state, bytes, &held));
    if (!chunk)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the chunk is NULL");
    if (chunk->means && !request->means_given)
        return TR_FAIL(TR_INVALID_ARGUMENT, "means were given, but the request has no means_given");
    tr_request own = *request;
    own.mask_strides = chunk->mask ? request->mask_strides : NULL;
    s.call.request = &own;
    s.call.input = chunk->input;
    s.call.mask = chunk->mask;
    TR_TRY(tr_prepare_grouped(&s.call, state));
    if (s.call.problem.reduced_count == 0)
        return TR_OK;
    if (request->means_given && !chunk->means && s.kind.problem.kept_count > 0)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the means are NULL");

    int64_t *sizes = NULL;
    const bool in_place = held.partials.elements == 0 && (uintptr_t)state % sizeof(int64_t) == 0;
    const tr_status status = (in_place ? summarize : summarize_and_merge)(&s, chunk, state, &sizes);
    if (status == TR_OK)
        add_sizes(&s, state, sizes);
    free(sizes);
    return status;
}

tr_status tr_grouped_partial_merge(const tr_request *request, const tr_groups *groups, void *state, size_t bytes,
                                   const void *later, size_t later_bytes)
{
    grouped_state s;
    tr_state opened;
    TR_TRY(describe_state(request, groups, &s));
    TR_TRY(open_state(&s, "state", state, bytes, &opened));
    TR_TRY(open_state(&s, "later state", later, later_bytes, &opened));
    TR_TRY(tr_machine_for(request, &s.call.machine));
    if ((uintptr_t)later - (uintptr_t)state < s.bytes || (uintptr_t)state - (uintptr_t)later < s.bytes)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the state and the later state overlap");
    TR_TRY(tr_partial_merge(&s.plain, state, s.plain_bytes, later, s.plain_bytes));
    add_sizes(&s, state, (const char *)later + s.plain_bytes);
    return TR_OK;
}

static tr_status finalize(const grouped_state *s, const tr_state *held, const int64_t *sizes, void *output)
{
    const tr_op op = s->plain.op;
    tr_empty_rule rule = tr_operator_rule(&s->call);
    TR_TRY(tr_check_sizes(rule, sizes, s->call.groups->count, tr_op_name(op)));

    /* A plain state of no elements has no result if its operator needs some. Every group then takes the rule's value.
     */
    const bool is_void = held->partials.elements == 0 && tr_ops[op].traits & TR_NEEDS_ELEMENTS && !s->plain.initial;
    rule.fills |= is_void;
    if (held->partials.elements > 0 || !rule.fills)
        TR_TRY(tr_partial_result(&s->plain, held->bytes, s->plain_bytes, output, NULL));
    tr_apply_rule(&s->call, rule, sizes, output, tr_output_count(op), 0);
    return TR_OK;
}

tr_status tr_grouped_partial_result(const tr_request *request, const tr_groups *groups, const void *state, size_t bytes,
                                    void *output)
{
    grouped_state s;
    tr_state held;
    TR_TRY(describe_state(request, groups, &s));
    TR_TRY(open_state(&s, "state", state, bytes, &held));
    TR_TRY(tr_machine_for(request, &s.call.machine));
    if (s.kind.problem.kept_count == 0)
        return TR_OK;
    if (!output)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the output is NULL");
    int64_t *sizes = tr_allocate(groups->count, sizeof *sizes, "the sizes of the groups");
    if (!sizes)
        return TR_OUT_OF_MEMORY;
    memcpy(sizes, held.bytes + s.plain_bytes, s.bytes - s.plain_bytes);
    const tr_status status = finalize(&s, &held, sizes, output);
    free(sizes);
    return status;
}
