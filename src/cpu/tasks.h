/* Cutting a level's outputs into tasks. */
#ifndef TR_CPU_TASKS_H
#define TR_CPU_TASKS_H

#include "core/split.h"

/* Rows of `row` outputs are cut into `strips` of `strip`, and those pieces are dealt evenly. */
typedef struct tr_tasks {
    int64_t count;
    int64_t outputs, row, strip, strips, pieces;
} tr_tasks;

/* How finely work should be cut. */
typedef struct tr_demand {
    int64_t enough, wanted;                /* tasks */
    int64_t shortest_strip, longest_strip; /* in bytes */
} tr_demand;

/* The outputs come in rows of `width`, and a strip of one should have `grain` or more. */
tr_tasks tr_cut_tasks(int64_t outputs, int64_t width, int64_t grain, tr_demand demand);
tr_range tr_task_range(const tr_tasks *tasks, int64_t task);

#endif
