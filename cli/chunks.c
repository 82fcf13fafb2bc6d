#include "chunks.h"

#include <stdlib.h>
#include <string.h>

#include "box.h"
#include "chunk_plan.h"
#include "progress.h"
#include "support/report.h"
#include "system/command.h"

/* The results of all the chunks that have the same range of each kept axis. */
typedef struct tile {
    int64_t origin[TR_MAX_RANK]; /* of its latest chunk */
    cli_tensor chunk;            /* that chunk, whose data lasts only until the next is read */
    cli_state state;             /* while more chunks may come */
    char *values;                /* from then until they are in the result */
} tile;

typedef struct reading {
    const cli_job *job;
    cli_input *input;
    cli_result *result;
    size_t result_item_bytes;
    cli_tensor whole;
    const cli_shape *steps; /* the shape of a chunk that no end of an axis cuts short */
    bool uses_states;

    int64_t origin[TR_MAX_RANK];
    cli_tensor chunk;
    char *buffer;
    size_t bytes_read;

    tile *tiles; /* in the order of their first chunks */
    size_t tile_count, tile_capacity;
} reading;

/* With its axes in the order of storage. */
static cli_box box_in_input(const reading *r, const cli_tensor *chunk, const int64_t *origin)
{
    cli_box box = {.rank = r->whole.shape.rank, .item_bytes = tr_dtype_size(r->whole.dtype)};
    for (int depth = 0; depth < box.rank; depth++) {
        const int axis = cli_axis_at_depth(&r->whole, depth);
        box.whole[depth] = r->whole.shape.sizes[axis];
        box.origin[depth] = origin[axis];
        box.sizes[depth] = chunk->shape.sizes[axis];
    }
    return box;
}

static cli_box box_in_result(const reading *r, const tile *t)
{
    if (cli_job_gives_fortran_order(r->job, &r->whole)) {
        cli_box as_in_input = box_in_input(r, &t->chunk, t->origin);
        as_in_input.item_bytes = r->result_item_bytes;
        return as_in_input;
    }
    cli_box box = {.rank = r->whole.shape.rank + 1, .item_bytes = r->result_item_bytes};
    cli_job_result_sizes(r->job, &r->whole, box.whole);
    cli_job_result_sizes(r->job, &t->chunk, box.sizes);
    for (int axis = 0; axis < r->whole.shape.rank; axis++)
        box.origin[axis + 1] = cli_job_spans(r->job, &r->whole, axis) ? 0 : t->origin[axis];
    return box;
}

static void fit_chunk(reading *r)
{
    for (int axis = 0; axis < r->whole.shape.rank; axis++) {
        const int64_t left = r->whole.shape.sizes[axis] - r->origin[axis];
        r->chunk.shape.sizes[axis] = left < r->steps->sizes[axis] ? left : r->steps->sizes[axis];
    }
}

/* Returns false after the last chunk. */
static bool advance(reading *r)
{
    for (int depth = r->whole.shape.rank - 1; depth >= 0; depth--) {
        const int axis = cli_axis_at_depth(&r->whole, depth);
        r->origin[axis] += r->steps->sizes[axis];
        if (r->origin[axis] < r->whole.shape.sizes[axis])
            return true;
        r->origin[axis] = 0;
    }
    return false;
}

/* Only an open-ended input may end inside a chunk, which is then cut short, perhaps to nothing. */
static bool meet_end(reading *r)
{
    if (!cli_source_check_unchanged(&r->input->source) || !cli_check_input_length(r->input, r->bytes_read, true))
        return false;
    r->whole = r->input->tensor;
    fit_chunk(r);
    return true;
}

static bool read_chunk(reading *r)
{
    fit_chunk(r);
    const cli_box box = box_in_input(r, &r->chunk, r->origin);
    cli_run run;
    for (cli_first_run(&box, &run); run.bytes; cli_next_run(&box, &run)) {
        size_t count = 0;
        if (!cli_source_read(&r->input->source, r->input->header_bytes + run.in_tensor, run.bytes,
                             r->buffer + run.in_box, &count))
            return false;
        r->bytes_read += count;
        if (count < run.bytes)
            return meet_end(r);
    }
    return true;
}

/* NULL if there is no memory for a new one. */
static tile *find_tile(reading *r)
{
    size_t number = 0;
    for (int depth = 0; depth < r->whole.shape.rank; depth++) {
        const int axis = cli_axis_at_depth(&r->whole, depth);
        const int64_t step = r->steps->sizes[axis];
        if (!cli_job_spans(r->job, &r->whole, axis))
            number =
                number * (size_t)((r->whole.shape.sizes[axis] + step - 1) / step) + (size_t)(r->origin[axis] / step);
    }
    if (number == r->tile_capacity) {
        tile *const tiles = realloc(r->tiles, (2 * number + 1) * sizeof *tiles);
        if (!tiles)
            return NULL;
        r->tiles = tiles;
        r->tile_capacity = 2 * number + 1;
    }
    if (number == r->tile_count)
        r->tiles[r->tile_count++] = (tile){0};
    return &r->tiles[number];
}

