#include "cpu/grouped/census.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/grouped/memory.h"
#include "runtime/pool.h"

enum {
    /* Up to this many groups, neighbouring labels are counted apart, so that none waits for the one before. */
    FEW_GROUPS = 64,
    /* With this many random labels for each group, a group is missed with a probability of e^-16. */
    EARLY_LABELS_PER_GROUP = 16,
    MOST_EARLY_GROUPS = 16 * KIB
};

static int block_at(int64_t first, int64_t end)
{
    return (int)tr_min(TR_BLOCK_ROWS, end - first);
}

void tr_tally_labels(const tr_isa *isa, int32_t *block, int count, tr_label_survey survey, int32_t groups,
                     int64_t *sizes)
{
    const tr_label_loops *loops = isa->grouped->labels;
    if (tr_has_runs(survey, count, TR_SHORTEST_VECTOR_RUN)) {
        tr_label_block run_labels;
        tr_label_block ends;
        const int runs = loops->find_runs(block, count, run_labels, ends);
        for (int run = 0, first = 0; run < runs; first = ends[run++])
            sizes[run_labels[run] < 0 ? groups : run_labels[run]] += ends[run] - first;
        return;
    }
    if (survey.has_negative)
        loops->place(block, count, 0, groups);
    int i = 0;
    if (groups <= FEW_GROUPS) {
        int32_t apart[FEW_GROUPS + TR_SPARE_SLOTS][4] = {{0}};
        for (; i + 4 <= count; i += 4) {
            apart[block[i]][0]++, apart[block[i + 1]][1]++;
            apart[block[i + 2]][2]++, apart[block[i + 3]][3]++;
        }
        for (int group = 0; group < groups + TR_SPARE_SLOTS; group++)
            sizes[group] += apart[group][0] + apart[group][1] + apart[group][2] + apart[group][3];
    }
#pragma GCC unroll 4
    for (; i < count; i++)
        sizes[block[i]]++;
}

static bool continues_ascent(const tr_labels *labels, int32_t before, const int32_t *block, int count)
{
    return before <= block[0] && labels->isa->grouped->labels->ascend(block, count);
}

/* Reading on several threads */

typedef struct census {
    const tr_labels *labels;
    int64_t limit, tasks;
    bool wants_order;
    int64_t *sizes; /* NULL, or an array for each task. */
    int64_t sizes_pitch;
    atomic_bool stopped; /* A label has reached the limit, or is out of an order that is wanted. */
    _Atomic int32_t highest;
} census;

static void read_share(void *context, int thread, int64_t task)
{
    (void)thread;
    census *c = context;
    const tr_range share = tr_even_split(c->labels->length, c->tasks, task);
    const int64_t end = share.first + share.count;
    int64_t *sizes = c->sizes ? c->sizes + task * c->sizes_pitch : NULL;
    if (sizes)
        memset(sizes, 0, (size_t)c->sizes_pitch * sizeof *sizes);
    tr_label_block block;
    int32_t highest =
        c->wants_order && share.first > 0 ? tr_read_labels(c->labels, share.first - 1, 1, block).highest : INT32_MIN;
    for (int64_t first = share.first; first < end; first += TR_BLOCK_ROWS) {
        const tr_label_survey survey = tr_read_labels(c->labels, first, block_at(first, end), block);
        if (survey.highest >= c->limit ||
            (c->wants_order && !continues_ascent(c->labels, highest, block, block_at(first, end))))
            atomic_store_explicit(&c->stopped, true, memory_order_relaxed);
        if (atomic_load_explicit(&c->stopped, memory_order_relaxed))
            return;
        highest = survey.highest > highest ? survey.highest : highest;
        if (sizes)
            tr_tally_labels(c->labels->isa, block, block_at(first, end), survey, (int32_t)c->labels->groups, sizes);
    }
    int32_t now = atomic_load_explicit(&c->highest, memory_order_relaxed);
    while (highest > now && !atomic_compare_exchange_weak(&c->highest, &now, highest))
        continue;
}

static int64_t work_bytes_of(const tr_labels *labels)
{
    return labels->length * (int64_t)sizeof(int64_t);
}

static int64_t threads_for(const tr_labels *labels, const tr_machine *machine)
{
    return tr_max(1, tr_min(machine->threads, work_bytes_of(labels) / TR_BYTES_PER_THREAD));
}

/* Returns false if the reading stopped. */
static bool take_census(census *c, const tr_machine *machine)
{
    const int threads = (int)tr_min(c->tasks, machine->threads);
    tr_pool_reserve(threads);
    tr_pool_run(&(tr_job){.run = read_share,
                          .context = c,
                          .tasks = c->tasks,
                          .threads = threads,
                          .schedule = machine->schedule,
                          .worth_waking = work_bytes_of(c->labels) >= TR_BYTES_TO_WAKE});
    return !atomic_load_explicit(&c->stopped, memory_order_relaxed);
}

/* A thread that wakes late leaves some of its tasks to the others. */
static int64_t tasks_for(const tr_labels *labels, const tr_machine *machine)
{
    const int64_t threads = threads_for(labels, machine);
    return threads == 1 ? 1 : threads * TR_MIN_TASKS_PER_THREAD;
}

tr_status tr_least_groups(const tr_labels *labels, const tr_machine *machine, int64_t limit, int64_t *groups)
{
    census c = {.labels = labels, .limit = limit, .tasks = tasks_for(labels, machine), .highest = -1};
    if (!take_census(&c, machine))
        return tr_refuse_label(labels, limit);
    *groups = (int64_t)atomic_load_explicit(&c.highest, memory_order_relaxed) + 1;
    return TR_OK;
}

