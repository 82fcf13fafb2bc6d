/* Quantiles of slices that fit in a cache, by copying their keys and selecting among those. */
#include "core/arithmetic.h"
#include "cpu/quantile/method.h"
#include "cpu/quantile/tuning.h"

typedef struct room {
    tr_reader reader;
    int64_t tile_length;
    ptrdiff_t slice_bytes;
    char *keys, *spare;
    tr_tally *tallies;
    tr_ranks ranks;
} room;

static void take_room(room *r, tr_arena *arena, const tr_group_plan *plan)
{
    const tr_quantile_job *job = plan->job;
    r->tile_length = tr_min(plan->positions.count, job->columns ? TR_COLUMN_LENGTH : TR_LINE_LENGTH);
    r->slice_bytes = tr_padded_bytes(plan->positions.count, job->line_keys.key_bytes);
    r->keys = tr_take(arena, plan->batch, r->slice_bytes);
    r->spare = tr_take(arena, 1, r->slice_bytes);
    r->tallies = tr_take(arena, plan->batch, sizeof *r->tallies);
    r->ranks = tr_take_ranks(arena, job->quantiles.count);
    r->reader = tr_take_reader(arena, job, plan->batch, r->tile_length);
}

static int64_t bytes(const tr_group_plan *plan)
{
    room r;
    tr_arena arena = {0};
    take_room(&r, &arena, plan);
    return arena.used;
}

static void run(const tr_group_plan *plan, tr_span slices, tr_arena arena, tr_picks *picks)
{
    const tr_quantile_job *job = plan->job;
    const tr_key_format *format = &job->line_keys;
    const int64_t length = plan->positions.count;
    room r;
    take_room(&r, &arena, plan);
    tr_span batch = {0};
    for (int64_t done = 0; done < slices.count; done += batch.count) {
        batch = tr_next_batch(job, slices, done, plan->batch, length < TR_COLUMN_LENGTH ? plan->batch : 2);
        for (int64_t i = 0; i < batch.count; i++)
            r.tallies[i] = (tr_tally){0, 0};
        for (int64_t first = 0; first < length; first += r.tile_length) {
            const tr_span positions = tr_part_of(plan->positions, first, r.tile_length);
            tr_masked_lines tile;
            tr_read_tile(&r.reader, batch, positions, true, &tile);
            for (int64_t i = 0; i < batch.count; i++)
                job->loops->load_line(r.keys + i * r.slice_bytes + first * format->key_bytes, &tile, i, positions.count,
                                      format, &r.tallies[i]);
        }
        for (int64_t i = 0; i < batch.count; i++) {
            tr_find_ranks(&r.ranks, &job->quantiles, job->ascending, tr_count_ranked(picks, length, r.tallies[i]));
            job->loops->select(&(tr_selection){r.keys + i * r.slice_bytes, r.spare, length, format->lowest,
                                               format->highest, r.ranks.ranks, r.ranks.wanted, r.ranks.found},
                               format->key_bytes);
            tr_pick_result(picks, plan->first_result + batch.first + i, &r.ranks);
        }
    }
}

const tr_method tr_by_copies = {bytes, run};
