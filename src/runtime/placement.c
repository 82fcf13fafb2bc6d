#include "runtime/placement.h"

#include <time.h>

/* Narrows to the allowed cores that are in `cores`, or else to those that are not. */
static bool begin(tr_detour *detour, const cpu_set_t *cores, bool inside, int cores_needed)
{
    /* A second detour would mistake the first one's cores for the thread's own. */
    if (atomic_exchange(&detour->taken, true))
        return false;
    cpu_set_t *allowed = &detour->allowed;
    cpu_set_t *narrowed = &detour->narrowed;
    if (pthread_getaffinity_np(detour->thread, sizeof *allowed, allowed) == 0 && CPU_COUNT(allowed) >= cores_needed) {
        CPU_AND(narrowed, allowed, cores);
        if (!inside)
            CPU_XOR(narrowed, allowed, narrowed);
        if (CPU_COUNT(narrowed) > 0 && pthread_setaffinity_np(detour->thread, sizeof *narrowed, narrowed) == 0)
            return true;
    }
    atomic_store(&detour->taken, false);
    return false;
}

static cpu_set_t set_of(int core, int other_core)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET((size_t)core, &cores);
    CPU_SET((size_t)other_core, &cores);
    return cores;
}

bool tr_detour_avoid(tr_detour *detour, int core, int other_core, int cores_needed)
{
    const cpu_set_t cores = set_of(core, other_core);
    return begin(detour, &cores, false, cores_needed);
}

bool tr_detour_visit(tr_detour *detour, int core)
{
    const cpu_set_t cores = set_of(core, core);
    return begin(detour, &cores, true, 2);
}

void tr_detour_end(tr_detour *detour)
{
    cpu_set_t now;
    if (pthread_getaffinity_np(detour->thread, sizeof now, &now) == 0 && CPU_EQUAL(&now, &detour->narrowed))
        pthread_setaffinity_np(detour->thread, sizeof detour->allowed, &detour->allowed);
    atomic_store(&detour->taken, false);
}

/* The clock of a running thread moves between any two readings. */
bool tr_is_running(pthread_t thread)
{
    clockid_t clock = 0;
    struct timespec first;
    struct timespec second;
    return pthread_getcpuclockid(thread, &clock) != 0 || clock_gettime(clock, &first) != 0 ||
           clock_gettime(clock, &second) != 0 || first.tv_nsec != second.tv_nsec;
}
