/* The ways to find quantiles. choose.c picks one for each group, by its length.
 *
 *   networks   sorts many short slices at once, one in each lane of a vector
 *   copies     copies the keys of each slice, and selects among them
 *   brackets   brackets each quantile from a sample, and in one pass keeps only the keys inside the brackets
 *   digits     narrows down the keys of the wanted ranks by counting them in bins, in several passes
 *   weighted   sorts each slice together with its weights */
#ifndef TR_CPU_QUANTILE_METHOD_H
#define TR_CPU_QUANTILE_METHOD_H

#include "cpu/quantile/picks.h"
#include "cpu/quantile/reader.h"
#include "runtime/pool.h"

/* How one group of every slice is done. */
typedef struct tr_group_plan {
    const tr_quantile_job *job;
    const struct tr_method *method;
    tr_span positions;
    int64_t first_result;
    int64_t batch; /* The slices that are taken at a time. */
    int threads;   /* The threads that work on each batch together. */
} tr_group_plan;

typedef struct tr_method {
    /* Returns the scratch memory that `run` needs. */
    int64_t (*bytes)(const tr_group_plan *plan);

    /* Picks the results of some slices. If the plan has several threads, this uses the pool. */
    void (*run)(const tr_group_plan *plan, tr_span slices, tr_arena arena, tr_picks *picks);
} tr_method;

extern const tr_method tr_by_networks, tr_by_copies, tr_by_brackets, tr_by_digits, tr_by_weights;

/* Runs tasks, in the default floating-point state. With one thread they run in order, and the pool is not used. */
void tr_run_quantile_tasks(const tr_quantile_job *job, int threads, int64_t tasks, tr_task_fn *run, void *context);

/* Returns how many tasks to cut some work into. */
int64_t tr_count_quantile_tasks(int threads, int64_t work);

/* Returns one of `parts` nearly equal parts of a span, which may be empty. All but the last are multiples of `unit`. */
tr_span tr_share_of(tr_span span, int64_t part, int64_t parts, int64_t unit);

#endif
