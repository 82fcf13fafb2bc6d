#include "cpu/tasks.h"

#include "cpu/kernels/kernels.h"

tr_tasks tr_cut_tasks(int64_t outputs, int64_t width, int64_t grain, tr_demand demand)
{
    tr_tasks tasks = {1, outputs, outputs, outputs, 1, 1};
    if (demand.wanted <= 1)
        return tasks;

    /* Many short rows go 64 at a time, which fills vectors and keeps tasks off each other's cache lines. */
    int64_t rows = outputs / width;
    tasks.row = tasks.strip = width * (rows >= 512 * demand.wanted ? 64 : 1);
    rows = tr_ceil_div(outputs, tasks.row);
    if (rows < demand.wanted && grain < width) {
        const int64_t most = width / grain;
        const int64_t needed = tr_min(tr_ceil_div(demand.enough, rows), most);
        const int64_t free =
            tr_min(tr_ceil_div(demand.wanted, rows), most / (demand.longest_strip / demand.shortest_strip));
        const int64_t strips = tr_max(needed, tr_round_down(free, needed));
        /* A grain shorter than any strip is whole rows of an earlier level, which would be slow to cut. */
        const bool whole_rows = grain < demand.shortest_strip / 8;
        const int64_t even = tr_ceil_div(width, strips);
        tasks.strip = whole_rows ? tr_round_down(even, grain) : tr_round_up(even, 16);
        tasks.strips = tr_ceil_div(width, tasks.strip);
    }
    tasks.pieces = rows * tasks.strips;
    tasks.count = tasks.pieces <= 2 * demand.wanted ? tasks.pieces : demand.wanted;
    return tasks;
}

static int64_t piece_start(const tr_tasks *tasks, int64_t piece)
{
    return tr_min(piece / tasks->strips * tasks->row + piece % tasks->strips * tasks->strip, tasks->outputs);
}

tr_range tr_task_range(const tr_tasks *tasks, int64_t task)
{
    const tr_range pieces = tr_even_split(tasks->pieces, tasks->count, task);
    const int64_t first = piece_start(tasks, pieces.first);
    return (tr_range){first, piece_start(tasks, pieces.first + pieces.count) - first};
}
