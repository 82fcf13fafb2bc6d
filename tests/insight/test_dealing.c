/* Each schedule deals tasks as documented. Tasks hold each other up to force an order, so nothing is timed. */
#include <stdatomic.h>
#include <unistd.h>

#include "runtime/pool.h"
#include "support.h"

enum { MOST_TASKS = 1000, MOST_THREADS = 64, NAP_US = 50 };

typedef struct record {
    int64_t tasks;
    int threads, slow_worker;
    atomic_int started, finished, arrived;
    atomic_int runs[MOST_TASKS];
    int order[MOST_TASKS], workers[MOST_TASKS];
    bool has_run[MOST_THREADS];
    tr_event events[MOST_TASKS];
} record;

static record r;

/* With a slow worker, everyone meets in their first task, and that worker stays in it until all others are done. */
static void note(void *context, int worker, int64_t task)
{
    (void)context;
    r.order[task] = atomic_fetch_add(&r.started, 1);
    r.workers[task] = worker;
    atomic_fetch_add(&r.runs[task], 1);
    if (r.slow_worker >= 0 && !r.has_run[worker]) {
        r.has_run[worker] = true;
        atomic_fetch_add(&r.arrived, 1);
        while (atomic_load(&r.arrived) < r.threads ||
               (worker == r.slow_worker && atomic_load(&r.finished) < r.tasks - 1))
            usleep(NAP_US);
    }
    atomic_fetch_add(&r.finished, 1);
}

static void run(tr_schedule schedule, int64_t tasks, int threads, int slow_worker)
{
    r = (record){.tasks = tasks, .threads = threads, .slow_worker = slow_worker};
    tr_pool_reserve(threads);
    tr_pool_run(&(tr_job){.run = note,
                          .tasks = tasks,
                          .threads = threads,
                          .schedule = schedule,
                          .worth_waking = true,
                          .events = r.events});
    for (int task = 0; task < tasks; task++) {
        assert_int_equal(atomic_load(&r.runs[task]), 1);
        assert_in_range(r.workers[task], 0, threads - 1);
        assert_int_equal(r.events[task].worker, r.workers[task]);
        assert_int_equal(r.events[task].task, task);
    }
}

static int tasks_of(int worker)
{
    int count = 0;
    for (int task = 0; task < r.tasks; task++)
        count += r.workers[task] == worker;
    return count;
}

static void every_task_runs_once(void **state)
{
    (void)state;
    for (tr_schedule schedule = TR_DEFAULT_SCHEDULE; schedule <= TR_STEAL; schedule++)
        for (int threads = 1; threads <= MOST_THREADS; threads += 1 + threads / 8)
            for (int64_t tasks = 1; tasks < 400; tasks += 1 + tasks)
                run(schedule, tasks, threads, -1);
}

static void block_gives_each_thread_one_range(void **state)
{
    (void)state;
    run(TR_BLOCK, 1000, 16, -1);
    for (int worker = 0; worker < 16; worker++)
        assert_int_equal(tasks_of(worker), worker < 8 ? 63 : 62);
    for (int task = 1; task < 1000; task++)
        assert_in_range(r.workers[task] - r.workers[task - 1], 0, 1);
}

static void cyclic_deals_in_turn(void **state)
{
    (void)state;
    run(TR_CYCLIC, 1000, 7, -1);
    for (int task = 0; task < 1000; task++)
        assert_int_equal(r.workers[task], task % 7);
}

static void dynamic_takes_tasks_in_order_past_a_slow_worker(void **state)
{
    (void)state;
    for (int slow = 0; slow < 2; slow++) {
        run(TR_DYNAMIC, 100, 2, slow);
        assert_int_equal(tasks_of(slow), 1);
        for (int task = 2; task < 100; task++) {
            assert_int_equal(r.order[task], task);
            assert_int_equal(r.events[task].owner, r.workers[task]);
        }
    }
}

static void steal_finishes_its_own_range_then_takes_from_the_far_end(void **state)
{
    (void)state;
    run(TR_STEAL, 100, 2, 1);
    assert_int_equal(r.workers[50], 1);
    for (int task = 1; task < 100; task++) {
        assert_int_equal(r.events[task].owner, task / 50);
        if (task != 50)
            assert_int_equal(r.order[task], task < 50 ? task + 1 : 150 - task);
    }
}

static void by_default_any_slow_worker_is_relieved(void **state)
{
    (void)state;
    assert_int_equal(tr_get_schedule(), TR_STEAL);
    for (int slow = 0; slow < 5; slow++) {
        run(TR_DEFAULT_SCHEDULE, 100, 5, slow);
        assert_int_equal(tasks_of(slow), 1);
        assert_int_equal(r.workers[20 * slow], slow);
    }
}

int main(void)
{
    /* A schedule that left a slow worker its tasks would wait for ever. */
    alarm(300);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_runs_once),
        cmocka_unit_test(block_gives_each_thread_one_range),
        cmocka_unit_test(cyclic_deals_in_turn),
        cmocka_unit_test(dynamic_takes_tasks_in_order_past_a_slow_worker),
        cmocka_unit_test(steal_finishes_its_own_range_then_takes_from_the_far_end),
        cmocka_unit_test(by_default_any_slow_worker_is_relieved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
