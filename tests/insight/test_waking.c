/* A worker that gets no core after its alarm keeps no other worker asleep. */
#include <stdatomic.h>
#include <unistd.h>

#include "runtime/pool.h"
#include "support.h"
#include "system/threads.h"

enum { THREADS = 24, NAP_US = 50 };
enum { AWAKE, ASLEEP, ASLEEP_BEFORE_JOB };

static _Thread_local int own_index;
static atomic_int stalled_worker;
static atomic_int states[THREADS];

/* The linker sends the workers' sleeps here. */
void __real_tr_wait_for(tr_alarm *alarm);
void __wrap_tr_wait_for(tr_alarm *alarm);
void __wrap_tr_wait_for(tr_alarm *alarm)
{
    states[own_index] = ASLEEP;
    __real_tr_wait_for(alarm);
    states[own_index] = AWAKE;
    while (own_index > 0 && own_index == stalled_worker)
        usleep(NAP_US);
}

static void learn_index(void *context, int worker, int64_t task)
{
    (void)context, (void)task;
    own_index = worker;
}

/* Each worker owns one task. The stalled worker's is stolen, and lasts until every worker has been woken. */
static void wait_for_all(void *context, int worker, int64_t task)
{
    (void)context, (void)worker;
    for (int i = 1; task == stalled_worker && i < THREADS; i++)
        while (states[i] == ASLEEP_BEFORE_JOB)
            usleep(NAP_US);
}

static void any_worker_may_stall(void **state)
{
    (void)state;
    tr_pool_reserve(THREADS);
    tr_job job = {.run = learn_index, .tasks = THREADS, .threads = THREADS, .schedule = TR_BLOCK, .worth_waking = true};
    tr_pool_run(&job);
    job.run = wait_for_all;
    job.schedule = TR_STEAL;
    for (int worker = 1; worker < THREADS; worker++) {
        for (int i = 1; i < THREADS; i++)
            while (!atomic_compare_exchange_strong(&states[i], &(int){ASLEEP}, ASLEEP_BEFORE_JOB))
                usleep(NAP_US);
        stalled_worker = worker;
        tr_pool_run(&job);
        for (int i = 1; i < THREADS; i++)
            assert_int_not_equal(states[i], ASLEEP_BEFORE_JOB);
        stalled_worker = 0;
    }
}

int main(void)
{
    /* A worker that stayed asleep would make the job wait for ever. */
    alarm(120);
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_worker_may_stall)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
