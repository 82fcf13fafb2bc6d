#include "cpu/quantile/reader.h"

#include "core/arithmetic.h"
#include "cpu/plan/tuning.h"

enum {
    /* Below this many elements, a plain loop is quicker than setting up one of the layout's. */
    WORTH_A_CALL = 16,

    /* A transposition prefetches at least this many lines ahead. */
    LINES_AHEAD = 16
};

/* One direction of a tile. */
typedef struct side {
    const tr_layout *layout;
    tr_span span;
} side;

/* Lines that are a multiple of 128 bytes apart would use only some of a cache's sets. */
static int64_t pitch_of(int64_t length, int size)
{
    return ((length * size + TR_MAX_VECTOR_BYTES - 1) & -(int64_t)TR_MAX_VECTOR_BYTES) | TR_MAX_VECTOR_BYTES;
}

tr_line_reader tr_take_line_reader(tr_arena *arena, const tr_sliced *operand, int64_t lines, int64_t length)
{
    tr_line_reader reader = {.operand = operand};
    if (!operand->base)
        return reader;
    const int size = operand->kept.element_bytes;
    reader.offsets = tr_take(arena, lines, sizeof(int64_t));
    reader.inner_offsets = tr_take(arena, length + TR_MAX_VECTOR_BYTES, sizeof(int64_t));
    reader.transposed = tr_take(arena, lines, pitch_of(length, size));
    reader.gathered = tr_take(arena, lines * length, size);
    return reader;
}

static int64_t index_at(tr_span span, int64_t i)
{
    return span.list ? span.list[span.first + i] : span.first + i;
}

static ptrdiff_t offset_of(const tr_layout *layout, int64_t index)
{
    return layout->rank > 1 ? tr_layout_offset(layout, index) : layout->origin + index * layout->dims[0].stride;
}

static void find_offsets(int64_t *offsets, side s, const tr_isa *isa)
{
    if (!s.span.list && s.span.count > 2 * WORTH_A_CALL) {
        tr_layout_number(s.layout, isa, s.span.first, s.span.count, (char *)offsets);
        return;
    }
    for (int64_t i = 0; i < s.span.count; i++)
        offsets[i] = offset_of(s.layout, index_at(s.span, i));
}

static void space_evenly(int64_t *offsets, int64_t count, int64_t pitch)
{
    for (int64_t i = 0; i < count; i++)
        offsets[i] = i * pitch;
}

static bool lies_side_by_side(side s)
{
    const tr_dim inner = s.layout->dims[0];
    if (s.layout->swapped || s.span.count == 1)
        return !s.layout->swapped;
    return !s.span.list && inner.stride == s.layout->element_bytes &&
           (s.layout->rank == 1 || s.span.first % inner.size + s.span.count <= inner.size);
}

static bool is_worth_gathering(side s)
{
    return !s.span.list && s.span.count >= WORTH_A_CALL;
}

/* Copies a line along `inner` for each of the offsets, one after the other. */
static void gather(const tr_line_reader *reader, const tr_isa *isa, const int64_t *offsets, int64_t lines, side inner)
{
    const ptrdiff_t bytes = inner.span.count * inner.layout->element_bytes;
    for (int64_t i = 0; i < lines; i++)
        tr_layout_gather(inner.layout, isa, reader->operand->base + offsets[i], inner.span.first, inner.span.count,
                         reader->gathered + i * bytes);
}

static inline __attribute__((always_inline)) void copy_line(char *target, const char *base, const int64_t *offsets,
                                                            int64_t length, int size, bool swapped)
{
    for (int64_t i = 0; i < length; i++) {
        uint64_t bits = 0;
        memcpy(&bits, base + offsets[i], (size_t)size);
        bits = swapped ? __builtin_bswap64(bits) >> (64 - 8 * size) : bits;
        memcpy(target + i * size, &bits, (size_t)size);
    }
}

static void gather_elements(const tr_line_reader *reader, const tr_isa *isa, int64_t lines, side inner)
{
    const int size = inner.layout->element_bytes;
    const int64_t length = inner.span.count;
    find_offsets(reader->inner_offsets, inner, isa);
    for (int64_t i = 0; i < lines; i++) {
        char *target = reader->gathered + i * length * size;
        const char *base = reader->operand->base + reader->offsets[i];
        if (size == 1)
            copy_line(target, base, reader->inner_offsets, length, 1, false);
        else if (size == 2)
            copy_line(target, base, reader->inner_offsets, length, 2, inner.layout->swapped);
        else if (size == 4)
            copy_line(target, base, reader->inner_offsets, length, 4, inner.layout->swapped);
        else
            copy_line(target, base, reader->inner_offsets, length, 8, inner.layout->swapped);
    }
}

