/* An affinity mask with room for every core that Linux can have. */
#ifndef TR_SYSTEM_LINUX_AFFINITY_H
#define TR_SYSTEM_LINUX_AFFINITY_H

#include <sched.h>
#include <stdbool.h>

/* One cpu_set_t holds 1024 cores, and a kernel that knows of more refuses to fill it. NR_CPUS is at most 8192. */
enum { TR_MAX_CORES = 8192 };

typedef struct tr_affinity {
    cpu_set_t sets[TR_MAX_CORES / CPU_SETSIZE];
} tr_affinity;

/* `thread` is a kernel thread id, or 0 for the calling thread. */
static inline bool tr_get_affinity(pid_t thread, tr_affinity *affinity)
{
    return sched_getaffinity(thread, sizeof affinity->sets, affinity->sets) == 0;
}

static inline int tr_count_cores(const tr_affinity *affinity)
{
    return CPU_COUNT_S(sizeof affinity->sets, affinity->sets);
}

#endif
