/* Turns elements into keys, and counts those that are absent. */
#include "cpu/kernels/quantile/parts.h"
#include "cpu/simd/ordering.h"

/* The constants that one copy of a loop is compiled for. */
typedef struct variant {
    tr_key_source source;
    int from, to; /* The bytes of an element, and of a key. */
    bool as_float64, masked;
} variant;

typedef struct converter {
    vec keep, flip, infinity, highest;
    vec included, nans; /* The counts so far in each lane. */
} converter;

INLINE converter start_converter(const tr_key_format *format, variant is)
{
    return (converter){.keep = vec_splat(format->keep, is.to),
                       .flip = vec_splat(format->flip, is.to),
                       .infinity = vec_splat(format->infinity, is.to),
                       .highest = vec_splat((uint64_t)format->highest, is.to)};
}

INLINE vec key_of_number(const converter *c, vec x, variant is)
{
    if (is.as_float64)
        return VEC_FLOAT(x, +, (vec){0}, 8);
    if (is.source == TR_FROM_BOOL)
        return VEC_INT(x, !=, (vec){0}, is.to) & vec_splat(1, is.to);
    if (is.source == TR_FROM_INTEGER)
        return is.from < is.to ? x & c->keep : x ^ c->flip;
    return vec_with_sign(x & c->keep, x, is.to);
}

INLINE vec convert(converter *c, const char *elements, const char *mask, variant is)
{
    const vec x = is.from < is.to ? vec_load_widened(elements, is.from, is.to, true) : vec_load(elements);
    vec key = key_of_number(c, x, is);
    lane_set included = {0};
    if (is.masked) {
        included = lanes_included(mask, is.to);
        c->included = vec_count(c->included, included, is.to);
        key = vec_blend(included, key, c->highest, is.to);
    }
    if (is.source == TR_FROM_FLOAT) {
        const lane_set nans = lanes_greater(x & c->keep, c->infinity, is.to);
        c->nans = vec_count(c->nans, is.masked ? nans & included : nans, is.to);
        key = vec_blend(nans, c->highest, key, is.to);
    }
    return key;
}

/* Returns a place where a whole vector's worth of elements can be read: `p` itself, or else a copy in `room`. */
INLINE const char *readable(const char *p, const char *end, ptrdiff_t bytes, char *room)
{
    if (!UNLIKELY(end - p < bytes))
        return p;
    vec_store(room, (vec){0});
    return memcpy(room, p, (size_t)(end - p));
}

INLINE void load_line(char *keys, const tr_masked_lines *tile, int64_t line, int64_t length,
                      const tr_key_format *format, tr_tally *tally, variant is)
{
    const int lanes = VEC_BYTES / is.to;
    const char *elements = tile->data.base + tile->data.offsets[line];
    const char *mask = is.masked ? tile->mask.base + tile->mask.offsets[line] : elements;
    const ptrdiff_t ahead = tile->data.ahead;
    converter c = start_converter(format, is);
    int64_t i = 0;
    for (; i + lanes <= length; i += lanes) {
        __builtin_prefetch(elements + i * is.from + ahead);
        vec_store(keys + i * is.to, convert(&c, elements + i * is.from, mask + i, is));
    }
    if (i < length) {
        char rooms[2][VEC_BYTES];
        const vec inside = vec_first_bytes((length - i) * is.to);
        converter last = start_converter(format, is);
        const vec key = convert(&last, readable(elements + i * is.from, tile->data.end, lanes * is.from, rooms[0]),
                                is.masked ? readable(mask + i, tile->mask.end, lanes, rooms[1]) : NULL, is);
        vec_store(keys + i * is.to, vec_select(inside, key, c.highest));
        c.included = VEC_INT(c.included, +, last.included & inside, is.to);
        c.nans = VEC_INT(c.nans, +, last.nans & inside, is.to);
    }
    if (is.masked)
        tally->excluded += length - sum_of_lanes(c.included, is.to);
    if (is.source == TR_FROM_FLOAT)
        tally->nans += sum_of_lanes(c.nans, is.to);
}

/* Each stack takes this many rows at a time, so that its counts stay in registers while few lines are being read. */
enum { ROWS_AT_ONCE = 8 };

/* Loads some rows of the stack that starts at `slice`. Only the last stack can be `partial`. */
INLINE void load_rows(converter *c, char *keys, tr_masked_lines tile, int64_t slice, int64_t first, int count,
                      bool partial, variant is)
{
    const int lanes = VEC_BYTES / is.to;
    UNROLLED
    for (int i = 0; i < count; i++) {
        const int64_t row = first + i;
        char rooms[2][VEC_BYTES];
        const char *elements = tile.data.base + slice * is.from + tile.data.offsets[row];
        const char *mask = is.masked ? tile.mask.base + slice + tile.mask.offsets[row] : NULL;
        __builtin_prefetch(elements + tile.data.ahead);
        if (partial) {
            elements = readable(elements, tile.data.end, lanes * is.from, rooms[0]);
            mask = is.masked ? readable(mask, tile.mask.end, lanes, rooms[1]) : NULL;
        }
        vec_store(keys + row * VEC_BYTES, convert(c, elements, mask, is));
    }
}