static bool is_last_of_its_tile(const reading *r)
{
    for (int axis = 0; axis < r->whole.shape.rank; axis++)
        if (cli_job_spans(r->job, &r->whole, axis) &&
            r->origin[axis] + r->chunk.shape.sizes[axis] < r->whole.shape.sizes[axis])
            return false;
    return true;
}

/* From the tile's state if it has one, and else from the chunk that is in the buffer. */
static bool compute_values(const reading *r, tile *t)
{
    const cli_box box = box_in_result(r, t);
    size_t bytes = box.item_bytes;
    for (int axis = 0; axis < box.rank; axis++)
        bytes *= (size_t)box.sizes[axis];
    t->values = malloc(bytes ? bytes : 1);
    if (!t->values)
        return CLI_FAIL("out of memory for results after %zu bytes of %s", r->bytes_read, r->input->source.name);
    const cli_part part = {&t->chunk, t->origin};
    const bool done = t->state.bytes ? cli_job_finish(r->job, part, &t->state, t->values)
                                     : cli_job_run(r->job, part, t->values, NULL, NULL);
    free(t->state.bytes);
    t->state = (cli_state){0};
    return done;
}

static void move_to_result(const reading *r, tile *t)
{
    const cli_box box = box_in_result(r, t);
    cli_run run;
    for (cli_first_run(&box, &run); run.bytes; cli_next_run(&box, &run))
        memcpy((char *)r->result->values + run.in_tensor, t->values + run.in_box, run.bytes);
    free(t->values);
    t->values = NULL;
}

static bool use_chunk(reading *r)
{
    tile *const t = find_tile(r);
    if (!t)
        return CLI_FAIL("out of memory after %zu bytes of %s", r->bytes_read, r->input->source.name);
    t->chunk = r->chunk;
    memcpy(t->origin, r->origin, sizeof t->origin);
    if (r->uses_states && !cli_job_update(r->job, (cli_part){&t->chunk, t->origin}, &r->whole.shape, &t->state))
        return false;
    if (!is_last_of_its_tile(r))
        return true;
    if (!compute_values(r, t))
        return false;
    if (r->result->values)
        move_to_result(r, t);
    return true;
}

static bool reserve_result(const reading *r)
{
    cli_tensor layout;
    return cli_job_describe(r->job, &r->whole, &layout) == CLI_OK && cli_result_reserve(r->result, &layout);
}

static bool use_every_chunk(reading *r)
{
    /* How far an open-ended input has come cannot be known. */
    const int64_t total = cli_tensor_bytes(&r->whole);
    cli_progress progress;
    tr_progress_fn *const report = cli_progress_start(&progress, total);
    const bool reports = report && !r->input->open_ended;
    bool sound = true;
    do {
        sound = read_chunk(r);
        if (!sound || cli_tensor_bytes(&r->chunk) == 0)
            break;
        sound = use_chunk(r);
        if (reports)
            report(&progress, (int64_t)r->bytes_read, total);
    } while (sound && advance(r));
    cli_progress_end(&progress);
    return sound;
}

static bool check_nothing_follows(const reading *r)
{
    size_t count = 0;
    return r->input->source.file_size ||
           (cli_source_read(&r->input->source, r->input->header_bytes + r->bytes_read, 1, r->buffer, &count) &&
            cli_check_input_length(r->input, r->bytes_read + count, count == 0));
}

/* The shape of an open-ended input's result is known only at its end, so its tiles wait until then. */
static bool read_open_ended(reading *r)
{
    if (!use_every_chunk(r) || !reserve_result(r))
        return false;
    for (tile *t = r->tiles; t < r->tiles + r->tile_count; t++) {
        if (!t->values && !compute_values(r, t))
            return false;
        move_to_result(r, t);
    }
    return true;
}

bool cli_compute_in_chunks(const cli_job *job, cli_input *input, const cli_shape *chunk, tr_dtype dtype,
                           cli_result *result)
{
    reading r = {
        .job = job, .input = input, .result = result, .result_item_bytes = tr_dtype_size(dtype), .steps = chunk};
    r.whole = r.chunk = cli_longest_tensor(input);
    fit_chunk(&r);
    r.uses_states = !is_last_of_its_tile(&r);
    const size_t bytes = (size_t)cli_tensor_bytes(&r.chunk);
    r.chunk.data = r.buffer = malloc(bytes);
    if (!r.buffer)
        return CLI_FAIL("out of memory for %zu bytes of %s", bytes, input->source.name);
    /* What lies between the runs of a chunk belongs to later chunks, so the system must not read ahead. */
    const cli_box box = box_in_input(&r, &r.chunk, r.origin);
    cli_run run;
    cli_first_run(&box, &run);
    if (run.bytes < bytes)
        tr_ask_for_no_readahead(input->source.descriptor);
    const bool done = input->open_ended ? read_open_ended(&r)
                                        : reserve_result(&r) && use_every_chunk(&r) && check_nothing_follows(&r);
    for (size_t i = 0; i < r.tile_count; i++) {
        free(r.tiles[i].state.bytes);
        free(r.tiles[i].values);
    }
    free(r.tiles);
    free(r.buffer);
    return done;
}
