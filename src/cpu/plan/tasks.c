#include "cpu/plan/tasks.h"

tr_tasks tr_cut_tasks(int64_t outputs, int64_t width, tr_task_size task_size, tr_demand demand)
{
    tr_tasks tasks = {1, outputs, outputs, outputs, 1, 1};
    if (demand.wanted <= 1)
        return tasks;

    /* If there are very many rows, 64 of them count as one, which fills vectors and keeps tasks off each other's cache
     * lines. */
    int64_t rows = outputs / width;
    tasks.row = tasks.unit_width = width * (rows >= 512 * demand.wanted ? 64 : 1);
    rows = tr_ceil_div(outputs, tasks.row);
    tasks.count = rows <= 2 * demand.wanted ? rows : demand.wanted;
    if (task_size.least < width && (rows < demand.wanted || !tr_shares_evenly(rows, demand))) {
        const int64_t most = rows * (width / task_size.least);
        const int64_t free = tr_max(rows, most / (demand.widest_tile / demand.narrowest_tile));
        const int64_t count = tr_max(tr_min(demand.enough, most), tr_min(demand.wanted, free));
        tasks.count = count > demand.threads ? tr_round_down(count, demand.threads) : count;
        tasks.unit_width = task_size.unit;
        tasks.units_per_row = tr_ceil_div(width, tasks.unit_width);
    }
    tasks.units = rows * tasks.units_per_row;
    return tasks;
}

static int64_t unit_start(const tr_tasks *tasks, int64_t unit)
{
    return tr_min(unit / tasks->units_per_row * tasks->row + unit % tasks->units_per_row * tasks->unit_width,
                  tasks->outputs);
}

tr_range tr_task_range(const tr_tasks *tasks, int64_t task)
{
    if (tasks->count == 1)
        return (tr_range){0, tasks->outputs};
    const tr_range units = tr_even_split(tasks->units, tasks->count, task);
    const int64_t first = unit_start(tasks, units.first);
    return (tr_range){first, unit_start(tasks, units.first + units.count) - first};
}
