#include "insight/figures.h"

#include "cpu/ops/kernel_facts.h"

/* The work behind a level's first `outputs`, in the elements that it reads. A block's last subblock may be short. */
static double work_before(const tr_level *level, int64_t outputs)
{
    if (level->block == 0)
        return (double)outputs;
    const int64_t row = outputs / level->width;
    const int64_t blocks = row / level->subblocks;
    const int64_t start = row % level->subblocks * level->subblock;
    const int64_t length = tr_min(level->subblock, level->block - start);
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
    const tr_kernel_facts *facts = &tr_kernels[level->accumulator];
    const int64_t bytes = level->outputs * facts->lane_bytes * facts->planes;
    return tr_ceil_div(bytes, readers->count) * tr_ceil_div(readers->count, plan->threads);
}

/* Counts a pass's tasks, and returns the share of the input that its busiest thread reads. */
static double add_pass(tr_explanation *figures, const tr_plan *plan, const tr_planned_pass *planned)
{
    const bool group = planned->shared_level >= 0;
    const tr_tasks *tasks = group ? &planned->shared[0].tasks : &planned->tasks;
    const tr_level *level = group ? &planned->levels[planned->shared_level] : tr_last_level(planned);
    const int threads = (int)tr_min(plan->threads, tasks->count);
    figures->threads = (int)tr_max(figures->threads, threads);
    figures->tasks += tasks->count;
    for (int i = 0; i < planned->shared_count; i++) {
        const tr_tasks *readers = i + 1 < planned->shared_count ? &planned->shared[i + 1].tasks : &planned->tasks;
        figures->combine_tasks += readers->count;
        figures->combine_bytes += slot_bytes_each(plan, level + i, readers);
    }
    return busiest_work(level, tasks, threads, plan->schedule) / work_before(level, level->outputs);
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
    figures.kernel = tr_kernels[tr_last_pass(plan)->levels[0].kernel].name;
    figures.template_name = plan->group ? "Group" : "Base";
    const int rounds = tr_plan_rounds(plan);
    double busiest_shares = 0;
    for (int i = plan->pass_count - rounds; i < plan->pass_count; i++)
        busiest_shares += add_pass(&figures, plan, &plan->passes[i]);
    figures.balance = rounds / busiest_shares / cores;
    return figures;
}
