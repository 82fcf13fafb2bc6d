#include "plan_trace.h"

#include <inttypes.h>

#include "plan_request.h"
#include "support/report.h"

/* A core's pipes run at once, so each has a track. What stops the whole core goes on the vector pipe's. */
enum { PIPES = TR_ASCEND_COPY_OUT - TR_ASCEND_COPY_IN + 1 };

static int track_of(int core, tr_ascend_activity activity)
{
    const bool is_copy = activity == TR_ASCEND_COPY_IN || activity == TR_ASCEND_COPY_OUT;
    return 1 + core * PIPES + (int)(is_copy ? activity : TR_ASCEND_VECTOR) - TR_ASCEND_COPY_IN;
}

static void write_span(const tr_ascend_span *span, void *page)
{
    fprintf(page,
            ",\n{\"name\": \"%s (modelled)\", \"cat\": \"modelled\", \"ph\": \"X\", \"pid\": 1, \"tid\": %d, "
            "\"ts\": %.6f, \"dur\": %.6f, \"args\": {\"core\": %d, \"tiles\": %" PRId64 "}}",
            tr_ascend_activity_name(span->activity), track_of(span->core, span->activity), span->start_us,
            span->end_us - span->start_us, span->core, span->tiles);
}

bool plan_write_trace(FILE *page, const plan_outcome *outcome)
{
    fprintf(page,
            "{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n{\"name\": \"process_name\", \"ph\": \"M\", \"pid\": 1, "
            "\"args\": {\"name\": \"modelled, not measured: %s on chip %s\"}}",
            plan_request_text(outcome->reduction).text, tr_ascend_chip_name(outcome->platform.chip));
    for (int core = 0; core < outcome->plan.block_dim; core++)
        for (tr_ascend_activity pipe = TR_ASCEND_COPY_IN; pipe <= TR_ASCEND_COPY_OUT; pipe++)
            fprintf(page,
                    ",\n{\"name\": \"thread_name\", \"ph\": \"M\", \"pid\": 1, \"tid\": %d, "
                    "\"args\": {\"name\": \"core %d %s\"}}",
                    track_of(core, pipe), core, tr_ascend_activity_name(pipe));
    if (!cli_check(tr_ascend_model_timeline(&outcome->platform, &outcome->request, &outcome->plan, write_span, page)))
        return false;
    fputs("\n]}\n", page);
    return true;
}
