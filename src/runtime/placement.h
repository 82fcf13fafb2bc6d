/* Keeping a worker off a core that its job already uses.
 *
 * Linux may queue a woken thread behind its waker although another core is idle, above all on a virtual machine. The
 * two then take turns. Barring that core for a moment makes the kernel choose again, among those that the thread is
 * allowed. No thread stays pinned. */
#ifndef TR_RUNTIME_PLACEMENT_H
#define TR_RUNTIME_PLACEMENT_H

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

typedef struct tr_detour {
    bool active;
    cpu_set_t allowed, narrowed;
} tr_detour;

/* Bars `thread` from two cores, which may be the same, unless it is allowed fewer than `cores_needed` or no other. */
void tr_detour_begin(tr_detour *detour, pthread_t thread, int core, int other_core, int cores_needed);

/* On that thread. Gives its cores back, unless someone else has chosen others for it meanwhile. */
void tr_detour_end(tr_detour *detour);

#endif
