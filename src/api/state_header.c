#include "api/state_header.h"

#include <inttypes.h>
#include <string.h>

#include "core/status.h"
#include "core/types.h"
#include "cpu/ops/operators.h"

static const char signature[8] = "trstate";

/* Every field is a multiple of 8 bytes, so there is no padding. */
typedef struct header {
    char signature[8];
    char version[16];
    uint64_t checksum; /* Of all that follows, up to the end of the sizes. */
    int64_t op, dtype, weight_dtype, cast_to, norm, means_given, has_initial, initial_bits, ddof_bits;
    int64_t rank, reduced_axes;
    int64_t takes_masks, elements, whole_elements;
    int64_t sizes[TR_MAX_RANK]; /* Only `rank` of them are stored. That of a reduced axis is 0. */
} header;
_Static_assert(sizeof TR_VERSION <= sizeof(header){0}.version, "the version must fit in a state's header");

static size_t header_size(int64_t rank)
{
    return offsetof(header, sizes) + (size_t)rank * sizeof(int64_t);
}

static size_t arrays_offset(const tr_state_kind *kind)
{
    return (size_t)tr_round_up((int64_t)header_size(kind->request->rank), TR_MAX_VECTOR_BYTES);
}

static uint64_t checksum_of(const header *h)
{
    uint64_t sum = 0;
    for (size_t offset = offsetof(header, op); offset < header_size(h->rank); offset += sizeof sum) {
        uint64_t word = 0;
        memcpy(&word, (const char *)h + offset, sizeof word);
        sum = (sum ^ sum >> 32 ^ word) * 0x9e3779b97f4a7c15 + 1;
    }
    return sum;
}

tr_status tr_find_state_kind(const tr_request *request, tr_state_kind *kind)
{
    tr_axis_set reduced = 0;
    TR_TRY(tr_check_axes(request, &reduced));
    if (request->output_strides || request->pair_stride)
        return TR_FAIL(TR_INVALID_ARGUMENT, "a partial state takes no %s",
                       request->output_strides ? "output strides" : "pair stride");
    static const int64_t no_strides[TR_MAX_RANK];
    int64_t shape[TR_MAX_RANK];
    for (int axis = 0; axis < request->rank; axis++)
        shape[axis] = tr_has_axis(reduced, axis) ? 1 : request->shape[axis];
    tr_request one_element = *request;
    one_element.shape = shape;
    one_element.strides = one_element.weight_strides = NULL;
    one_element.mask_strides = request->mask_strides ? no_strides : NULL;
    TR_TRY(tr_check_weighted_request(&one_element, &kind->problem));
    kind->request = request;
    return tr_describe_state(&one_element, &kind->problem, &kind->format, &kind->ending);
}

static bool has_counts(const tr_state_kind *kind, bool takes_masks)
{
    return kind->format.needs_counts && (takes_masks || kind->ending.args.skips_nan);
}

size_t tr_state_size(const tr_state_kind *kind, bool takes_masks)
{
    const size_t each = (size_t)tr_planes_bytes(&kind->format) + (has_counts(kind, takes_masks) ? sizeof(double) : 0);
    return arrays_offset(kind) + (size_t)kind->problem.kept_count * each;
}

/* Fills in the fields that come from the request, and clears the others. */
static void describe_request(const tr_state_kind *kind, header *h)
{
    const tr_request *request = kind->request;
    memset(h, 0, header_size(0));
    memcpy(h->signature, signature, sizeof signature);
    memcpy(h->version, TR_VERSION, sizeof TR_VERSION);
    h->op = request->op;
    h->dtype = request->dtype;
    h->weight_dtype = request->weight_dtype;
    h->cast_to = request->cast_to;
    h->norm = request->norm;
    h->means_given = request->means_given;
    h->has_initial = request->initial != NULL;
    if (request->initial)
        memcpy(&h->initial_bits, request->initial, tr_dtype_size(kind->problem.result_dtype));
    memcpy(&h->ddof_bits, &request->ddof, sizeof request->ddof);
    h->ddof_bits = h->ddof_bits == INT64_MIN ? 0 : h->ddof_bits; /* A ddof of -0 is that of 0. */
    h->rank = request->rank;
    h->reduced_axes = (int64_t)kind->problem.reduced;
    for (int axis = 0; axis < request->rank; axis++)
        h->sizes[axis] = tr_has_axis(kind->problem.reduced, axis) ? 0 : request->shape[axis];
}

void tr_write_header(const tr_state_kind *kind, const tr_state *state)
{
    header h;
    describe_request(kind, &h);
    h.takes_masks = state->takes_masks;
    h.elements = state->partials.elements;
    h.whole_elements = state->whole_elements;
    h.checksum = checksum_of(&h);
    memset(state->bytes, 0, arrays_offset(kind));
    memcpy(state->bytes, &h, header_size(h.rank));
}