bool tr_labels_ascend(const tr_labels *labels, const tr_machine *machine)
{
    census c = {.labels = labels, .limit = labels->groups, .tasks = tasks_for(labels, machine), .wants_order = true};
    return take_census(&c, machine);
}

tr_status tr_size_groups(const tr_labels *labels, const tr_machine *machine, int64_t **sizes)
{
    census c = {.labels = labels, .limit = labels->groups};
    c.sizes_pitch = tr_round_up(labels->groups + TR_SPARE_SLOTS, TR_CACHE_LINE_BYTES);
    c.tasks = tr_max(1, tr_min(threads_for(labels, machine), labels->length / c.sizes_pitch));
    c.sizes = tr_allocate(c.tasks * c.sizes_pitch, sizeof *c.sizes, "the sizes of the groups");
    if (!c.sizes)
        return TR_OUT_OF_MEMORY;
    if (!take_census(&c, machine)) {
        free(c.sizes);
        return tr_refuse_label(labels, labels->groups);
    }
    for (int64_t task = 1; task < c.tasks; task++)
        for (int64_t group = 0; group < labels->groups; group++)
            c.sizes[group] += c.sizes[task * c.sizes_pitch + group];
    *sizes = c.sizes;
    return TR_OK;
}

bool tr_all_groups_show_early(const tr_labels *labels)
{
    const int64_t end = tr_max(TR_BLOCK_ROWS, labels->groups * EARLY_LABELS_PER_GROUP);
    if (labels->groups > MOST_EARLY_GROUPS || end > labels->length / 4)
        return false;
    bool seen[MOST_EARLY_GROUPS + TR_SPARE_SLOTS];
    memset(seen, 0, (size_t)labels->groups);
    tr_label_block block;
    for (int64_t first = 0; first < end; first += TR_BLOCK_ROWS) {
        tr_read_labels(labels, first, block_at(first, end), block);
        labels->isa->grouped->labels->place(block, block_at(first, end), 0, (int32_t)labels->groups);
        for (int i = 0; i < block_at(first, end); i++)
            seen[block[i]] = true;
    }
    return !memchr(seen, 0, (size_t)labels->groups);
}

/* The roster */

/* Copies and counts the labels. If they ascend, `skipped` receives how many are negative, and otherwise -1. */
static tr_status copy_labels(const tr_labels *labels, int32_t *copy, int64_t *sizes, int64_t *skipped)
{
    memset(sizes, 0, (size_t)(labels->groups + TR_SPARE_SLOTS) * sizeof *sizes);
    bool ascend = true;
    tr_label_block block;
    for (int64_t first = 0; first < labels->length; first += TR_BLOCK_ROWS) {
        const int count = block_at(first, labels->length);
        const tr_label_survey survey = tr_read_labels(labels, first, count, block);
        if (survey.highest >= labels->groups)
            return tr_refuse_label(labels, labels->groups);
        ascend = ascend && continues_ascent(labels, first > 0 ? copy[first - 1] : INT32_MIN, block, count);
        memcpy(copy + first, block, (size_t)count * sizeof *copy);
        tr_tally_labels(labels->isa, block, count, survey, (int32_t)labels->groups, sizes);
    }
    *skipped = ascend ? 0 : -1;
    for (int spare = 0; ascend && spare < TR_SPARE_SLOTS; spare++)
        *skipped += sizes[labels->groups + spare];
    return TR_OK;
}

/* A counting sort. It works from a copy of the labels, so that it stays in bounds even if another thread changes them.
 */
static tr_status sort_positions(const tr_labels *labels, int32_t *copy, tr_roster *roster)
{
    int64_t skipped = 0;
    const tr_status status = copy_labels(labels, copy, roster->sizes, &skipped);
    if (status != TR_OK)
        return status;
    const bool sorts = skipped < 0;

    /* Placing its members moves each group's cursor from its start to that of the next group. */
    int64_t *cursors = roster->starts + sorts;
    int64_t end = roster->starts[0] = tr_max(skipped, 0);
    for (int64_t group = 0; group < labels->groups; end += roster->sizes[group++])
        cursors[group] = end;
    cursors[labels->groups] = end;
    if (!sorts)
        return TR_OK;
    int64_t *members = roster->members = tr_allocate(end, sizeof *members, "the members of the groups");
    if (!members)
        return TR_OUT_OF_MEMORY;
    for (int64_t position = 0, length = labels->length; position < length; position++)
        if (copy[position] >= 0)
            members[cursors[copy[position]]++] = position;
    return TR_OK;
}

tr_status tr_make_roster(const tr_labels *labels, tr_roster *roster)
{
    roster->sizes = tr_allocate(labels->groups + TR_SPARE_SLOTS, sizeof(int64_t), "the sizes of the groups");
    roster->starts = tr_allocate(labels->groups + 2, sizeof(int64_t), "the starts of the groups");
    int32_t *copy = tr_allocate(labels->length, sizeof *copy, "a copy of the labels");
    const tr_status status =
        roster->sizes && roster->starts && copy ? sort_positions(labels, copy, roster) : TR_OUT_OF_MEMORY;
    free(copy);
    return status;
}

void tr_free_roster(tr_roster *roster)
{
    free(roster->starts);
    free(roster->members);
    free(roster->sizes);
}
