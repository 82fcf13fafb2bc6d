#include "insight/figures.h"

#include "cpu/family.h"

/* The work behind a level's first `outputs`, in the elements that it reads. A block's last chunk may be short. */
static double work_before(const tr_level *level, int64_t outputs)
{
    if (level->block == 0)
        return (double)outputs;
    const int64_t row = outputs / level->width;
    const int64_t blocks = row / level->chunks;
    const int64_t start = row % level->chunks * level->chunk;
    const int64_t length = tr_min(level->chunk, level->block - start);
    return (double)(blocks * level->block + start) +
           (double)length * (double)(outputs % level->width) / (double)level->width;
}

static double work_of(const tr_level *level, const tr_tasks *tasks, int64_t task)
{
    const tr_range range = tr_task_range(tasks, task);
    return work_before(level, range.first + range.count) - work_before(level, range.first);
}

/* Among threads of one speed. Where tasks move, each goes to the thread that is free first. */
static double busiest_work(const tr_level *level, const tr_tasks *tasks, int threads, tr_schedule schedule)
{
    double loads[TR_MAX_THREADS] = {0};
    double busiest = 0;
    int owner = 0;
    for (int64_t task = 0; task < tasks->count; task++) {
        owner += task == tr_even_split(tasks->count, threads, owner + 1).first;
        int worker = schedule == TR_CYCLIC ? (int)(task % threads) : owner;
        for (int other = 0; (schedule == TR_DYNAMIC || schedule == TR_STEAL) && other < threads; other++)
            worker = loads[other] < loads[worker] ? other : worker;
        loads[worker] += work_of(level, tasks, task);
        busiest = loads[worker] > busiest ? loads[worker] : busiest;
    }
    return busiest;
}

/* Of a shared level's outputs, what the busiest thread reads when `readers` combine them. */
static int64_t slot_bytes_each(const tr_plan *plan, const tr_level *level, const tr_tasks *readers)
{
    const tr_family_facts *facts = &tr_families[level->algebra];
    const int64_t bytes = level->outputs * facts->lane_bytes * facts->planes;
    return tr_ceil_div(bytes, readers->count) * tr_ceil_div(readers->count, plan->threads);
}

tr_explanation tr_plan_figures(const tr_plan *plan, int cores)
{
    tr_explanation figures = {.isa = plan->isa->name,
                              .kernel = "none",
                              .template_name = "Empty",
                              .schedule = plan->schedule,
                              .cores = cores,
                              .balance = 1,
                              .workspace_bytes = tr_cpu_workspace_bytes(plan),
                              .shared_bytes = (size_t)plan->shared_bytes};
    if (plan->results == 0)
        return figures;
    const tr_pipeline *values = tr_main_pipeline(plan);
    figures.kernel = tr_families[values->levels[0].family].name;
    const bool group = values->shared_level >= 0;
    figures.template_name = group ? "Group" : "Base";
    const tr_tasks *tasks = group ? &values->shared_tasks : &values->tasks;
    figures.tasks = tasks->count;
    figures.combine_tasks = group ? values->merge_tasks.count + values->tasks.count : 0;
    figures.threads = (int)tr_min(plan->threads, tasks->count);
    const tr_level *level = &values->levels[group ? values->shared_level : values->level_count - 1];
    figures.balance =
        work_before(level, level->outputs) / cores / busiest_work(level, tasks, figures.threads, plan->schedule);
    if (group) {
        const bool merges = values->merge_tasks.count > 0;
        figures.combine_bytes = merges ? slot_bytes_each(plan, level, &values->merge_tasks) : 0;
        figures.combine_bytes += slot_bytes_each(plan, level + merges, &values->tasks);
    }
    return figures;
}