/* Describes lines that lie `pitch` bytes apart in a buffer. */
static tr_lines buffered(const char *buffer, int64_t *offsets, int64_t lines, int64_t pitch)
{
    space_evenly(offsets, lines, pitch);
    return (tr_lines){buffer, offsets, buffer + lines * pitch + TR_MAX_VECTOR_BYTES, 0};
}

/* Reads lines along `outer`, which are used in place if `in_place`, and transposes them. */
static tr_lines transpose(const tr_line_reader *reader, const tr_isa *isa, side outer, side inner, bool in_place)
{
    const int size = inner.layout->element_bytes;
    const int64_t count = inner.span.count;
    int64_t *offsets = reader->inner_offsets;
    tr_lines source = {NULL, offsets, reader->operand->end, 0};
    find_offsets(offsets, inner, isa);
    if (in_place) {
        const ptrdiff_t stride = inner.layout->dims[0].stride;
        source.base = reader->operand->base + offset_of(outer.layout, index_at(outer.span, 0));
        if (!inner.span.list && stride != 0)
            source.ahead = stride * tr_max(LINES_AHEAD, TR_FAR_AHEAD_BYTES >> tr_floor_log2(llabs(stride)));
    } else {
        gather(reader, isa, offsets, count, outer);
        source = buffered(reader->gathered, offsets, count, outer.span.count * size);
    }
    for (int64_t i = count; i * size % isa->vector_bytes; i++)
        offsets[i] = offsets[0];
    isa->quantile->transpose(reader->transposed, pitch_of(count, size), &source, count, outer.span.count, size);
    return buffered(reader->transposed, reader->offsets, outer.span.count, pitch_of(count, size));
}

void tr_read_lines(const tr_line_reader *reader, const tr_isa *isa, tr_span slices, tr_span positions, bool by_slice,
                   tr_lines *lines)
{
    const tr_sliced *operand = reader->operand;
    const side kept = {&operand->kept, slices};
    const side reduced = {&operand->reduced, positions};
    const side outer = by_slice ? kept : reduced;
    const side inner = by_slice ? reduced : kept;
    const int64_t line_bytes = inner.span.count * inner.layout->element_bytes;
    if (lies_side_by_side(inner)) {
        find_offsets(reader->offsets, outer, isa);
        *lines = (tr_lines){operand->base + offset_of(inner.layout, index_at(inner.span, 0)), reader->offsets,
                            operand->end, by_slice ? TR_FAR_AHEAD_BYTES : line_bytes};
        return;
    }
    const bool in_place = outer.span.count > 1 && lies_side_by_side(outer);
    const bool prefers_inner =
        is_worth_gathering(inner) && tr_nearest_bytes(inner.layout) <= tr_nearest_bytes(outer.layout);
    if (in_place || (is_worth_gathering(outer) && !prefers_inner)) {
        *lines = transpose(reader, isa, outer, inner, in_place);
        return;
    }
    find_offsets(reader->offsets, outer, isa);
    if (is_worth_gathering(inner))
        gather(reader, isa, reader->offsets, outer.span.count, inner);
    else
        gather_elements(reader, isa, outer.span.count, inner);
    *lines = buffered(reader->gathered, reader->offsets, outer.span.count, line_bytes);
}

tr_reader tr_take_reader(tr_arena *arena, const tr_quantile_job *job, int64_t lines, int64_t length)
{
    const tr_line_reader data = tr_take_line_reader(arena, &job->data, lines, length);
    return (tr_reader){job->isa, data, tr_take_line_reader(arena, &job->mask, lines, length)};
}

void tr_read_tile(const tr_reader *reader, tr_span slices, tr_span positions, bool by_slice, tr_masked_lines *tile)
{
    tr_read_lines(&reader->data, reader->isa, slices, positions, by_slice, &tile->data);
    tile->mask = (tr_lines){0};
    if (reader->mask.operand->base)
        tr_read_lines(&reader->mask, reader->isa, slices, positions, by_slice, &tile->mask);
}

tr_span tr_next_batch(const tr_quantile_job *job, tr_span slices, int64_t done, int64_t most, int64_t enough)
{
    const tr_layout *kept = &job->data.kept;
    if (job->columns && kept->rank > 1 && kept->dims[0].size >= enough)
        most = tr_min(most, kept->dims[0].size - (slices.first + done) % kept->dims[0].size);
    return tr_part_of(slices, done, most);
}
