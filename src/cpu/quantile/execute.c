/* Runs a call: finds the memory that it needs, and shares its groups and slices among the threads. */
#include "cpu/quantile/quantile.h"

#include <inttypes.h>

#include "core/arithmetic.h"
#include "core/status.h"
#include "cpu/quantile/choose.h"
#include "cpu/quantile/tuning.h"
#include "cpu/quantile/weighted.h"
#include "runtime/fp_state.h"

typedef struct execution {
    const tr_quantile_job *job;
    int threads;           /* The threads that take tasks. Each does the batches of its tasks alone. */
    int64_t alone_bytes;   /* The scratch memory of each of those. */
    int64_t jointly_bytes; /* That of a batch which the threads do together, or 0 if there is none. */
    int64_t tasks;
    tr_arenas picks;
    char *scratch;
} execution;

/* Groups that are this short have a bit for each length, so that a plan is measured only once. */
enum { SHORT_GROUP = 4096 };
_Static_assert((int)SHORT_GROUP <= TR_SHORTEST_FOR_BRACKETS, "the threads never do a short group together");

static void measure(execution *e)
{
    const tr_quantile_job *job = e->job;
    uint64_t measured[SHORT_GROUP / 64] = {0};
    int64_t batches = 0;
    for (int64_t group = 0; group < job->groups.count; group++) {
        const int64_t length = job->groups.starts[group + 1] - job->groups.starts[group];
        if (length < SHORT_GROUP && measured[length / 64] >> length % 64 & 1) {
            batches++;
            continue;
        }
        if (length < SHORT_GROUP)
            measured[length / 64] |= (uint64_t)1 << length % 64;
        const tr_group_plan plan = tr_plan_group(job, group);
        int64_t *most = plan.threads > 1 ? &e->jointly_bytes : &e->alone_bytes;
        *most = tr_max(*most, plan.method->bytes(&plan));
        batches += plan.threads > 1 ? 0 : tr_ceil_div(job->slices, plan.batch);
    }
    e->threads = (int)tr_max(1, tr_min(job->threads, batches));
    e->tasks = batches ? tr_count_quantile_tasks(e->threads, job->work) : 0;
}

static tr_picks *picks_of(const execution *e, int worker)
{
    return (tr_picks *)tr_arena_at(e->picks, worker).block;
}

static void take_picks(tr_arena *arena, const tr_quantile_job *job)
{
    tr_picks measured;
    tr_picks *picks = tr_take(arena, 1, sizeof *picks);
    tr_take_picks(picks ? picks : &measured, arena, job);
}

/* A place in the list of all the results. */
typedef struct cursor {
    int64_t group, slice;
} cursor;

/* Returns the work for one slice of the groups before this one. */
static int64_t work_before(const tr_quantile_job *job, int64_t group)
{
    return job->groups.starts[group] - job->groups.starts[0] + group * job->quantiles.count * TR_WORK_PER_RESULT;
}

/* Tasks have equal work, as nearly as whole batches allow. */
static cursor start_of(const execution *e, int64_t task)
{
    const tr_quantile_job *job = e->job;
    if (task == 0 || task == e->tasks)
        return (cursor){task ? job->groups.count : 0, 0};
    const int64_t work = tr_ceil_div(job->work, e->tasks) * task;
    int64_t group = 0;
    for (int64_t end = job->groups.count; end - group > 1;) {
        const int64_t middle = group + (end - group) / 2;
        *(work_before(job, middle) * job->slices <= work ? &group : &end) = middle;
    }
    const int64_t each = work_before(job, group + 1) - work_before(job, group);
    const int64_t slice = (work - work_before(job, group) * job->slices) / each;
    const int64_t batch = tr_plan_group(job, group).batch;
    return (cursor){group, tr_min(tr_round_down(slice + batch / 2, batch), job->slices)};
}

static void run_task(void *context, int worker, int64_t task)
{
    const execution *e = context;
    const cursor start = start_of(e, task);
    const cursor end = start_of(e, task + 1);
    const tr_arena arena = {e->scratch + worker * e->alone_bytes, 0};
    for (int64_t group = start.group; group < end.group + (end.slice > 0); group++) {
        const int64_t first = group == start.group ? start.slice : 0;
        const tr_span slices = {NULL, first, (group == end.group ? end.slice : e->job->slices) - first};
        const tr_group_plan plan = tr_plan_group(e->job, group);
        if (plan.threads == 1 && slices.count > 0)
            plan.method->run(&plan, slices, arena, picks_of(e, worker));
    }
    tr_flush_results(picks_of(e, worker));
}

