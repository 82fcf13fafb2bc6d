#include "cpu/tasks.h"

tr_tasks tr_cut_tasks(int64_t outputs, int64_t width, tr_grain grain, tr_demand demand)
{
    tr_tasks tasks = {1, outputs, outputs, outputs, 1, 1};
    if (demand.wanted <= 1)
        return tasks;

    /* Many short rows go 64 at a time, which fills vectors and keeps tasks off each other's cache lines. */
    int64_t rows = outputs / width;
    tasks.row = tasks.strip = width * (rows >= 512 * demand.wanted ? 64 : 1);
    rows = tr_ceil_div(outputs, tasks.row);
    tasks.count = rows <= 2 * demand.wanted ? rows : demand.wanted;
    if (grain.least < width && (rows < demand.wanted || !tr_shares_evenly(rows, demand))) {
        const int64_t most = rows * (width / grain.least);
        const int64_t free = tr_max(rows, most / (demand.longest_strip / demand.shortest_strip));
        const int64_t count = tr_max(tr_min(demand.enough, most), tr_min(demand.wanted, free));
        tasks.count = count > demand.threads ? tr_round_down(count, demand.threads) : count;
        tasks.strip = grain.unit;
        tasks.strips = tr_ceil_div(width, tasks.strip);
    }
    tasks.pieces = rows * tasks.strips;
    return tasks;
}

static int64_t piece_start(const tr_tasks *tasks, int64_t piece)
{
    return tr_min(piece / tasks->strips * tasks->row + piece % tasks->strips * tasks->strip, tasks->outputs);
}

tr_range tr_task_range(const tr_tasks *tasks, int64_t task)
{
    if (tasks->count == 1)
        return (tr_range){0, tasks->outputs};
    const tr_range pieces = tr_even_split(tasks->pieces, tasks->count, task);
    const int64_t first = piece_start(tasks, pieces.first);
    return (tr_range){first, piece_start(tasks, pieces.first + pieces.count) - first};
}
