/* Moving a worker to where it can run.
 *
 * Linux may queue a woken thread behind its waker although another core is idle, or leave a preempted one waiting for
 * milliseconds beside a core that has fallen idle. A detour narrows the thread's affinity for a moment, within the
 * cores that it is allowed, which makes the kernel move it. No thread stays pinned. */
#ifndef TR_RUNTIME_PLACEMENT_H
#define TR_RUNTIME_PLACEMENT_H

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

/* One for each thread, zeroed but for `thread`. Any thread may use it. */
typedef struct tr_detour {
    pthread_t thread;
    atomic_bool taken;
    cpu_set_t allowed, narrowed;
} tr_detour;

/* Bars the thread from two cores, which may be the same, if it is allowed `cores_needed`. After true, end it. */
bool tr_detour_avoid(tr_detour *detour, int core, int other_core, int cores_needed);

/* Confines the thread to one core, if it is allowed there. After true, end it. */
bool tr_detour_visit(tr_detour *detour, int core);

/* Gives the thread its cores back, unless someone else has chosen others for it meanwhile. */
void tr_detour_end(tr_detour *detour);

/* Whether the thread is on a core at this moment. */
bool tr_is_running(pthread_t thread);

#endif
