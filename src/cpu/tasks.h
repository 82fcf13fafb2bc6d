/* Cutting a level's outputs into tasks. */
#ifndef TR_CPU_TASKS_H
#define TR_CPU_TASKS_H

#include <stdbool.h>

#include "core/split.h"
#include "cpu/tuning.h"

/* Rows of `row` outputs are cut into `strips` of `strip`, and those pieces are dealt evenly. */
typedef struct tr_tasks {
    int64_t count;
    int64_t outputs, row, strip, strips, pieces;
} tr_tasks;

/* How finely work should be cut. */
typedef struct tr_demand {
    int64_t threads, enough, wanted;       /* tasks */
    int64_t shortest_strip, longest_strip; /* in bytes */
} tr_demand;

/* Fewer outputs than `least` make a poor task. A `unit` of them would be slow to cut, being a row of an earlier level.
 */
typedef struct tr_grain {
    int64_t least, unit;
} tr_grain;

/* The outputs come in rows of `width`. */
tr_tasks tr_cut_tasks(int64_t outputs, int64_t width, tr_grain grain, tr_demand demand);

/* Whether so many equal tasks keep all threads about equally busy. */
static inline bool tr_shares_evenly(int64_t tasks, tr_demand demand)
{
    return tasks % demand.threads == 0 || tasks >= TR_MIN_TASKS_PER_THREAD * demand.threads;
}

tr_range tr_task_range(const tr_tasks *tasks, int64_t task);

#endif