static tr_status check_version(const char *name, header *h)
{
    static const char own[sizeof h->version] = TR_VERSION;
    if (memcmp(h->signature, signature, sizeof signature) != 0)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s does not start as a partial state does", name);
    if (memcmp(h->version, own, sizeof own) == 0)
        return TR_OK;
    for (char *c = h->version; c < h->version + sizeof h->version; c++)
        if (*c && (*c < ' ' || *c > '~'))
            *c = '?';
    return TR_FAIL(TR_INVALID_ARGUMENT, "the %s was made by tilereduce %.*s, and this is %s", name,
                   (int)sizeof h->version, h->version, TR_VERSION);
}

static tr_status read_header(const char *name, const char *bytes, size_t size, header *h)
{
    if (!bytes)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s is NULL", name);
    if (size < header_size(0))
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s has %zu bytes, which is too few for its header", name, size);
    memcpy(h, bytes, header_size(0));
    TR_TRY(check_version(name, h));
    const bool has_rank = h->rank >= 0 && h->rank <= TR_MAX_RANK;
    if (has_rank && size < header_size(h->rank))
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s has %zu bytes, which is too few for its header", name, size);
    if (has_rank)
        memcpy(h, bytes, header_size(h->rank));
    const bool is_sound = has_rank && h->checksum == checksum_of(h) && h->op > 0 && h->op < TR_OP_END && h->dtype > 0 &&
                          h->dtype < TR_DTYPE_END && h->elements >= 0 && h->elements <= TR_MAX_EXTENT &&
                          h->whole_elements >= 0 && h->whole_elements <= TR_MAX_EXTENT;
    return is_sound ? TR_OK : TR_FAIL(TR_INVALID_ARGUMENT, "the header of the %s is damaged", name);
}

static tr_status compare_requests(const char *name, const header *held, const header *wanted)
{
    if (held->op != wanted->op || held->dtype != wanted->dtype)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s is for %s of %s, and the request for %s of %s", name,
                       tr_ops[held->op].name, tr_dtypes[held->dtype].name, tr_ops[wanted->op].name,
                       tr_dtypes[wanted->dtype].name);
    if (held->rank != wanted->rank)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s is for rank %" PRId64 ", and the request for rank %" PRId64, name,
                       held->rank, wanted->rank);
    for (int axis = 0; axis < wanted->rank; axis++) {
        const bool reduces = tr_has_axis((tr_axis_set)held->reduced_axes, axis);
        if (reduces != tr_has_axis((tr_axis_set)wanted->reduced_axes, axis))
            return TR_FAIL(TR_INVALID_ARGUMENT, "the %s %s axis %d, and the request %s it", name,
                           reduces ? "reduces" : "keeps", axis, reduces ? "keeps" : "reduces");
        if (held->sizes[axis] != wanted->sizes[axis])
            return TR_FAIL(TR_INVALID_ARGUMENT,
                           "axis %d has size %" PRId64 " in the %s, and %" PRId64 " in the request", axis,
                           held->sizes[axis], name, wanted->sizes[axis]);
    }
    const bool same_initial = held->has_initial == wanted->has_initial && held->initial_bits == wanted->initial_bits;
    const char *difference = held->cast_to != wanted->cast_to             ? "type to cast to"
                             : held->weight_dtype != wanted->weight_dtype ? "type of weights"
                             : !same_initial                              ? "initial value"
                             : held->ddof_bits != wanted->ddof_bits       ? "ddof"
                             : held->norm != wanted->norm                 ? "norm"
                             : held->means_given != wanted->means_given   ? "choice of given means"
                                                                          : NULL;
    return difference ? TR_FAIL(TR_INVALID_ARGUMENT, "the %s and the request differ in their %s", name, difference)
                      : TR_OK;
}

tr_status tr_open_state(const tr_state_kind *kind, const char *name, const void *bytes, size_t size, tr_state *state)
{
    header held;
    header wanted;
    TR_TRY(read_header(name, bytes, size, &held));
    describe_request(kind, &wanted);
    TR_TRY(compare_requests(name, &held, &wanted));
    const bool takes_masks = held.takes_masks != 0;
    if (size < tr_state_size(kind, takes_masks))
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s has %zu bytes, and needs %zu", name, size,
                       tr_state_size(kind, takes_masks));

    const int64_t results = kind->problem.kept_count;
    char *arrays = (char *)bytes + arrays_offset(kind);
    char *counts = has_counts(kind, takes_masks) ? arrays : NULL;
    const tr_states planes = {counts ? counts + results * (int64_t)sizeof(double) : arrays,
                              results * kind->format.plane_bytes};
    *state = (tr_state){(char *)bytes, takes_masks, held.whole_elements, {planes, counts, held.elements}};
    return TR_OK;
}
