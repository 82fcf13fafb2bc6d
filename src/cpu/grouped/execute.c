#include "cpu/grouped/execute.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/grouped/finalize.h"
#include "cpu/grouped/memory.h"
#include "cpu/grouped/routes.h"
#include "runtime/fp_state.h"
#include "runtime/pool.h"

/* As in run/execute.c: one move brings a shift near the mean, and a second to the nearest float. */
enum { MOST_MOVES = 2 };

/* The workspace has the scratch memory of each thread, and then a desk for each thread that takes batches of its own. A
 * desk holds a batch's counts, its shifts and its tables. */
typedef struct execution {
    const tr_group_plan *plan;
    tr_group_scratch *scratch;
    char *desks;
    ptrdiff_t counts_bytes, shifts_bytes, desk_bytes;
    int64_t tasks;
    atomic_bool bad_label;
    atomic_int failures[TR_MAX_PASSES][TR_MAX_TIERS]; /* How many batches each tier has failed on. */
} execution;

typedef struct worker {
    execution *e;
    tr_group_scratch *scratch;
    char *tables;
} worker;

static void run_job(const tr_group_plan *plan, tr_task_fn *run, void *context, int64_t tasks)
{
    tr_pool_run(&(tr_job){.run = run,
                          .context = context,
                          .tasks = tasks,
                          .threads = plan->threads,
                          .schedule = plan->machine.schedule,
                          .worth_waking = plan->worth_waking});
}

/* Segments */

/* One try at a pass. It takes the segments that overlap the span of the batch, as the others would leave empty tables.
 */
typedef struct attempt {
    const worker *w;
    const tr_batch *batch;
    tr_range span, segments;
    bool may_move;
    int64_t shares; /* The parts that the groups are finalized in. */
    atomic_int verdict;
} attempt;

static char *table_number(const attempt *a, int64_t number)
{
    return a->w->tables + number * (a->batch->plan->table_bytes + a->batch->plan->tally_bytes);
}

static void report(attempt *a, tr_verdict verdict)
{
    int now = atomic_load_explicit(&a->verdict, memory_order_relaxed);
    while ((int)verdict > now && !atomic_compare_exchange_weak(&a->verdict, &now, (int)verdict))
        continue;
}

static void fill_segment(attempt *a, tr_group_scratch *scratch, int64_t number, char *table)
{
    const int64_t length = a->batch->plan->segment_length;
    const int64_t first = tr_max(a->span.first, (a->segments.first + number) * length);
    const int64_t end = tr_min(a->span.first + a->span.count, (a->segments.first + number + 1) * length);
    if (!tr_fill_table(a->batch, scratch, (tr_range){first, end - first}, table))
        report(a, TR_BAD_LABEL);
}

/* Joins some slots of a later table to those of the first. */
static void join_table(const attempt *a, char *later, tr_range slots)
{
    const tr_batch *batch = a->batch;
    const ptrdiff_t offset = tr_bytes_of(batch, slots.first);
    tr_table_of(batch->plan, tr_tier_of(batch))
        ->join(a->w->tables + offset, later + offset, tr_entries_of(batch, slots.count));
    int64_t *tallies = tr_tallies_of(batch, a->w->tables);
    if (tallies)
        batch->plan->machine.isa->maps[TR_MAP_merge_sum_i64]((char *)(tallies + slots.first),
                                                             (const char *)(tr_tallies_of(batch, later) + slots.first),
                                                             slots.count, &batch->planned->pass.args);
}

static void run_segment_task(void *context, int thread, int64_t task)
{
    attempt *a = context;
    const int flags = a->batch->planned->pass.fp_flags;
    tr_fp_take_flags(flags);
    fill_segment(a, &a->w->e->scratch[thread], task, table_number(a, task));
    if (tr_fp_take_flags(flags) && a->batch->tier + 1 < a->batch->planned->tier_count)
        report(a, TR_TIER_FAILED);
}

