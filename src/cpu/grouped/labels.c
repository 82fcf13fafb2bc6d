#include "cpu/grouped/labels.h"

#include <inttypes.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/status.h"
#include "core/types.h"
#include "cpu/ops/casts.h"

void tr_open_labels(tr_labels *labels, const tr_request *request, const tr_problem *problem, const tr_groups *groups,
                    const tr_isa *isa)
{
    const int size = (int)tr_dtype_size(groups->dtype);
    labels->isa = isa;
    labels->data = groups->labels;
    labels->dtype = groups->dtype;
    labels->length = problem->reduced_count;
    labels->groups = groups->count;
    labels->widening = (tr_chain){0};
    if (size < 4)
        tr_chain_add_cast(&labels->widening, groups->dtype, TR_INT32);
    assert(labels->widening.length <= 1);

    tr_layout_start(&labels->layout, size, groups->byte_swapped);
    int own_axis = __builtin_popcountll(problem->reduced);
    int64_t dense_stride = size;
    for (int axis = request->rank - 1; axis >= 0 && labels->length > 0; axis--) {
        if (!tr_has_axis(problem->reduced, axis))
            continue;
        const int64_t stride = groups->strides ? groups->strides[--own_axis] : dense_stride;
        tr_layout_wrap(&labels->layout, (tr_dim){request->shape[axis], stride}, false);
        dense_stride *= request->shape[axis];
    }
    if (!labels->layout.dense)
        tr_layout_plan_packing(&labels->layout, isa->vector_bytes);
}

/* Returns a label of 4 or 8 bytes, or INT64_MAX if it is larger. */
static int64_t value_of(tr_dtype dtype, const char *label)
{
    uint64_t bits = 0;
    memcpy(&bits, label, tr_dtype_size(dtype));
    return dtype == TR_INT32 ? (int32_t)bits : dtype == TR_UINT64 && bits > INT64_MAX ? INT64_MAX : (int64_t)bits;
}

tr_label_survey tr_read_labels(const tr_labels *labels, int64_t first, int count, int32_t *block)
{
    static const tr_map_args no_args;
    const tr_label_loops *loops = labels->isa->grouped->labels;
    const ptrdiff_t size = labels->layout.element_bytes;
    _Alignas(TR_MAX_VECTOR_BYTES) char packed[TR_BLOCK_ROWS * 8 + TR_MAX_VECTOR_BYTES];
    const char *source = labels->layout.dense ? labels->data + first * size : packed;
    if (!labels->layout.dense)
        tr_layout_gather(&labels->layout, labels->isa, labels->data, first, count, packed);

    if (size < 4)
        tr_chain_run(&labels->widening, labels->isa, (char *)block, source, count, &no_args, NULL);
    const tr_label_survey survey =
        (size == 8 ? loops->narrow : loops->copy)(block, size < 4 ? (const char *)block : source, count);
    if (survey.fits && !(survey.has_negative && tr_is_unsigned(labels->dtype)))
        return survey;
    for (int i = 0; i < count; i++)
        block[i] = (int32_t)tr_max(-1, tr_min(value_of(labels->dtype, source + i * size), INT32_MAX));
    return loops->copy(block, (const char *)block, count);
}

static int32_t label_at(const tr_labels *labels, int64_t position)
{
    tr_label_block block;
    return tr_read_labels(labels, position, 1, block).highest;
}

int64_t tr_find_label(const tr_labels *labels, int64_t label)
{
    int64_t low = 0;
    for (int64_t high = labels->length; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (label_at(labels, middle) < label)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

tr_status tr_refuse_label(const tr_labels *labels, int64_t limit)
{
    tr_label_block block;
    int64_t position = 0;
    while (position + TR_BLOCK_ROWS < labels->length &&
           tr_read_labels(labels, position, TR_BLOCK_ROWS, block).highest < limit)
        position += TR_BLOCK_ROWS;
    while (position + 1 < labels->length && label_at(labels, position) < limit)
        position++;

    uint64_t label[1 + TR_MAX_VECTOR_BYTES / 8] = {0};
    tr_layout exact = labels->layout;
    tr_layout_read_exactly(&exact);
    tr_layout_gather(&exact, labels->isa, labels->data, position, 1, (char *)label);
    const uint64_t value = exact.element_bytes < 4 ? (uint64_t)label_at(labels, position)
                                                   : label[0] & UINT64_MAX >> (64 - 8 * exact.element_bytes);
    if (limit == TR_MAX_GROUPS && labels->groups != limit)
        return TR_FAIL(TR_TOO_LARGE, "label %" PRIu64 " at position %" PRId64 " is past the limit of %d groups", value,
                       position, TR_MAX_GROUPS);
    return TR_FAIL(TR_INVALID_ARGUMENT,
                   "label %" PRIu64 " at position %" PRId64 " is not below the number of groups, %" PRId64, value,
                   position, limit);
}
