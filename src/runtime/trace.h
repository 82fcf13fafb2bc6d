#ifndef TR_RUNTIME_TRACE_H
#define TR_RUNTIME_TRACE_H

#include <tilereduce/insight.h>

bool tr_trace_is_recording(void);

/* Room in this thread's trace for one phase, with an event for each task. NULL when nothing is being recorded. */
tr_event *tr_trace_open_phase(int64_t tasks);

/* Keeps the events that the pool has written there, and adds the time that each worker spent without a task. */
void tr_trace_close_phase(int64_t tasks, tr_activity activity);

#endif
