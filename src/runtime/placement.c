#include "runtime/placement.h"

void tr_detour_begin(tr_detour *detour, pthread_t thread, int core, int other_core, int cores_needed)
{
    if (pthread_getaffinity_np(thread, sizeof detour->allowed, &detour->allowed) != 0 ||
        CPU_COUNT(&detour->allowed) < cores_needed)
        return;
    detour->narrowed = detour->allowed;
    CPU_CLR((size_t)core, &detour->narrowed);
    CPU_CLR((size_t)other_core, &detour->narrowed);
    detour->active = pthread_setaffinity_np(thread, sizeof detour->narrowed, &detour->narrowed) == 0;
}

void tr_detour_end(tr_detour *detour)
{
    cpu_set_t now;
    if (detour->active && sched_getaffinity(0, sizeof now, &now) == 0 && CPU_EQUAL(&now, &detour->narrowed))
        sched_setaffinity(0, sizeof detour->allowed, &detour->allowed);
    detour->active = false;
}