static void run_finalizing_task(void *context, int thread, int64_t task)
{
    attempt *a = context;
    const tr_range share = tr_even_split(a->batch->groups.count, a->shares, task);
    const int64_t at_once = tr_max(1, TR_MAP_LENGTH / a->batch->pitch);
    tr_fp_take_flags(a->batch->planned->pass.fp_flags);
    for (int64_t done = 0; done < share.count; done += at_once) {
        const tr_range slots = {share.first + done, tr_min(at_once, share.count - done)};
        for (int64_t i = 1; i < a->segments.count; i++)
            join_table(a, table_number(a, i), slots);
        report(a, tr_finalize_table(a->batch, &a->w->e->scratch[thread], a->w->tables, slots, a->may_move));
    }
}

static tr_verdict share_segments(attempt *a)
{
    const tr_group_plan *plan = a->batch->plan;
    run_job(plan, run_segment_task, a, a->segments.count);
    if (atomic_load(&a->verdict) != TR_DONE)
        return (tr_verdict)atomic_load(&a->verdict);
    const int64_t bytes = a->segments.count * tr_bytes_of(a->batch, a->batch->groups.count);
    a->shares = tr_max(1, tr_min(tr_min(plan->threads, a->batch->groups.count), bytes / TR_MIN_TASK_BYTES));
    run_job(plan, run_finalizing_task, a, a->shares);
    return (tr_verdict)atomic_load(&a->verdict);
}

static tr_verdict try_pass(const worker *w, const tr_batch *batch, tr_range span, bool may_move)
{
    const tr_group_plan *plan = batch->plan;
    attempt a = {w, batch, span.count > 0 ? span : (tr_range){0, 0}, {0, 1}, may_move, 1, TR_DONE};
    if (plan->segments > 1 && span.count > 0) {
        a.segments.first = span.first / plan->segment_length;
        a.segments.count = tr_ceil_div(span.first + span.count, plan->segment_length) - a.segments.first;
    }
    if (plan->shares_segments)
        return share_segments(&a);
    const tr_range slots = {0, batch->groups.count};
    tr_fp_take_flags(batch->planned->pass.fp_flags);
    for (int64_t i = 0; i < a.segments.count; i++) {
        fill_segment(&a, w->scratch, i, table_number(&a, i > 0));
        if (atomic_load_explicit(&a.verdict, memory_order_relaxed) == TR_BAD_LABEL)
            return TR_BAD_LABEL;
        if (i > 0)
            join_table(&a, table_number(&a, 1), slots);
    }
    return tr_finalize_table(batch, w->scratch, w->tables, slots, may_move);
}

/* Batches */

/* Takes a batch through its pass, from its tier on, in as many parts as the tables need. Returns false for a bad label.
 */
static bool run_pass(const worker *w, tr_batch batch, tr_range span) // NOLINT(misc-no-recursion): once for each tier
{
    const tr_group_plan *plan = batch.plan;
    atomic_int *failures = w->e->failures[batch.planned - plan->program.passes];

    /* Every tier gives the same bits, so one that has failed twice is not tried again. */
    while (atomic_load_explicit(&failures[batch.tier], memory_order_relaxed) >= 2)
        batch.tier++;
    const int64_t most = plan->table_bytes / tr_bytes_of(&batch, 1) - plan->spare_slots;
    for (int64_t done = 0; done < batch.groups.count; done += most) {
        tr_batch part = tr_part_of(batch, (tr_range){done, tr_min(most, batch.groups.count - done)});
        tr_verdict verdict = TR_SHIFTS_MOVED;
        for (int moves = 0; verdict == TR_SHIFTS_MOVED; moves++)
            verdict = try_pass(w, &part, span, moves < MOST_MOVES);
        if (verdict == TR_TIER_FAILED)
            atomic_fetch_add_explicit(&failures[part.tier++], 1, memory_order_relaxed);
        assert(part.tier < part.planned->tier_count);
        if (verdict == TR_BAD_LABEL || (verdict == TR_TIER_FAILED && !run_pass(w, part, span)))
            return false;
    }
    return true;
}

