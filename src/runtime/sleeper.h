/* Waiting for another thread: first by spinning, then asleep. */
#ifndef TR_RUNTIME_SLEEPER_H
#define TR_RUNTIME_SLEEPER_H

#include <stdatomic.h>
#include <stdbool.h>

#include "system/threads.h"

enum {
    TR_SPIN_NS = 100000, /* several times the cost of a sleep and a wake-up */
    TR_YIELD_AFTER_NS = 20000
};

typedef struct tr_sleeper {
    atomic_bool asleep;
    tr_alarm alarm;
} tr_sleeper;

static inline void tr_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* If this returns true, the alarm must be rung. The waker and the sleeper both exchange the flag, so whichever comes
 * second sees what the other wrote before: either the sleeper finds its work, or the waker finds it asleep. */
static inline bool tr_claim(tr_sleeper *s)
{
    return atomic_exchange(&s->asleep, false);
}

static inline void tr_wake(tr_sleeper *s)
{
    if (tr_claim(s))
        tr_ring(&s->alarm);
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
            tr_yield();
    }
    return true;
}

/* Sleeps unless `ready` is true. Whoever makes it true must then call tr_wake. */
static inline void tr_doze(tr_sleeper *s, bool (*ready)(const void *), const void *context)
{
    atomic_exchange(&s->asleep, true);
    if (ready(context) && tr_claim(s))
        return;
    tr_wait_for(&s->alarm);
}

#endif
