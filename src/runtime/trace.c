#include "runtime/trace.h"

#include <stdlib.h>

#include "core/status.h"
#include "runtime/clock.h"

struct tr_trace {
    tr_event *events;
    size_t count, capacity;
    int64_t start_ns;
    bool incomplete;
};

static _Thread_local tr_trace *recording;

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

tr_event *tr_trace_open_phase(int64_t tasks)
{
    tr_trace *trace = recording;
    if (!trace || trace->incomplete)
        return NULL;
    const size_t needed = trace->count + (size_t)tasks + 1;
    if (needed > trace->capacity) {
        tr_event *larger = realloc(trace->events, 2 * needed * sizeof *larger);
        trace->incomplete = !larger;
        if (!larger)
            return NULL;
        trace->events = larger;
        trace->capacity = 2 * needed;
    }
    trace->events[needed - 1] = (tr_event){.activity = TR_REDUCING};
    return trace->events + trace->count;
}

void tr_trace_close_phase(int64_t tasks, tr_activity activity)
{
    tr_event *events = recording->events + recording->count;
    const int64_t count = tasks + (events[tasks].activity == TR_WAITING);
    for (int64_t i = 0; i < count; i++) {
        events[i].activity = i < tasks ? activity : TR_WAITING;
        events[i].start_ns -= recording->start_ns;
        events[i].end_ns -= recording->start_ns;
    }
    recording->count += (size_t)count;
}
