#include "runtime/trace.h"

#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/status.h"
#include "system/threads.h"

struct tr_trace {
    tr_event *events;
    size_t count, capacity;
    int64_t start_ns, phase_start_ns, phases;
    bool incomplete;
    bool in_phase; /* when only a progress function can call us, and workers are writing to the events */
};

static _Thread_local tr_trace *recording;

const char *tr_activity_name(tr_activity activity)
{
    static const char *const names[] = {
        [TR_REDUCING] = "reduce", [TR_COMBINING] = "combine", [TR_STARTING] = "start", [TR_WAITING] = "wait"};
    return (size_t)activity < sizeof names / sizeof *names ? names[activity] : NULL;
}

tr_status tr_trace_start(tr_trace **trace)
{
    if (!trace)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the place for the trace is NULL");
    *trace = NULL;
    if (recording)
        return TR_FAIL(TR_INVALID_ARGUMENT, "this thread is already recording a trace");
    *trace = recording = calloc(1, sizeof *recording);
    if (!recording)
        return TR_FAIL(TR_OUT_OF_MEMORY, "no memory for a trace");
    recording->start_ns = tr_now_ns();
    return TR_OK;
}

tr_status tr_trace_stop(tr_trace *trace)
{
    if (!trace || trace != recording)
        return TR_FAIL(TR_INVALID_ARGUMENT, "this thread is not recording that trace");
    if (trace->in_phase)
        return TR_FAIL(TR_INVALID_ARGUMENT, "a trace cannot be stopped during a reduction that it records");
    recording = NULL;
    return trace->incomplete ? TR_FAIL(TR_OUT_OF_MEMORY, "no memory for more than %zu events", trace->count) : TR_OK;
}

const tr_event *tr_trace_events(const tr_trace *trace, size_t *count)
{
    *count = trace ? trace->count : 0;
    return trace ? trace->events : NULL;
}

void tr_trace_free(tr_trace *trace)
{
    if (trace == recording)
        recording = NULL;
    if (trace)
        free(trace->events);
    free(trace);
}

bool tr_trace_is_recording(void)
{
    return recording != NULL;
}

tr_event *tr_trace_open_phase(int64_t tasks)
{
    tr_trace *trace = recording;
    if (!trace || trace->incomplete || trace->in_phase)
        return NULL;
    const size_t needed = trace->count + (size_t)(tasks + 2 * tr_min(tasks, TR_MAX_THREADS));
    if (needed > trace->capacity) {
        tr_event *larger = realloc(trace->events, 2 * needed * sizeof *larger);
        trace->incomplete = !larger;
        if (!larger)
            return NULL;
        trace->events = larger;
        trace->capacity = 2 * needed;
    }
    /* Page faults are taken now, so that they do not show as a worker's. */
    memset(trace->events + trace->count, 0, (size_t)tasks * sizeof(tr_event));
    trace->in_phase = true;
    trace->phase_start_ns = tr_now_ns();
    return trace->events + trace->count;
}

/* Fills two events a worker, then drops those that took no time. Returns how many are left. */
static size_t add_idle_time(const tr_event *tasks, int64_t count, int64_t start_ns, int64_t end_ns, tr_event *idle)
{
    const int threads = tasks->threads;
    tr_event *starts = idle;
    tr_event *waits = idle + threads;
    for (int worker = 0; worker < threads; worker++) {
        waits[worker] = (tr_event){TR_WAITING, worker, worker, -1, threads, tasks->phase, -1, start_ns, end_ns};
        starts[worker] = waits[worker];
        starts[worker].activity = TR_STARTING;
        starts[worker].end_ns = INT64_MAX;
    }
    for (const tr_event *task = tasks; task < tasks + count; task++) {
        starts[task->worker].end_ns = tr_min(starts[task->worker].end_ns, task->start_ns);
        waits[task->worker].start_ns = tr_max(waits[task->worker].start_ns, task->end_ns);
    }
    size_t kept = 0;
    for (int i = 0; i < 2 * threads; i++)
        if (idle[i].start_ns < idle[i].end_ns && idle[i].end_ns < INT64_MAX)
            idle[kept++] = idle[i];
    return kept;
}

void tr_trace_close_phase(int64_t tasks, tr_activity activity)
{
    tr_trace *trace = recording;
    const int64_t end_ns = tr_now_ns() - trace->start_ns;
    tr_event *events = trace->events + trace->count;
    for (int64_t i = 0; i < tasks; i++) {
        events[i].activity = activity;
        events[i].phase = trace->phases;
        events[i].start_ns -= trace->start_ns;
        events[i].end_ns -= trace->start_ns;
    }
    trace->in_phase = false;
    trace->phases++;
    trace->count += (size_t)tasks;
    if (events->threads > 1)
        trace->count += add_idle_time(events, tasks, trace->phase_start_ns - trace->start_ns, end_ns, events + tasks);
}
