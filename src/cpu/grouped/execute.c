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

/* The segments that overlap the span of a batch. The others would leave empty tables, which change nothing. */
typedef struct segments {
    const worker *w;
    const tr_batch *batch;
    tr_range span;
    int64_t first, count;
    atomic_bool raised_flag;
} segments;

static void fill_segment(segments *s, tr_group_scratch *scratch, int64_t index, char *table)
{
    const int64_t length = s->batch->plan->segment_length;
    const int64_t first = tr_max(s->span.first, (s->first + index) * length);
    const int64_t end = tr_min(s->span.first + s->span.count, (s->first + index + 1) * length);
    if (!tr_fill_table(s->batch, scratch, (tr_range){first, end - first}, table))
        atomic_store_explicit(&s->w->e->bad_label, true, memory_order_relaxed);
}

static void run_segment_task(void *context, int thread, int64_t task)
{
    segments *s = context;
    const int flags = s->batch->planned->pass.fp_flags;
    tr_fp_take_flags(flags);
    fill_segment(s, &s->w->e->scratch[thread], task, s->w->tables + task * s->batch->plan->table_bytes);
    if (tr_fp_take_flags(flags))
        atomic_store_explicit(&s->raised_flag, true, memory_order_relaxed);
}

static tr_verdict try_pass(const worker *w, const tr_batch *batch, tr_range span, bool may_move)
{
    const tr_group_plan *plan = batch->plan;
    const tr_group_tier *tier = tr_tier_of(batch);
    segments s = {w, batch, span, 0, 1, false};
    if (plan->segments > 1 && span.count > 0) {
        s.first = span.first / plan->segment_length;
        s.count = tr_ceil_div(span.first + span.count, plan->segment_length) - s.first;
    } else if (span.count == 0) {
        s.span.first = 0;
    }
    tr_fp_take_flags(batch->planned->pass.fp_flags);
    if (plan->shares_segments)
        run_job(plan, run_segment_task, &s, s.count);
    for (int64_t i = 0; i < s.count; i++) {
        char *table = w->tables + (plan->shares_segments ? i : i > 0) * plan->table_bytes;
        if (!plan->shares_segments)
            fill_segment(&s, w->scratch, i, table);
        if (i > 0)
            tr_table_of(plan, tier)->join(w->tables, table, batch->groups.count * tr_slot_entries(plan, tier));
    }
    if (atomic_load_explicit(&w->e->bad_label, memory_order_relaxed))
        return TR_BAD_LABEL;
    if (atomic_load_explicit(&s.raised_flag, memory_order_relaxed) && batch->tier + 1 < batch->planned->tier_count)
        return TR_TIER_FAILED;
    return tr_finalize_table(batch, w->scratch, w->tables, may_move);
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
    const int64_t most = plan->table_bytes / tr_slot_bytes(plan, tr_tier_of(&batch)) - plan->spare_slots;
    for (const int64_t end = batch.groups.first + batch.groups.count; batch.groups.first < end;) {
        batch.groups.count = tr_min(most, end - batch.groups.first);
        tr_verdict verdict = TR_SHIFTS_MOVED;
        for (int moves = 0; verdict == TR_SHIFTS_MOVED; moves++)
            verdict = try_pass(w, &batch, span, moves < MOST_MOVES);
        if (verdict == TR_BAD_LABEL)
            return false;
        if (verdict == TR_TIER_FAILED) {
            tr_batch rescued = batch;
            atomic_fetch_add_explicit(&failures[rescued.tier++], 1, memory_order_relaxed);
            assert(rescued.tier < batch.planned->tier_count);
            if (!run_pass(w, rescued, span))
                return false;
        }
        batch.groups.first += batch.groups.count;
        batch.counts = batch.counts ? batch.counts + batch.groups.count * plan->pitch : NULL;
        batch.shifts += batch.groups.count * plan->pitch * plan->program.shift_bytes;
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
    tr_batch batch = {
        plan,
        {tile / plan->tiles_per_period * plan->period + inside, tr_min(plan->width, plan->period - inside)},
        {group, tr_min(plan->range_length, plan->labels.groups - group)},
        plan->program.passes,
        0,
        e->counts_bytes ? (double *)desk : NULL,
        desk + e->counts_bytes};
    const ptrdiff_t slot_bytes = plan->pitch * plan->program.shift_bytes;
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
    for (int64_t i = 0; i < share.count && run_batch(e, thread, share.first + i); i++)
        continue;
}

/* On the route that has not checked the labels yet, every batch reads them all before it writes anything. */
tr_status tr_execute_groups(const tr_group_plan *plan)
{
    const tr_group_program *program = &plan->program;
    const int64_t batches = plan->tiles * plan->ranges;
    const int threads = (int)(plan->shares_segments ? plan->threads : tr_min(plan->threads, batches));
    const int64_t lanes = tr_round_up((plan->range_length + plan->spare_slots) * plan->pitch, TR_CACHE_LINE_BYTES);
    const int64_t tables = plan->shares_segments ? plan->segments : tr_min(plan->segments, 2);
    execution e = {.plan = plan,
                   .counts_bytes = program->counts_itself && program->pass_count > 1 ? lanes * 8 : 0,
                   .shifts_bytes = lanes * program->shift_bytes};
    e.desk_bytes = e.counts_bytes + e.shifts_bytes + tables * plan->table_bytes;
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
