/* Seeing what a reduction on the CPU will do, and what it did. Functions that return text allocate it: free() it. */
#ifndef TILEREDUCE_INSIGHT_H
#define TILEREDUCE_INSIGHT_H

#include <tilereduce/tilereduce.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tr_activity {
    TR_REDUCING,  /* a task that reads the input */
    TR_COMBINING, /* a task that merges the partial results of a Group plan */
    TR_WAITING    /* the caller has no task left to take, and others are still running */
} tr_activity;

typedef struct tr_event {
    tr_activity activity;
    int worker;  /* the caller is 0 */
    int owner;   /* the worker that the task was dealt to: another one means a steal */
    int threads; /* that shared this phase */
    int64_t task;
    int64_t start_ns, end_ns; /* since the trace started */
} tr_event;

typedef struct tr_trace tr_trace;

/* Records every reduction that this thread runs until tr_trace_stop; executing a plan then allocates. A thread has
 * one trace at a time. */
TR_API tr_status tr_trace_start(tr_trace **trace);

/* On the thread that started it. Fails if memory ran out while recording. */
TR_API tr_status tr_trace_stop(tr_trace *trace);

/* Phase by phase, in the order of their tasks. They last until the trace is freed or records more. */
TR_API const tr_event *tr_trace_events(const tr_trace *trace, size_t *count);

/* Accepts NULL, and a trace that this thread is still recording. */
TR_API void tr_trace_free(tr_trace *trace);

#ifdef __cplusplus
}
#endif

#endif