static bool run_batch(execution *e, int thread, int64_t index)
{
    const tr_group_plan *plan = e->plan;
    char *desk = e->desks + thread * e->desk_bytes;
    const worker w = {e, &e->scratch[thread], desk + e->counts_bytes + e->shifts_bytes};
    const int64_t tile = index % plan->tiles;
    const int64_t inside = tile % plan->tiles_per_period * plan->width;
    const int64_t group = index / plan->tiles * plan->range_length;
    const int64_t width = tr_min(plan->width, plan->period - inside);
    tr_batch batch = {.plan = plan,
                      .slices = {tile / plan->tiles_per_period * plan->period + inside, width},
                      .groups = {group, tr_min(plan->range_length, plan->labels.groups - group)},
                      .pitch = tr_pitch_of(plan, width),
                      .planned = plan->program.passes,
                      .counts = e->counts_bytes ? (double *)desk : NULL,
                      .shifts = desk + e->counts_bytes};
    const ptrdiff_t slot_bytes = batch.pitch * plan->program.shift_bytes;
    memset(batch.shifts + batch.groups.count * slot_bytes, 0, (size_t)(plan->spare_slots * slot_bytes));
    if (plan->means_given)
        tr_load_given_means(&batch, w.scratch);
    const tr_range span = tr_span_of(plan, batch.groups);
    for (; batch.planned < plan->program.passes + plan->program.pass_count; batch.planned++) {
        batch.tier = batch.planned->first_tier;
        if (!run_pass(&w, batch, span))
            return false;
    }
    return true;
}

static void run_batches(void *context, int thread, int64_t task)
{
    execution *e = context;
    const tr_range share = tr_even_split(e->plan->tiles * e->plan->ranges, e->tasks, task);
    for (int64_t i = 0; i < share.count && !atomic_load_explicit(&e->bad_label, memory_order_relaxed); i++)
        if (!run_batch(e, thread, share.first + i))
            atomic_store_explicit(&e->bad_label, true, memory_order_relaxed);
}

/* On the route that has not checked the labels yet, every batch reads them all before it writes anything. */
tr_status tr_execute_groups(const tr_group_plan *plan)
{
    const tr_group_program *program = &plan->program;
    const int64_t batches = plan->tiles * plan->ranges;
    const int threads = (int)(plan->shares_segments ? plan->threads : tr_min(plan->threads, batches));
    const int64_t lanes =
        tr_round_up((plan->range_length + plan->spare_slots) * tr_pitch_of(plan, plan->width), TR_CACHE_LINE_BYTES);
    const int64_t tables = plan->shares_segments ? plan->segments : tr_min(plan->segments, 2);
    execution e = {.plan = plan,
                   .counts_bytes =
                       (program->counts_itself || plan->tally_bytes) && program->pass_count > 1 ? lanes * 8 : 0,
                   .shifts_bytes = lanes * program->shift_bytes};
    e.desk_bytes = e.counts_bytes + e.shifts_bytes + tables * (plan->table_bytes + plan->tally_bytes);
    const int64_t scratch_bytes = threads * (int64_t)sizeof(tr_group_scratch);
    char *memory = tr_allocate(1, scratch_bytes + (plan->shares_segments ? 1 : threads) * e.desk_bytes + 64, "tables");
    if (!memory)
        return TR_OUT_OF_MEMORY;
    e.scratch = (tr_group_scratch *)(memory + -(uintptr_t)memory % TR_MAX_VECTOR_BYTES);
    e.desks = (char *)e.scratch + scratch_bytes;

    tr_pool_reserve(threads);
    const tr_fp_state callers = tr_fp_enter();
    e.tasks = plan->shares_segments || threads == 1 ? 1 : tr_min(batches, (int64_t)threads * TR_MAX_TASKS_PER_THREAD);
    if (e.tasks == 1)
        run_batches(&e, 0, 0);
    else
        run_job(plan, run_batches, &e, e.tasks);
    tr_fp_leave(callers);
    free(memory);
    return atomic_load(&e.bad_label) ? tr_refuse_label(&plan->labels, plan->labels.groups) : TR_OK;
}
