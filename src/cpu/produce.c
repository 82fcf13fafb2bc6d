#include "cpu/produce.h"

#include <string.h>

#include "cpu/stage.h"

/* A batch of whole chunks, or a strip of one: what a kernel call covers, in the flat array below the level. */
typedef struct region {
    int64_t start;
    int64_t length; /* of each chunk */
    int64_t block;  /* that the first chunk is in */
    int64_t chunks, column, columns;
    bool side_by_side;   /* the chunks are segments of one, read in place */
    const char *centres; /* if the kernel takes them */
} region;

static tr_family family_of(const tr_producer *p, int index)
{
    const tr_family rescue = p->pipeline->first_family[p->tier];
    return p->tier == 0 ? p->pipeline->levels[index].family : index == 0 ? rescue : tr_families[rescue].algebra;
}

static const tr_family_kernels *kernels_of(const tr_producer *p, int index)
{
    return &p->plan->isa->families[family_of(p, index)];
}

static bool is_decided(const tr_producer *p)
{
    return p->decided && atomic_load_explicit(p->decided, memory_order_relaxed);
}

/* Fills part of a level's buffer. Zeros follow, so that spare lanes raise no floating-point flag. */
static void fetch(tr_producer *p, int index, int64_t first, int64_t count, ptrdiff_t offset)
{
    const tr_level *level = &p->pipeline->levels[index];
    char *target = p->scratch + level->buffer + offset;
    if (index > 0)
        tr_produce(p, index - 1, first, count, (tr_states){target, level->buffer_bytes});
    else if (count > 0)
        tr_stage(p, first, count, target);
    memset(target + count * tr_families[level->family].input_bytes, 0, TR_MAX_VECTOR_BYTES);
}

static const tr_key *key_of(const tr_producer *p, const tr_level *level)
{
    return level == p->pipeline->levels ? &p->pipeline->recipe.args.key : &p->pipeline->recipe.state_key;
}

static tr_source buffer_of(const tr_producer *p, const tr_level *level, int64_t bytes)
{
    const char *buffer = p->scratch + level->buffer;
    return (tr_source){buffer, level->buffer_bytes, buffer + bytes + TR_MAX_VECTOR_BYTES, key_of(p, level), NULL, 0};
}

static tr_source in_place(const tr_producer *p, int index, int64_t start)
{
    const tr_pipeline *pipeline = p->pipeline;
    if (index == 0)
        return (tr_source){p->input + tr_layout_offset(&pipeline->input, start),
                           0,
                           p->input + pipeline->input.highest,
                           &pipeline->recipe.args.key,
                           NULL,
                           pipeline->input.ahead};
    const char *shared = p->shared + tr_shared(pipeline, index - 1)->slots;
    const tr_level *level = &pipeline->levels[index];
    const int64_t size = tr_families[level->family].input_bytes;
    return (tr_source){shared + start * size,
                       pipeline->shared_bytes,
                       shared + level[-1].outputs * size + TR_MAX_VECTOR_BYTES,
                       key_of(p, level),
                       NULL,
                       0};
}

/* Takes the rest of a segment, or as many whole ones as are evenly spaced and have the same rows. */
static void take_segments(const tr_level *level, region *r)
{
    const int64_t segment = r->column / level->segment;
    const int64_t inside = r->column - segment * level->segment;
    const int64_t last_width = (r->length - 1) % level->width + 1;
    const int64_t even = r->column < last_width ? tr_min(r->columns, last_width - r->column) : r->columns;
    r->side_by_side = inside == 0 && even >= 2 * level->segment;
    if (r->side_by_side)
        r->chunks = tr_min(even / level->segment, level->period - r->start / level->segment % level->period);
    r->columns = tr_min(r->columns, level->segment - inside);
}

