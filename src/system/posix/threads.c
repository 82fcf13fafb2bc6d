#include "system/threads.h"

#include <locale.h>
#include <sched.h>
#include <time.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "system/machine.h"
#include "system/posix/start.h"

int64_t tr_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

void tr_yield(void)
{
    sched_yield();
}

void tr_run_once(tr_once *once, void (*run)(void))
{
    pthread_once(once, run);
}

bool tr_start_worker(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    if (!tr_start_thread(&thread, run, argument))
        return false;
    tr_place_worker(thread);
    pthread_detach(thread);
    return true;
}

bool tr_init_alarm(tr_alarm *alarm)
{
    alarm->is_pending = false;
    return pthread_mutex_init(&alarm->mutex, NULL) == 0 && pthread_cond_init(&alarm->rung, NULL) == 0;
}

void tr_ring(tr_alarm *alarm)
{
    pthread_mutex_lock(&alarm->mutex);
    alarm->is_pending = true;
    pthread_mutex_unlock(&alarm->mutex);
    pthread_cond_signal(&alarm->rung);
}

void tr_wait_for(tr_alarm *alarm)
{
    pthread_mutex_lock(&alarm->mutex);
    while (!alarm->is_pending)
        pthread_cond_wait(&alarm->rung, &alarm->mutex);
    alarm->is_pending = false;
    pthread_mutex_unlock(&alarm->mutex);
}

bool tr_after_fork(void (*run)(void))
{
    return pthread_atfork(NULL, NULL, run) == 0;
}

int tr_hold_cancellation(void)
{
    int before = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    return before;
}

void tr_release_cancellation(int before)
{
    pthread_setcancelstate(before, &before);
}

bool tr_create_exit_key(tr_exit_key *key, void (*release)(void *))
{
    tr_stay_loaded();
    return pthread_key_create(key, release) == 0;
}

bool tr_set_exit_key(tr_exit_key key, void *value)
{
    return pthread_setspecific(key, value) == 0;
}

bool tr_in_c_locale(void (*run)(void *), void *argument)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return false;
    const locale_t before = uselocale(plain);
    run(argument);
    uselocale(before);
    freelocale(plain);
    return true;
}
