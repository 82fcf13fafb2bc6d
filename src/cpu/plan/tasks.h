/* Cutting a level's outputs into tasks. */
#ifndef TR_CPU_PLAN_TASKS_H
#define TR_CPU_PLAN_TASKS_H

#include <stdbool.h>

#include "core/split.h"
#include "cpu/plan/tuning.h"

/* The outputs are seen as rows of `row`, and each row is cut into units of `unit_width`. Each of the `count` tasks
 * takes an even share of the units. */
typedef struct tr_tasks {
    int64_t count;
    int64_t outputs, row, unit_width, units_per_row, units;
} tr_tasks;

/* The data caches that one core sees. A size is 0 if it is unknown. */
typedef struct tr_caches {
    int64_t l1_bytes, l2_bytes, l3_bytes;
} tr_caches;

/* How finely the work should be cut. */
typedef struct tr_demand {
    int64_t threads;
    int64_t enough, wanted;              /* `enough` tasks are worth some cost, and up to `wanted` if they are free. */
    int64_t narrowest_tile, widest_tile; /* The bounds on the bytes in a row of a tile that is cut from wider rows. */
    tr_caches caches;
} tr_demand;

/* A task should have at least `least` outputs, and should start at a multiple of `unit`, so that it cuts no row of an
 * earlier level. */
typedef struct tr_task_size {
    int64_t least, unit;
} tr_task_size;

/* The outputs come in rows of `width`. */
tr_tasks tr_cut_tasks(int64_t outputs, int64_t width, tr_task_size task_size, tr_demand demand);

/* Returns whether so many equal tasks keep all threads about equally busy. */
static inline bool tr_shares_evenly(int64_t tasks, tr_demand demand)
{
    return tasks % demand.threads == 0 || tasks >= TR_MIN_TASKS_PER_THREAD * demand.threads;
}

tr_range tr_task_range(const tr_tasks *tasks, int64_t task);

#endif