static inline __attribute__((always_inline)) region next_region(const tr_level *level, int64_t first, int64_t count)
{
    const int64_t unit = first < level->width ? 0 : first / level->width;
    const int64_t chunk = level->chunks == 1 ? 0 : unit % level->chunks;
    region r = {.block = level->chunks == 1 ? unit : unit / level->chunks, .chunks = 1};
    r.column = first - unit * level->width;
    r.start = r.block * level->block + chunk * level->chunk + r.column;
    r.length = tr_min(level->chunk, level->block - chunk * level->chunk);
    r.columns = tr_min(count, level->width - r.column);
    if (r.columns < level->width || level->batch == 0) {
        r.columns = tr_min(r.columns, level->strip);
        if (level->direct && level->segment < level->width)
            take_segments(level, &r);
        return r;
    }
    r.chunks = tr_min(count == level->width ? 1 : count / level->width, level->batch);
    if (level->chunks > 1)
        r.chunks = tr_min(r.chunks, tr_max(1, level->chunks - 1 - chunk));
    else if (level->direct && level->period < INT64_MAX)
        r.chunks = tr_min(r.chunks, level->period - r.block % level->period);
    return r;
}

/* Whether a level's outputs from `first` on come only from input past the horizon. */
static bool is_past_horizon(const tr_producer *p, int index, int64_t first)
{
    if (!p->horizon)
        return false;
    for (; index >= 0; index--) {
        const region r = next_region(&p->pipeline->levels[index], first, 1);
        first = r.start - r.column;
    }
    return first > atomic_load_explicit(p->horizon, memory_order_relaxed);
}

static void lower_horizon(const tr_producer *p, int64_t to)
{
    int64_t now = p->horizon ? atomic_load_explicit(p->horizon, memory_order_relaxed) : 0;
    while (to < now && !atomic_compare_exchange_weak(p->horizon, &now, to))
        continue;
}

/* The lowest key, and in any other plane 0. */
static void fill_with_no_index(const tr_level *level, tr_states target, int64_t count)
{
    const int size = tr_state_bytes(level);
    for (int plane = 0; plane < tr_families[level->algebra].planes; plane++)
        memset(target.data + plane * target.plane_stride, 0, (size_t)(count * size));
    for (int64_t i = 1; i <= count; i++)
        ((uint8_t *)target.data)[i * size - 1] = 0x80;
}

static void run_fold(tr_producer *p, int index, region r, tr_states target)
{
    const tr_level *level = &p->pipeline->levels[index];
    const tr_family_facts *facts = &tr_families[level->family];
    const int64_t start = r.start - r.column;
    if (!level->direct)
        fetch(p, index, start, r.chunks * level->block, 0);
    tr_source source =
        level->direct ? in_place(p, index, start) : buffer_of(p, level, r.chunks * level->block * facts->input_bytes);
    source.centres = r.centres;
    if (r.columns == level->width) {
        kernels_of(p, index)->fold(level->fold, &source, r.chunks, target);
        return;
    }
    /* Only part of one block's results is wanted. */
    _Alignas(TR_MAX_VECTOR_BYTES) char whole[TR_MAX_PLANES][TR_MAX_VECTOR_BYTES];
    kernels_of(p, index)->fold(level->fold, &source, 1, (tr_states){whole[0], sizeof whole[0]});
    for (int plane = 0; plane < tr_families[family_of(p, index)].planes; plane++)
        memcpy(target.data + plane * target.plane_stride, whole[plane] + r.column * facts->lane_bytes,
               (size_t)(r.columns * facts->lane_bytes));
}

