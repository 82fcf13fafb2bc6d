/* The caller's input and output, as the drivers of scans see them.
 *
 * Taken in the input's order in memory, both are `blocks` blocks of `length` rows of `columns` elements, and each
 * column of a block is a series. An element's index counts through them in that order. Strides, byte order, casts and
 * the scaling of a rescue all end here: a driver asks for runs of elements, and gets them dense and in its loops' type.
 */
#ifndef TR_CPU_SCAN_SERIES_H
#define TR_CPU_SCAN_SERIES_H

#include "core/split.h"
#include "cpu/kernels/chain.h"
#include "cpu/kernels/scan/scan_loops.h"
#include "cpu/plan/plan.h"

/* A checked call of a scan. */
typedef struct tr_scan_call {
    const tr_request *request;
    tr_problem problem; /* Its reduced axes are those to move along: one, or all. */
    tr_machine machine;
    const void *input;
    void *output;
} tr_scan_call;

typedef struct tr_side {
    int element_bytes;        /* in the loops' type */
    int tensor_element_bytes; /* in the caller's */
    bool in_place;            /* The tensor is dense and has the loops' type. */
    tr_chain casts;
    tr_layout layout;
} tr_side;

typedef struct tr_series {
    const tr_isa *isa;
    const char *input;
    char *output;
    int64_t blocks, length, columns;
    tr_side read, written;
} tr_series;

/* Leaves the input's casts empty, for the driver to add those that end in its loops' type. The loops write results of
 * type `written`. */
void tr_series_init(tr_series *series, const tr_scan_call *call, tr_dtype written);

/* Follows tr_series_init, and casts the input from the type `reached` to the type `read`. */
void tr_series_read_as(tr_series *series, tr_dtype reached, tr_dtype read);

/* Gives the layout of a dense array with one item of `item_bytes` for each series, in the C order of the other axes.
 * Its flat order is that of the blocks and their columns. */
void tr_series_items(const tr_scan_call *call, int item_bytes, tr_layout *layout);

/* A rescue repeats float64 work on elements times `scale`. It divides each result by that, twice if it `squares`, and
 * stores it only where the first attempt had left the range: if `scale` is below 1, where that is not finite, and
 * otherwise where it is NaN or below `tiny`. Scaling is exact, so a rescue that was not needed changes no bit. */
typedef struct tr_rescue {
    double scale, tiny;
    bool squares;
} tr_rescue;

typedef struct tr_series_scratch {
    char chain[TR_CHAIN_SCRATCH_BYTES];
    char elements[TR_MAP_BYTES];
} tr_series_scratch;

/* One worker's way to the series. */
typedef struct tr_access {
    const tr_series *series;
    tr_series_scratch *scratch;
    const tr_rescue *rescue; /* NULL at the first attempt */
} tr_access;

typedef enum tr_placement {
    TR_IN_PLACE, /* if the tensor allows it */
    TR_COPIED,
    TR_SPREAD /* copied to rows that do not crowd the sets of a cache, even if the runs meet */
} tr_placement;

/* `count` runs of `length` elements, of which the first starts at index `first` and each other `step` later. */
typedef struct tr_runs {
    int64_t first, length, step, count;
    tr_placement placement;
} tr_runs;

typedef struct tr_placed_runs {
    char *data;
    ptrdiff_t stride;
} tr_placed_runs;

/* Returns the bytes of a buffer for such runs. */
static inline ptrdiff_t tr_runs_bytes(int64_t length, int64_t count)
{
    return (tr_round_up(length * 8, TR_CACHE_LINE_BYTES) + TR_CACHE_LINE_BYTES) * count + TR_MAX_VECTOR_BYTES;
}

/* Returns runs of the input, in place or in `buffer`. Runs that meet or overlap keep their step, unless spread. */
tr_placed_runs tr_read_runs(const tr_access *access, const tr_runs *runs, char *buffer);

/* The first returns where to put runs of results, and the second then moves them to the output if they are not there.
 */
tr_placed_runs tr_place_runs(const tr_access *access, const tr_runs *runs, char *buffer);
void tr_write_runs(const tr_access *access, const tr_runs *runs, char *buffer);

/* Returns how to prefetch a tensor from the element `index` on, if its rows and columns have these many elements. */
tr_ahead tr_ahead_at(const tr_series *series, const tr_side *side, int64_t index, int64_t row, int64_t column);

/* Returns how many threads pay for a scan whose elements each cost as much as reducing `work_bytes`, and starts them.
 */
int tr_scan_threads(const tr_scan_call *call, int64_t work_bytes, bool *worth_waking);

/* Allocates `count` times `bytes`. `memory` is for free(), and `aligned` starts at a cache line. */
tr_status tr_scan_allocate(ptrdiff_t bytes, int count, void **memory, char **aligned);

/* Returns the width of `strips` or fewer strips that cover the columns. If there are several, that is a whole number of
 * cache lines, and at least two vectors. */
static inline int64_t tr_strip_width(const tr_series *series, int64_t strips)
{
    return tr_min(series->columns, tr_round_up(tr_ceil_div(series->columns, strips), 2 * TR_MAX_VECTOR_BYTES / 4));
}

/* Returns the columns of one of the strips of `width` in a block. The last is never narrower than a vector of the
 * loops, if it is not the first, since it takes columns from the one before. */
static inline tr_range tr_strip_columns(const tr_series *series, int64_t width, int64_t lanes, int64_t index)
{
    const int64_t latest = series->columns - lanes;
    const int64_t first = index == 0 ? 0 : tr_min(index * width, latest);
    const int64_t end = (index + 1) * width >= series->columns ? series->columns : tr_min((index + 1) * width, latest);
    return (tr_range){first, end - first};
}

#endif