INLINE bool load_stacks(tr_stacks stacks, tr_masked_lines tile, const tr_key_format *format, variant is)
{
    const int lanes = VEC_BYTES / is.to;
    converter c = start_converter(format, is);
    vec absent = {0};
    for (int64_t first = 0; first < stacks.rows; first += ROWS_AT_ONCE) {
        const int64_t end = tr_min(first + ROWS_AT_ONCE, stacks.rows);
        const vec rows = vec_splat((uint64_t)(end - first), is.to);
        char *keys = stacks.keys;
        for (int64_t slice = 0; slice < stacks.slices; slice += lanes, keys += stacks.stack_bytes) {
            vec inside = ~(vec){0};
            c.included = c.nans = (vec){0};
            if (slice + lanes <= stacks.slices) {
                int64_t row = first;
                for (; VEC_NATIVE && !is.masked && row + 4 <= end; row += 4)
                    load_rows(&c, keys, tile, slice, row, 4, false, is);
                for (; row < end; row++)
                    load_rows(&c, keys, tile, slice, row, 1, false, is);
            } else {
                for (int64_t row = first; row < end; row++)
                    load_rows(&c, keys, tile, slice, row, 1, true, is);
                inside = vec_first_bytes((stacks.slices - slice) * is.to);
            }
            if (!is.masked && is.source != TR_FROM_FLOAT)
                continue;
            vec excluded = is.masked ? VEC_INT(rows, -, c.included, is.to) : (vec){0};
            absent |= (excluded | c.nans) & inside;
            if (first > 0) {
                excluded = VEC_INT(excluded, +, vec_load(stacks.excluded + slice * is.to), is.to);
                c.nans = VEC_INT(c.nans, +, vec_load(stacks.nans + slice * is.to), is.to);
            }
            vec_store(stacks.excluded + slice * is.to, excluded);
            vec_store(stacks.nans + slice * is.to, c.nans);
        }
    }
    return vec_any(absent);
}

/* X(source, bytes of an element) */
#define EACH_SOURCE(X)                                                                                                 \
    X(TR_FROM_BOOL, 1)                                                                                                 \
    X(TR_FROM_INTEGER, 1)                                                                                              \
    X(TR_FROM_INTEGER, 2)                                                                                              \
    X(TR_FROM_INTEGER, 4)                                                                                              \
    X(TR_FROM_INTEGER, 8) X(TR_FROM_FLOAT, 1) X(TR_FROM_FLOAT, 2) X(TR_FROM_FLOAT, 4) X(TR_FROM_FLOAT, 8)

#define DEFINE_LOADS(source, from)                                                                                     \
    static void line_##source##_##from(char *keys, const tr_masked_lines *tile, int64_t line, int64_t length,          \
                                       const tr_key_format *format, tr_tally *tally)                                   \
    {                                                                                                                  \
        const int to = (from) < 4 ? 4 : (from);                                                                        \
        if (tile->mask.base)                                                                                           \
            load_line(keys, tile, line, length, format, tally, (variant){source, from, to, false, true});              \
        else                                                                                                           \
            load_line(keys, tile, line, length, format, tally, (variant){source, from, to, false, false});             \
    }                                                                                                                  \
    static bool stacks_##source##_##from(const tr_stacks *stacks, const tr_masked_lines *tile,                         \
                                         const tr_key_format *format)                                                  \
    {                                                                                                                  \
        const int to = (from) < 2 ? 2 : (from);                                                                        \
        const bool as_float64 = (source) == TR_FROM_FLOAT && (from) == 8;                                              \
        return tile->mask.base ? load_stacks(*stacks, *tile, format, (variant){source, from, to, as_float64, true})    \
                               : load_stacks(*stacks, *tile, format, (variant){source, from, to, as_float64, false});  \
    }
EACH_SOURCE(DEFINE_LOADS)

#define LOADS(source, from) [source][(from) / 2] = {line_##source##_##from, stacks_##source##_##from},
static const struct {
    __typeof__(LOOP(load_line)) *line;
    __typeof__(LOOP(load_stacks)) *stacks;
} loads[][5] = {EACH_SOURCE(LOADS)};

void LOOP(load_line)(char *keys, const tr_masked_lines *tile, int64_t line, int64_t length, const tr_key_format *format,
                     tr_tally *tally)
{
    loads[format->source][format->element_bytes / 2].line(keys, tile, line, length, format, tally);
}

bool LOOP(load_stacks)(const tr_stacks *stacks, const tr_masked_lines *tile, const tr_key_format *format)
{
    return loads[format->source][format->element_bytes / 2].stacks(stacks, tile, format);
}
