/* Moving a worker between cores leaves every thread's affinity as it was. The core that each thread believes
 * it is on is faked, since no test can tell the kernel where to wake one. */
#include <stdatomic.h>
#include <unistd.h>

#include "runtime/placement.h"
#include "runtime/pool.h"
#include "support.h"

static cpu_set_t allowed;
static int first_core;
static pthread_t worker_thread;
static _Thread_local bool is_caller;
static atomic_bool together;
static atomic_int narrowings, loans, wrong_masks;

int __wrap_sched_getcpu(void);
int __wrap_pthread_setaffinity_np(pthread_t thread, size_t size, const cpu_set_t *cores);
int __real_pthread_setaffinity_np(pthread_t thread, size_t size, const cpu_set_t *cores);

int __wrap_sched_getcpu(void)
{
    return is_caller || atomic_load(&together) ? first_core : CPU_SETSIZE - 1;
}

int __wrap_pthread_setaffinity_np(pthread_t thread, size_t size, const cpu_set_t *cores)
{
    if (!CPU_ISSET(first_core, cores)) {
        atomic_fetch_add(&narrowings, 1);
        atomic_fetch_add(&wrong_masks, CPU_COUNT(cores) != CPU_COUNT(&allowed) - 1);
    }
    atomic_fetch_add(&loans, CPU_ISSET(first_core, cores) && CPU_COUNT(cores) == 1);
    return __real_pthread_setaffinity_np(thread, size, cores);
}

static bool has_cores(pthread_t thread, const cpu_set_t *expected)
{
    cpu_set_t now;
    return pthread_getaffinity_np(thread, sizeof now, &now) == 0 && CPU_EQUAL(&now, expected);
}

/* Each of two threads runs one task. The worker's may then stall until the caller has lent its core. */
static void meet(void *context, int worker, int64_t task)
{
    (void)task;
    const int *stall_ms = context;
    static atomic_int arrivals;
    if (worker == 1)
        worker_thread = pthread_self();
    const int both = atomic_fetch_add(&arrivals, 1) / 2 * 2 + 2;
    while (atomic_load(&arrivals) < both)
        usleep(10);
    for (int i = 0; worker == 1 && i < *stall_ms && atomic_load(&loans) == 0; i++)
        usleep(1000);
}

/* The naps are long enough for the worker to sleep, some of the time. */
static void run_jobs(int jobs, bool on_one_core, int stall_ms)
{
    if (CPU_COUNT(&allowed) < 2)
        skip();
    atomic_store(&together, on_one_core);
    atomic_store(&narrowings, 0);
    atomic_store(&loans, 0);
    tr_pool_reserve(2);
    for (int i = 0; i < jobs; i++) {
        usleep(100 * (useconds_t)i);
        tr_pool_run(&(tr_job){.run = meet, .context = &stall_ms, .tasks = 2, .threads = 2, .worth_waking = true});
        assert_true(has_cores(worker_thread, &allowed));
        assert_true(has_cores(pthread_self(), &allowed));
    }
    assert_int_equal(atomic_load(&wrong_masks), 0);
}

static void wake_ups_are_left_alone_while_the_kernel_places_them_well(void **state)
{
    (void)state;
    tr_pool_reserve(2);
    assert_int_equal(atomic_load(&narrowings), CPU_COUNT(&allowed) > 1); /* a new worker starts on another core */
    run_jobs(40, false, 0);
    /* Only a worker that was lent the caller's core is sent off it. */
    assert_int_equal(atomic_load(&narrowings), atomic_load(&loans));
}

static void a_worker_leaves_the_callers_core_and_gets_its_cores_back(void **state)
{
    (void)state;
    run_jobs(40, true, 0);
    assert_true(atomic_load(&narrowings) >= 40);
}

static void a_stalled_worker_is_lent_the_callers_core(void **state)
{
    (void)state;
    run_jobs(1, false, 60000);
    assert_int_equal(atomic_load(&loans), 1);
}

static void a_choice_made_during_a_detour_stands(void **state)
{
    (void)state;
    if (CPU_COUNT(&allowed) < 2)
        skip();
    tr_detour detour = {.thread = pthread_self()};
    assert_true(tr_detour_avoid(&detour, first_core, first_core, 2));
    assert_false(has_cores(detour.thread, &allowed));
    assert_false(tr_detour_avoid(&detour, -1, -1, 1));
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    CPU_SET(first_core, &chosen);
    assert_int_equal(sched_setaffinity(0, sizeof chosen, &chosen), 0);
    tr_detour_end(&detour);
    assert_true(has_cores(detour.thread, &chosen));

    /* Nor is a pinned thread moved. */
    assert_false(tr_detour_avoid(&detour, first_core, first_core, 1));
    assert_false(tr_detour_visit(&detour, first_core + 1));
    assert_true(has_cores(detour.thread, &chosen));
}

static void the_environment_can_forbid_it(void **state)
{
    (void)state;
    run_jobs(10, true, 5);
    assert_int_equal(atomic_load(&narrowings) + atomic_load(&loans), 0);
}

int main(void)
{
    is_caller = true;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    while (!CPU_ISSET(first_core, &allowed))
        first_core++;
    const struct CMUnitTest forbidden[] = {cmocka_unit_test(the_environment_can_forbid_it)};
    if (getenv("TILEREDUCE_KEEP_AFFINITY")) // NOLINT(concurrency-mt-unsafe)
        return cmocka_run_group_tests(forbidden, NULL, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wake_ups_are_left_alone_while_the_kernel_places_them_well),
        cmocka_unit_test(a_stalled_worker_is_lent_the_callers_core),
        cmocka_unit_test(a_worker_leaves_the_callers_core_and_gets_its_cores_back),
        cmocka_unit_test(a_choice_made_during_a_detour_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