/* Feeds a chunk, or a strip of it, through the level's buffer in whole leaves. Returns whether it ended early. */
static bool feed_in_pieces(tr_producer *p, int index, region r, tr_tile *tile)
{
    const tr_level *level = &p->pipeline->levels[index];
    const int64_t size = tr_families[level->family].input_bytes;
    const bool whole_rows = r.columns == level->width;
    int64_t rows = tile->rows;
    const int64_t last_width = tile->last_width;
    tile->row_stride = whole_rows ? r.columns * size : tr_padded(r.columns * size);
    const int64_t room = level->buffer_bytes - (whole_rows ? TR_MAX_VECTOR_BYTES : 0);
    const int64_t rows_at_once = tr_round_down(room / tile->row_stride, TR_LEAF_ROWS);

    for (int64_t done = 0; done < rows && !is_decided(p); done += tile->rows) {
        if (index > 0 && is_past_horizon(p, index - 1, r.start + done * level->width))
            rows = done + 1;
        tile->rows = tr_min(rows - done, rows_at_once);
        tile->leaves_before = done / TR_LEAF_ROWS;
        tile->unfinished = done + tile->rows < rows;
        tile->last_width = tile->unfinished ? r.columns : last_width;
        const int64_t start = r.start + done * level->width;
        const int64_t full_rows = tile->rows - 1;
        for (int64_t row = 0; !whole_rows && row < full_rows; row++)
            fetch(p, index, start + row * level->width, r.columns, row * tile->row_stride);
        if (whole_rows)
            fetch(p, index, start, full_rows * r.columns + tile->last_width, 0);
        else
            fetch(p, index, start + full_rows * level->width, tile->last_width, full_rows * tile->row_stride);
        tile->source = buffer_of(p, level, full_rows * tile->row_stride + tile->last_width * size);
        tile->source.centres = r.centres;
        if (kernels_of(p, index)->columns(tile))
            return true;
    }
    return false;
}

static bool run_columns(tr_producer *p, int index, region r, tr_states target)
{
    const tr_level *level = &p->pipeline->levels[index];
    /* Field by field, as gcc would clear it all first with a string instruction that takes as long as a small tile. */
    tr_tile tile;
    tile.target = target;
    tile.blocks = r.chunks;
    tile.rows = r.length - r.column <= 0 ? 1 : tr_ceil_div(r.length - r.column, level->width);
    tile.width = r.columns;
    tile.lanes = level->lanes;
    tile.block_stride = tile.leaves_before = 0;
    tile.unfinished = false;
    tile.cache_tree = p->scratch + level->cache_tree;
    tile.cache_tree_stride = level->cache_tree_bytes;
    tile.one_result = level->one_result;
    tile.decided = p->decided;
    tile.last_width = tr_max(0, tr_min(r.length - r.column - (tile.rows - 1) * level->width, r.columns));

    if (level->direct) {
        /* A strip past the end of a short last chunk has no elements, but still needs a place to point at. */
        tile.source = in_place(p, index, tile.last_width > 0 ? r.start : 0);
        tile.row_stride = level->row_stride;
        tile.block_stride = level->chunks > 1 && !r.side_by_side ? tile.rows * level->row_stride : level->block_stride;
    } else if (r.columns == level->width && level->batch > 0) {
        const int64_t size = tr_families[level->family].input_bytes;
        fetch(p, index, r.start, r.chunks * r.length, 0);
        tile.source = buffer_of(p, level, r.chunks * r.length * size);
        tile.row_stride = level->width * size;
        tile.block_stride = r.length * size;
    } else {
        return feed_in_pieces(p, index, r, &tile);
    }
    tile.source.centres = r.centres;
    return kernels_of(p, index)->columns(&tile);
}

void tr_produce(tr_producer *producer, int level, int64_t first, int64_t count, tr_states target)
{
    const tr_pipeline *pipeline = producer->pipeline;
    const tr_level *at = &pipeline->levels[level];
    const bool locates = level == 0 && pipeline->locates;
    while (count > 0 && !is_decided(producer)) {
        if (is_past_horizon(producer, level, first)) {
            fill_with_no_index(at, target, count);
            return;
        }
        region r = next_region(at, first, count);
        const int64_t done = r.chunks * r.columns;
        if (level == 0 && tr_kernel_takes_centres(pipeline)) /* a fold takes whole blocks */
            r.centres = at->fold ? tr_stage_centres(producer, first - r.column, r.chunks * at->width)
                                 : tr_stage_centres(producer, first, done);
        const tr_states states =
            locates ? (tr_states){producer->scratch + pipeline->beside, pipeline->beside_bytes} : target;
        if (at->fold)
            run_fold(producer, level, r, states);
        else if (run_columns(producer, level, r, states) && locates)
            lower_horizon(producer, r.start - r.column);
        if (locates)
            tr_locate(producer, first, done, target);
        first += done;
        count -= done;
        target.data += done * tr_state_bytes(at);
    }
}
