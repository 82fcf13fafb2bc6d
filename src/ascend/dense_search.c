/* Chooses a Dense tiling: tiles of several sizes and proportions at each pair of axes, ranked by the cost model. */
#include <float.h>

#include "ascend/cost.h"
#include "ascend/methods.h"
#include "ascend/ub_map.h"

/* Once a tile fits, the search goes no smaller than this many elements. */
enum { LEAST_TILE_ELEMENTS = 1024 };

typedef struct search {
    const tr_ascend_job *job;
    int64_t workers; /* the items to aim for */
    tr_ascend_dense_choice best;
    double best_score;
} search;

static void consider(search *state, const tr_ascend_dense_choice *choice)
{
    const tr_ascend_job *job = state->job;
    const tr_ascend_dense dense = tr_ascend_dense_of(job, choice);
    const tr_ascend_copy copies[] = {tr_ascend_dense_copy(job, &dense), tr_ascend_partials_copy(job, &dense)};
    if (dense.length > TR_ASCEND_MAX_DENSE_TILE || !tr_ascend_copy_is_legal(job->chip, &copies[0]) ||
        !tr_ascend_copy_is_legal(job->chip, &copies[1]))
        return;
    tr_ascend_plan plan;
    tr_ascend_ub_map map;
    tr_ascend_fill_dense(job, &dense, &plan);
    tr_ascend_map_ub(job, &plan, &map);
    if (map.total_bytes > job->platform.ub_bytes)
        return;
    const tr_ascend_work work = tr_ascend_dense_work(job, &dense);
    const double score = tr_ascend_score(job, &work);
    if (score < state->best_score) {
        state->best = *choice;
        state->best_score = score;
    }
}

/* Shrinks one side of the tile until its tiles fill the workers' last round. Returns their count. */
static int64_t even_out(const tr_ascend_job *job, tr_ascend_dense_choice *choice, tr_ascend_side side, int64_t workers)
{
    const bool is_rows = choice->row_axis % 2 == (int)side;
    const tr_ascend_axis *axis = &job->axes[choice->row_axis + !is_rows];
    int64_t *extent = is_rows ? &choice->rows : &choice->factor;
    if (is_rows || !choice->packed) {
        const int64_t loops = tr_round_up(axis->outer * tr_ceil_div(axis->size, *extent), workers);
        *extent = tr_ceil_div(axis->size, loops / axis->outer);
    }
    return axis->outer * tr_ceil_div(axis->size, *extent);
}

/* Tries a tile with R on one core, and with R divided if A leaves workers free. */
static void try_tile(search *state, const tr_ascend_dense_choice *tile)
{
    const tr_ascend_job *job = state->job;
    tr_ascend_dense_choice whole = *tile;
    tr_ascend_dense_choice divided = *tile;
    const int64_t groups = state->workers / even_out(job, &divided, TR_SIDE_A, 1);
    if (groups >= 2) {
        const int64_t r_loops = even_out(job, &divided, TR_SIDE_R, groups);
        divided.groups = tr_min(groups, r_loops);
        consider(state, &divided);
    }
    even_out(job, &whole, TR_SIDE_A, state->workers);
    even_out(job, &whole, TR_SIDE_R, 1);
    consider(state, &whole);
}

/* Tiles of about `elements`: whole rows, packed and padded, and then parts of 1, 4, 16 ... rows. */
static void try_rows(search *state, tr_ascend_dense_choice tile, int64_t elements)
{
    const tr_ascend_job *job = state->job;
    const tr_ascend_axis *outer = &job->axes[tile.row_axis];
    const tr_ascend_axis *inner = outer + 1;
    if (outer->stride <= elements) {
        tile.factor = inner->size;
        tile.rows = tr_max(tr_min(elements / outer->stride, outer->size), 1);
        tile.packed = true;
        try_tile(state, &tile);
        if (tile.row_axis % 2 == TR_SIDE_A) {
            tr_ascend_dense_choice unfolded = tile;
            unfolded.folds = false;
            try_tile(state, &unfolded);
        }
        tile.packed = false;
        tile.rows = tr_min(elements / tr_round_up(outer->stride, job->block_elements), outer->size);
        if (tile.rows > 0)
            try_tile(state, &tile);
    }
    for (int64_t rows = 1; rows / 4 < outer->size; rows *= 4) {
        tile.rows = tr_min(rows, outer->size);
        tile.factor = elements / tile.rows / inner->stride;
        if (tile.factor == 0 || (rows > 1 && elements / tile.rows < job->block_elements))
            break;
        if (tile.factor < inner->size)
            try_tile(state, &tile);
    }
}

tr_ascend_dense_choice tr_ascend_choose_dense(const tr_ascend_job *job, tr_schedule schedule, tr_ascend_combine combine)
{
    tr_ascend_dense_choice tile = {.row_axis = job->axis_count - 2,
                                   .rows = 1,
                                   .factor = 1,
                                   .folds = true,
                                   .groups = 1,
                                   .schedule = schedule,
                                   .combine = combine};
    search state = {.job = job,
                    .workers = job->platform.cores * (tr_ascend_is_claimed(schedule) ? TR_ASCEND_CLAIMS_PER_CORE : 1),
                    .best = tile,
                    .best_score = DBL_MAX};
    const int64_t total = job->total[TR_SIDE_A] * job->total[TR_SIDE_R];
    int64_t elements = tr_min(tr_min(total, TR_ASCEND_MAX_DENSE_TILE), job->platform.ub_bytes / 8);
    do {
        for (tile.row_axis = 0; tile.row_axis < job->axis_count - 1; tile.row_axis++)
            try_rows(&state, tile, elements);
        elements = elements * 3 / 4;
    } while (elements >= (state.best_score < DBL_MAX ? LEAST_TILE_ELEMENTS : 1));
    return state.best;
}
