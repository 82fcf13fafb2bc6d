#ifndef TR_RUNTIME_TRACE_H
#define TR_RUNTIME_TRACE_H

#include <tilereduce/insight.h>

/* Room in this thread's trace for one phase: an event for each task, and one for the caller's wait. NULL when nothing
 * is being recorded. */
tr_event *tr_trace_open_phase(int64_t tasks);

/* Keeps the events that the pool has written there. */
void tr_trace_close_phase(int64_t tasks, tr_activity activity);

#endif
