/* A trace in Chrome's Trace Event Format: a named thread for each worker, and a complete ("X") event for each span,
 * timed in microseconds. */
#include <inttypes.h>

#include <tilereduce/insight.h>

#include "core/status.h"
#include "insight/page.h"

static void write_event(tr_page *page, const tr_event *event)
{
    const bool stolen = event->owner != event->worker;
    tr_print(page,
             ",\n{\"name\": \"%s%s\", \"ph\": \"X\", \"pid\": 1, \"tid\": %d, \"ts\": %.3f, \"dur\": %.3f, "
             "\"args\": {\"phase\": %" PRId64,
             tr_activity_name(event->activity), stolen ? " (stolen)" : "", event->worker + 1,
             (double)event->start_ns / 1e3, (double)(event->end_ns - event->start_ns) / 1e3, event->phase);
    if (event->task >= 0)
        tr_print(page, ", \"task\": %" PRId64 ", \"core\": %d", event->task, event->core);
    if (stolen)
        tr_print(page, ", \"stolen_from\": %d", event->owner);
    tr_print(page, "}}");
}

static void write_json(tr_page *page, const void *trace)
{
    size_t count = 0;
    const tr_event *events = tr_trace_events(trace, &count);
    tr_print(page, "{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n"
                   "{\"name\": \"process_name\", \"ph\": \"M\", \"pid\": 1, \"args\": {\"name\": \"tilereduce\"}}");
    int named = 0;
    for (const tr_event *event = events; count > 0; event++, count--) {
        for (; named < event->threads; named++)
            tr_print(page,
                     ",\n{\"name\": \"thread_name\", \"ph\": \"M\", \"pid\": 1, \"tid\": %d, "
                     "\"args\": {\"name\": \"worker %d%s\"}}",
                     named + 1, named, named ? "" : " (caller)");
        write_event(page, event);
    }
    tr_print(page, "\n]}\n");
}

tr_status tr_trace_json(const tr_trace *trace, char **text)
{
    return trace ? tr_write_page(write_json, trace, text) : TR_FAIL(TR_INVALID_ARGUMENT, "the trace is NULL");
}
