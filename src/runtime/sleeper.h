/* Waiting for another thread: first by spinning, then asleep. */
#ifndef TR_RUNTIME_SLEEPER_H
#define TR_RUNTIME_SLEEPER_H

#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "runtime/clock.h"

enum {
    TR_SPIN_NS = 100000, /* several times the cost of a sleep and a wake-up */
    TR_YIELD_AFTER_NS = 20000
};

typedef struct tr_sleeper {
    atomic_bool asleep;
    sem_t alarm;
} tr_sleeper;

static inline void tr_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* If this returns true, the alarm must be posted. */
static inline bool tr_claim(tr_sleeper *s)
{
    return atomic_load(&s->asleep) && atomic_exchange(&s->asleep, false);
}

/* Returns false if `ready` is still not true after TR_SPIN_NS. */
static inline bool tr_spin(bool (*ready)(const void *), const void *context)
{
    int64_t start = 0;
    for (unsigned spins = 1; !ready(context); spins++) {
        tr_relax();
        if (spins % 32 != 0)
            continue;
        const int64_t now = tr_now_ns();
        start = start ? start : now;
        if (now - start >= TR_SPIN_NS)
            return false;
        if (now - start > TR_YIELD_AFTER_NS)
            sched_yield();
    }
    return true;
}

static inline bool tr_rings_within(sem_t *alarm, int64_t ns)
{
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    ns += end.tv_nsec;
    end = (struct timespec){end.tv_sec + ns / 1000000000, ns % 1000000000};
    return sem_timedwait(alarm, &end) == 0;
}

/* Sleeps for at most `ns`, unless that is 0. Whoever makes `ready` true must then try to claim the sleeper. */
static inline void tr_doze(tr_sleeper *s, bool (*ready)(const void *), const void *context, int64_t ns)
{
    atomic_store(&s->asleep, true);
    const bool is_ready = ready(context);
    if (!is_ready && ns > 0 && tr_rings_within(&s->alarm, ns))
        return;
    if ((is_ready || ns > 0) && tr_claim(s))
        return;
    while (sem_wait(&s->alarm) != 0)
        continue;
}

#endif
