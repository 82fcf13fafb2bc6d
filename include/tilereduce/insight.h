/* Seeing what a reduction on the CPU will do, and what it did. Functions that return text allocate it: free() it. */
#ifndef TILEREDUCE_INSIGHT_H
#define TILEREDUCE_INSIGHT_H

#include <tilereduce/tilereduce.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The schedule with this name, in any case. "default" is TR_DEFAULT_SCHEDULE. */
TR_API tr_status tr_find_schedule(const char *name, tr_schedule *schedule);

/* The figures of a plan. Its strings last for good. */
typedef struct tr_explanation {
    const char *isa;
    const char *kernel;        /* that reads the input; "none" if there are no results */
    const char *template_name; /* "Base"; "Group", which cuts R too and then combines the slots; or "Empty" */
    tr_schedule schedule;
    int cores;             /* that the plan may use */
    int threads;           /* that get a task which reads the input */
    int64_t tasks;         /* that read the input, in all passes */
    int64_t combine_tasks; /* 0 in a Base plan */
    int64_t combine_bytes; /* of partial results, that the busiest thread reads in those */
    double balance;        /* an equal share of the input for every core, over the busiest thread's; 1 is perfect */
    size_t workspace_bytes;
    size_t shared_bytes; /* the part of that which holds partial results */
} tr_explanation;

/* Plans a request without data and without starting a thread, so `threads` may describe a larger machine. Either of
 * `figures` and `text` may be NULL. */
TR_API tr_status tr_explain(const tr_request *request, tr_explanation *figures, char **text);

/* One line without its newline, such as "sum of float32 (2, 3) over axis 1". */
TR_API tr_status tr_request_text(const tr_request *request, char **text);

typedef enum tr_activity {
    TR_REDUCING,  /* a task that reads the input */
    TR_COMBINING, /* a task that merges the partial results of a Group plan */
    TR_STARTING,  /* before a worker's first task: being dealt tasks, waking, or waiting for a core */
    TR_WAITING    /* after its last task, until the phase ends; all of the phase if it came too late for any */
} tr_activity;

/* "reduce", "combine", "start" or "wait"; otherwise NULL. */
TR_API const char *tr_activity_name(tr_activity activity);

typedef struct tr_event {
    tr_activity activity;
    int worker;               /* the caller is 0 */
    int owner;                /* the worker that the task was dealt to: another one means a steal */
    int core;                 /* that the task ended on; -1 if this is not a task */
    int threads;              /* that shared this phase */
    int64_t phase;            /* from 0. A Base reduction has one, and a Group reduction two or more */
    int64_t task;             /* within the phase; -1 if this is not a task */
    int64_t start_ns, end_ns; /* since the trace started */
} tr_event;

typedef struct tr_trace tr_trace;

/* Records every reduction that this thread runs until tr_trace_stop; executing a plan then allocates. A thread has
 * one trace at a time. */
TR_API tr_status tr_trace_start(tr_trace **trace);

/* On the thread that started it. Fails if memory ran out while recording. */
TR_API tr_status tr_trace_stop(tr_trace *trace);

/* Phase by phase: the tasks in their order, then the starts and waits. They last until the trace is freed or records
 * more. */
TR_API const tr_event *tr_trace_events(const tr_trace *trace, size_t *count);

/* The trace in Chrome's JSON format, which Perfetto opens. */
TR_API tr_status tr_trace_json(const tr_trace *trace, char **text);

/* The trace drawn in ASCII, a line for each worker, with its busy share and the imbalance. Phases are set end to end,
 * without the time between them. `columns` is the width to fill, from 60 to 1000. */
TR_API tr_status tr_trace_timeline(const tr_trace *trace, int columns, char **text);

/* Accepts NULL, and a trace that this thread is still recording. */
TR_API void tr_trace_free(tr_trace *trace);

#ifdef __cplusplus
}
#endif

#endif
