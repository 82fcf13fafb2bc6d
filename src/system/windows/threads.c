#include "system/threads.h"

#include <locale.h>
#include <process.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include "system/machine.h"

enum { STACK_BYTES = 1 << 20, NS_PER_SECOND = 1000000000 };

_Static_assert(sizeof(tr_once) == sizeof(INIT_ONCE), "a tr_once holds an INIT_ONCE");

int64_t tr_now_ns(void)
{
    LARGE_INTEGER ticks;
    LARGE_INTEGER rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return ticks.QuadPart / rate.QuadPart * NS_PER_SECOND +
           ticks.QuadPart % rate.QuadPart * NS_PER_SECOND / rate.QuadPart;
}

void tr_yield(void)
{
    SwitchToThread();
}

void tr_run_once(tr_once *once, void (*run)(void))
{
    BOOL is_first = FALSE;
    if (InitOnceBeginInitialize((INIT_ONCE *)once, 0, &is_first, NULL) && is_first) {
        run();
        InitOnceComplete((INIT_ONCE *)once, 0, NULL);
    }
}

typedef struct start {
    void *(*run)(void *);
    void *argument;
} start;

static unsigned __stdcall run_worker(void *given)
{
    const start s = *(start *)given;
    free(given);
    s.run(s.argument);
    return 0;
}

bool tr_start_worker(void *(*run)(void *), void *argument)
{
    start *s = malloc(sizeof *s);
    if (!s)
        return false;
    *s = (start){run, argument};
    const uintptr_t thread = _beginthreadex(NULL, STACK_BYTES, run_worker, s, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (thread)
        CloseHandle((HANDLE)thread);
    else
        free(s);
    return thread;
}

bool tr_init_alarm(tr_alarm *alarm)
{
    *alarm = CreateEventW(NULL, FALSE, FALSE, NULL);
    return *alarm;
}

void tr_ring(tr_alarm *alarm)
{
    SetEvent(*alarm);
}

void tr_wait_for(tr_alarm *alarm)
{
    WaitForSingleObject(*alarm, INFINITE);
}

/* Windows neither forks nor cancels. */
bool tr_after_fork(void (*run)(void))
{
    (void)run;
    return true;
}

int tr_hold_cancellation(void)
{
    return 0;
}

void tr_release_cancellation(int before)
{
    (void)before;
}

bool tr_create_exit_key(tr_exit_key *key, void (*release)(void *))
{
    tr_stay_loaded();
    *key = FlsAlloc(release);
    return *key != FLS_OUT_OF_INDEXES;
}

bool tr_set_exit_key(tr_exit_key key, void *value)
{
    return FlsSetValue(key, value);
}

bool tr_in_c_locale(void (*run)(void *), void *argument)
{
    const int sharing = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    char *before = _strdup(setlocale(LC_NUMERIC, NULL));
    const bool is_set = before && setlocale(LC_NUMERIC, "C");
    if (is_set) {
        run(argument);
        setlocale(LC_NUMERIC, before);
    }
    free(before);
    _configthreadlocale(sharing);
    return is_set;
}