static void run_joint_groups(const execution *e)
{
    const tr_quantile_job *job = e->job;
    for (int64_t group = 0; e->jointly_bytes > 0 && group < job->groups.count; group++) {
        if (job->groups.starts[group + 1] - job->groups.starts[group] < SHORT_GROUP)
            continue;
        const tr_group_plan plan = tr_plan_group(job, group);
        if (plan.threads > 1)
            plan.method->run(&plan, (tr_span){NULL, 0, job->slices}, (tr_arena){e->scratch, 0}, picks_of(e, 0));
    }
    tr_flush_results(picks_of(e, 0));
}

static tr_status run_in(execution *e, int64_t *fewest)
{
    const tr_quantile_job *job = e->job;
    for (int64_t group = 0; job->quantiles.weights && group < job->groups.count; group++) {
        const tr_group_plan plan = tr_plan_group(job, group);
        TR_TRY(tr_check_quantile_weights(&plan, (tr_arena){e->scratch, 0}));
    }
    for (int worker = 0; worker < e->threads; worker++) {
        tr_arena arena = tr_arena_at(e->picks, worker);
        take_picks(&arena, job);
    }
    tr_pool_reserve(job->threads);
    tr_run_quantile_tasks(job, e->threads, e->tasks, run_task, e);
    run_joint_groups(e);
    *fewest = INT64_MAX;
    for (int worker = 0; worker < e->threads; worker++)
        *fewest = tr_min(*fewest, picks_of(e, worker)->fewest);
    return TR_OK;
}

static tr_status run(const tr_quantile_job *job, int64_t *fewest)
{
    execution e = {.job = job};
    measure(&e);
    tr_arena of_picks = {0};
    take_picks(&of_picks, job);
    int64_t bytes = 0;
    if (__builtin_mul_overflow(e.alone_bytes, e.threads, &bytes) || bytes > INT64_MAX / 2)
        return TR_FAIL(TR_OUT_OF_MEMORY, "no memory for %d workspaces of %" PRId64 " bytes", e.threads, e.alone_bytes);
    bytes = tr_max(bytes, e.jointly_bytes) + e.threads * of_picks.used + TR_MAX_VECTOR_BYTES;
    char *memory = malloc((size_t)bytes);
    if (!memory)
        return TR_FAIL(TR_OUT_OF_MEMORY, "no memory for a workspace of %" PRId64 " bytes", bytes);
    e.picks = (tr_arenas){memory + -(uintptr_t)memory % TR_MAX_VECTOR_BYTES, of_picks.used};
    e.scratch = tr_arena_at(e.picks, e.threads).block;
    const tr_status status = run_in(&e, fewest);
    free(memory);
    return status;
}

tr_status tr_cpu_quantile(const tr_request *request, const tr_quantiles *quantiles, const tr_problem *problem,
                          const tr_machine *machine, const tr_quantile_groups *groups, const void *input,
                          const void *mask, void *output, int64_t *fewest)
{
    int64_t unwanted = 0;
    fewest = fewest ? fewest : &unwanted;
    if (problem->kept_count == 0 || quantiles->count == 0 || (groups && groups->count == 0)) {
        *fewest = INT64_MAX;
        return TR_OK;
    }
    tr_wanted *ascending = malloc((size_t)quantiles->count * sizeof *ascending);
    if (!ascending)
        return TR_FAIL(TR_OUT_OF_MEMORY, "no memory to sort %d quantiles", quantiles->count);
    const tr_fp_state before = tr_fp_enter();
    tr_sort_quantiles(quantiles, ascending);
    tr_quantile_job job;
    int64_t whole[2];
    tr_describe_job(&job, request, quantiles, problem, machine, groups, input, mask, output, whole);
    job.ascending = ascending;
    const tr_status status = run(&job, fewest);
    tr_fp_leave(before);
    free(ascending);
    return status;
}
