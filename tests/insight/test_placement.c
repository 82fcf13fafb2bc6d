/* Moving a worker off the caller's core leaves every thread's affinity as it was. The core that each thread believes
 * it is on is faked, since no test can tell the kernel where to wake one. */
#include <stdatomic.h>
#include <unistd.h>

#include "runtime/placement.h"
#include "runtime/pool.h"
#include "support.h"

static cpu_set_t allowed;
static int first_core;
static _Thread_local bool is_caller;
static atomic_bool together;
static atomic_int narrowings, wrong_masks;

int __wrap_sched_getcpu(void);
int __wrap_pthread_setaffinity_np(pthread_t thread, size_t size, const cpu_set_t *cores);
int __real_pthread_setaffinity_np(pthread_t thread, size_t size, const cpu_set_t *cores);

int __wrap_sched_getcpu(void)
{
    return is_caller || atomic_load(&together) ? first_core : first_core + 1;
}

int __wrap_pthread_setaffinity_np(pthread_t thread, size_t size, const cpu_set_t *cores)
{
    atomic_fetch_add(&narrowings, 1);
    atomic_fetch_add(&wrong_masks, CPU_ISSET(first_core, cores) || CPU_COUNT(cores) != CPU_COUNT(&allowed) - 1);
    return __real_pthread_setaffinity_np(thread, size, cores);
}

static bool has_cores(const cpu_set_t *expected)
{
    cpu_set_t now;
    return sched_getaffinity(0, sizeof now, &now) == 0 && CPU_EQUAL(&now, expected);
}

static void check_own_cores(void *context, int worker, int64_t task)
{
    (void)context, (void)worker, (void)task;
    atomic_fetch_add(&wrong_masks, !has_cores(&allowed));
}

/* Returns how often an affinity was narrowed. The naps are long enough for the worker to sleep, some of the time. */
static int run_jobs(bool on_one_core)
{
    if (CPU_COUNT(&allowed) < 2)
        skip();
    atomic_store(&together, on_one_core);
    atomic_store(&narrowings, 0);
    tr_pool_reserve(2);
    for (int i = 0; i < 40; i++) {
        usleep(100 * (useconds_t)i);
        tr_pool_run(
            &(tr_job){.run = check_own_cores, .tasks = 2, .threads = 2, .schedule = TR_BLOCK, .worth_waking = true});
    }
    assert_int_equal(atomic_load(&wrong_masks), 0);
    return atomic_load(&narrowings);
}

static void nothing_changes_while_the_kernel_places_workers_well(void **state)
{
    (void)state;
    assert_int_equal(run_jobs(false), 0);
}

static void a_worker_leaves_the_callers_core_and_gets_its_cores_back(void **state)
{
    (void)state;
    assert_true(run_jobs(true) >= 40);
}

static void a_choice_made_during_a_detour_stands(void **state)
{
    (void)state;
    if (CPU_COUNT(&allowed) < 2)
        skip();
    tr_detour detour = {0};
    tr_detour_begin(&detour, pthread_self(), first_core, first_core, 2);
    assert_false(has_cores(&allowed));
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    CPU_SET(first_core, &chosen);
    assert_int_equal(sched_setaffinity(0, sizeof chosen, &chosen), 0);
    tr_detour_end(&detour);
    assert_true(has_cores(&chosen));

    /* Nor is a pinned thread moved. */
    tr_detour_begin(&detour, pthread_self(), first_core, first_core, 2);
    assert_true(has_cores(&chosen));
}

static void the_environment_can_forbid_it(void **state)
{
    (void)state;
    assert_int_equal(run_jobs(true), 0);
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
        cmocka_unit_test(nothing_changes_while_the_kernel_places_workers_well),
        cmocka_unit_test(a_worker_leaves_the_callers_core_and_gets_its_cores_back),
        cmocka_unit_test(a_choice_made_during_a_detour_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
