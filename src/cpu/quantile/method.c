#include "cpu/quantile/method.h"

#include "core/arithmetic.h"
#include "cpu/quantile/tuning.h"
#include "runtime/fp_state.h"

typedef struct wrapped {
    tr_task_fn *run;
    void *context;
} wrapped;

static void run_in_default_state(void *context, int worker, int64_t task)
{
    const wrapped *inner = context;
    const tr_fp_state before = tr_fp_enter();
    inner->run(inner->context, worker, task);
    tr_fp_leave(before);
}

void tr_run_quantile_tasks(const tr_quantile_job *job, int threads, int64_t tasks, tr_task_fn *run, void *context)
{
    if (threads == 1) {
        for (int64_t task = 0; task < tasks; task++)
            run(context, 0, task);
        return;
    }
    tr_pool_run(&(tr_job){.run = run_in_default_state,
                          .context = &(wrapped){run, context},
                          .tasks = tasks,
                          .threads = threads,
                          .schedule = job->schedule,
                          .worth_waking = job->work >= TR_WORK_TO_WAKE});
}

int64_t tr_count_quantile_tasks(int threads, int64_t work)
{
    if (threads == 1)
        return 1;
    return threads * tr_max(1, tr_min(TR_QUANTILE_TASKS_PER_THREAD, work / TR_WORK_PER_TASK / threads));
}

tr_span tr_share_of(tr_span span, int64_t part, int64_t parts, int64_t unit)
{
    const int64_t units = tr_ceil_div(span.count, unit);
    const int64_t extra = units % parts;
    const int64_t first = (units / parts * part + tr_min(part, extra)) * unit;
    return tr_part_of(span, tr_min(first, span.count), (units / parts + (part < extra)) * unit);
}
