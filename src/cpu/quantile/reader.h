/* Reads a tile of an operand, which is some positions of some slices, as lines of elements that lie side by side. */
#ifndef TR_CPU_QUANTILE_READER_H
#define TR_CPU_QUANTILE_READER_H

#include "cpu/quantile/job.h"

/* The `count` slices or positions from `first` on; or if there is a list, those that it has from `first` on. */
typedef struct tr_span {
    const int64_t *list;
    int64_t first, count;
} tr_span;

/* Returns up to `count` of a span, from its index `first` on. */
static inline tr_span tr_part_of(tr_span span, int64_t first, int64_t count)
{
    return (tr_span){span.list, span.first + first, count < span.count - first ? count : span.count - first};
}

/* Lines are used where they lie if that can be done. Otherwise they are made in these buffers. */
typedef struct tr_line_reader {
    const tr_sliced *operand;
    int64_t *offsets, *inner_offsets;
    char *gathered, *transposed;
} tr_line_reader;

/* Takes the room for up to `lines` of up to `length` elements each. */
tr_line_reader tr_take_line_reader(tr_arena *arena, const tr_sliced *operand, int64_t lines, int64_t length);

/* Gives a line for each slice, or else for each position. They last until the next read. */
void tr_read_lines(const tr_line_reader *reader, const tr_isa *isa, tr_span slices, tr_span positions, bool by_slice,
                   tr_lines *lines);

/* The same for the data together with its mask. */
typedef struct tr_reader {
    const tr_isa *isa;
    tr_line_reader data, mask;
} tr_reader;

tr_reader tr_take_reader(tr_arena *arena, const tr_quantile_job *job, int64_t lines, int64_t length);
void tr_read_tile(const tr_reader *reader, tr_span slices, tr_span positions, bool by_slice, tr_masked_lines *tile);

/* Returns the next batch of up to `most` slices. It ends early at a gap in the input if the batches between gaps would
 * still have `enough` slices, since they can then be read in place. */
tr_span tr_next_batch(const tr_quantile_job *job, tr_span slices, int64_t done, int64_t most, int64_t enough);

#endif
