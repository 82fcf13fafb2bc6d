/* The cost model's total, laid out in time.
 *
 * Each tile is an equal part of the busiest core's copies, vector work and stores. Those follow each other, or overlap
 * if the template is double-buffered. Copies in are slowed to the bandwidth that the cores share, and all times are
 * then scaled so that the busiest core ends where the model says. */
#include <math.h>

#include "ascend/cost.h"
#include "ascend/figures.h"
#include "ascend/grid.h"
#include "ascend/verify.h"
#include "core/split.h"
#include "core/status.h"

enum { MAX_STEPS = 32, PIPES = 3 };

typedef struct timeline {
    void (*visit)(const tr_ascend_span *, void *); /* NULL to measure only */
    void *context;
    double tile_us[PIPES]; /* copy in, vector, copy out */
    bool overlapped;
} timeline;

static void emit(const timeline *line, tr_ascend_span span)
{
    if (line->visit && span.end_us > span.start_us)
        line->visit(&span, line->context);
}

/* Returns when the core has stored its last result. */
static double run_tiles(const timeline *line, int core, int64_t tiles, double start)
{
    const int64_t steps = tr_min(tiles, MAX_STEPS);
    double free_at[PIPES] = {start, start, start};
    double buffer_free_at[2] = {start, start};
    for (int64_t step = 0; step < steps; step++) {
        const int64_t count = tr_even_split(tiles, steps, step).count;
        double now = line->overlapped ? buffer_free_at[step % 2] : free_at[PIPES - 1];
        for (int pipe = 0; pipe < PIPES; pipe++) {
            const double begin = fmax(now, free_at[pipe]);
            now = free_at[pipe] = begin + line->tile_us[pipe] * (double)count;
            emit(line, (tr_ascend_span){core, (tr_ascend_activity)(TR_ASCEND_COPY_IN + pipe), begin, now, count});
        }
        buffer_free_at[step % 2] = free_at[1];
    }
    return free_at[PIPES - 1];
}

/* `busy_us` is the time that the core with the most tiles takes. */
static timeline timeline_of(const tr_ascend_job *job, const tr_ascend_work *work, int64_t most_tiles, double busy_us)
{
    const tr_ascend_times times = tr_ascend_times_of(job->chip->speeds, work);
    const double slowed = work->double_buffered ? times.memory : busy_us * 1e3 - times.vector - times.store;
    const double load = work->read_bytes > 0 ? fmax(times.load, slowed) : 0;
    timeline line = {.tile_us = {load, times.vector, times.store}, .overlapped = work->double_buffered};
    const double unscaled = run_tiles(&line, 0, most_tiles, 0);
    for (int pipe = 0; pipe < PIPES && unscaled > 0; pipe++)
        line.tile_us[pipe] *= busy_us / unscaled;
    return line;
}

tr_status tr_ascend_model_timeline(const tr_ascend_platform *platform, const tr_ascend_request *request,
                                   const tr_ascend_plan *plan, void (*visit)(const tr_ascend_span *, void *),
                                   void *context)
{
    tr_ascend_job job;
    TR_TRY(tr_ascend_prepare(platform, request, &job));
    TR_TRY(tr_ascend_check_plan(&job, plan));
    if (!visit)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the function that takes the spans is NULL");
    const tr_ascend_work work = tr_ascend_work_of(&job, plan);
    const tr_ascend_cost cost = tr_ascend_cost_of(job.chip->speeds, &work);
    const tr_ascend_grid grid = tr_ascend_grid_of(plan);
    const int rounds = tr_ascend_combine_rounds(grid.combine, grid.groups);
    const double launched = job.chip->speeds->launch_ns * 1e-3;
    const double all_stored = cost.total_us - cost.second_phase_us;

    int64_t most_tiles = 0;
    for (int core = 0; core < plan->block_dim; core++)
        most_tiles = tr_max(most_tiles, tr_ascend_tiles_of_core(plan, core));
    timeline line = timeline_of(&job, &work, most_tiles, all_stored - cost.launch_us);
    line.visit = visit;
    line.context = context;
    for (int core = 0; core < plan->block_dim; core++) {
        emit(&line, (tr_ascend_span){core, TR_ASCEND_LAUNCH, 0, launched, 0});
        emit(&line, (tr_ascend_span){core, TR_ASCEND_BARRIER, launched, cost.launch_us, 0});
        double now = run_tiles(&line, core, tr_ascend_tiles_of_core(plan, core), cost.launch_us);
        for (int round = 0; round < rounds; round++) {
            const double released = all_stored + cost.second_phase_us * round / rounds + barrier_ns * 1e-3;
            emit(&line, (tr_ascend_span){core, TR_ASCEND_BARRIER, now, released, 0});
            now = all_stored + cost.second_phase_us * (round + 1) / rounds;
            emit(&line, (tr_ascend_span){core, TR_ASCEND_COMBINE, released, now, 0});
        }
    }
    return TR_OK;
}
