/* A trace drawn for a terminal. */
#include <inttypes.h>
#include <stdlib.h>

#include <tilereduce/insight.h>

#include "core/arithmetic.h"
#include "core/status.h"
#include "insight/page.h"

enum { FEWEST_COLUMNS = 60, MOST_COLUMNS = 1000, LABEL_COLUMNS = 31 };

typedef enum mark { OWN, STOLEN, COMBINING, STARTING, WAITING, MARKS } mark;
static const char symbols[MARKS] = {'#', 's', 'c', '-', '.'};

typedef struct row {
    int64_t busy_ns, busy_in_phase_ns, tasks, stolen;
} row;

/* The time that each mark has in one column of one row. */
typedef struct cell {
    float ns[MARKS];
} cell;

typedef struct chart {
    const tr_event *events;
    size_t count;
    int workers, columns;
    int64_t phases, total_ns;
    double busiest_ns, mean_ns; /* both summed over the phases */
    row *rows;
    cell *cells;
} chart;

typedef struct phase {
    size_t first, end;
    int64_t start_ns, end_ns;
} phase;

static phase phase_at(const chart *c, size_t first)
{
    phase p = {first, first, INT64_MAX, 0};
    for (; p.end < c->count && c->events[p.end].phase == c->events[first].phase; p.end++) {
        p.start_ns = tr_min(p.start_ns, c->events[p.end].start_ns);
        p.end_ns = tr_max(p.end_ns, c->events[p.end].end_ns);
    }
    return p;
}

static mark mark_of(const tr_event *event)
{
    if (event->activity == TR_REDUCING)
        return event->owner == event->worker ? OWN : STOLEN;
    return event->activity == TR_COMBINING ? COMBINING : event->activity == TR_STARTING ? STARTING : WAITING;
}

static void paint(chart *c, const tr_event *event, int64_t shift_ns)
{
    const double column_ns = (double)c->total_ns / c->columns;
    const double start = (double)(event->start_ns + shift_ns);
    const double end = (double)(event->end_ns + shift_ns);
    cell *cells = c->cells + (size_t)event->worker * (size_t)c->columns;
    for (int column = (int)(start / column_ns); column < c->columns && column * column_ns < end; column++) {
        const double left = column * column_ns;
        const double right = left + column_ns;
        cells[column].ns[mark_of(event)] += (float)((end < right ? end : right) - (start > left ? start : left));
    }
}

static void add_phase(chart *c, phase p, int64_t drawn_ns)
{
    for (const tr_event *event = c->events + p.first; event < c->events + p.end; event++) {
        paint(c, event, drawn_ns - p.start_ns);
        if (event->task < 0)
            continue;
        row *r = &c->rows[event->worker];
        r->busy_in_phase_ns += event->end_ns - event->start_ns;
        r->tasks++;
        r->stolen += event->owner != event->worker;
    }
    const int threads = c->events[p.first].threads;
    int64_t busiest_ns = 0;
    for (row *r = c->rows; r < c->rows + threads; r++) {
        busiest_ns = tr_max(busiest_ns, r->busy_in_phase_ns);
        c->mean_ns += (double)r->busy_in_phase_ns / threads;
        r->busy_ns += r->busy_in_phase_ns;
        r->busy_in_phase_ns = 0;
    }
    c->busiest_ns += (double)busiest_ns;
}

static char symbol_of(const cell *c)
{
    mark longest = OWN;
    for (mark m = OWN; m < MARKS; m++)
        longest = c->ns[m] > c->ns[longest] ? m : longest;
    if (c->ns[longest] > 0)
        return symbols[longest];
    return ' ';
}

static void write_chart(tr_page *page, const void *context)
{
    const chart *c = context;
    if (c->count == 0) {
        tr_print(page, "No task was recorded.\n");
        return;
    }
    tr_print(page, "worker 0%*s  busy   tasks  stolen\n", c->columns + 1, tr_time_phrase(c->total_ns).text);
    double busy_ns = 0;
    for (int worker = 0; worker < c->workers; worker++) {
        const row *r = &c->rows[worker];
        tr_print(page, "%6d |", worker);
        for (int column = 0; column < c->columns; column++)
            tr_print(page, "%c", symbol_of(&c->cells[worker * c->columns + column]));
        tr_print(page, "| %4.0f%% %7" PRId64 " %7" PRId64 "\n", 100 * (double)r->busy_ns / (double)c->total_ns,
                 r->tasks, r->stolen);
        busy_ns += (double)r->busy_ns;
    }
    tr_print(page, "       # own task  s stolen  c combine  - start  . wait\n");
    tr_print(page, "%s, busy %.0f%%, imbalance %.2f (busiest over mean)\n", tr_count_phrase(c->phases, "phase").text,
             100 * busy_ns / (double)c->total_ns / c->workers, c->mean_ns > 0 ? c->busiest_ns / c->mean_ns : 1);
}

static void measure(chart *c)
{
    for (size_t first = 0; first < c->count; c->phases++) {
        const phase p = phase_at(c, first);
        c->workers = (int)tr_max(c->workers, c->events[first].threads);
        c->total_ns += p.end_ns - p.start_ns;
        first = p.end;
    }
    c->total_ns = tr_max(c->total_ns, 1);
}

static void draw(chart *c)
{
    int64_t drawn_ns = 0;
    for (size_t first = 0; first < c->count;) {
        const phase p = phase_at(c, first);
        add_phase(c, p, drawn_ns);
        drawn_ns += p.end_ns - p.start_ns;
        first = p.end;
    }
}

tr_status tr_trace_timeline(const tr_trace *trace, int columns, char **text)
{
    if (!trace)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the trace is NULL");
    if (columns < FEWEST_COLUMNS || columns > MOST_COLUMNS)
        return TR_FAIL(TR_INVALID_ARGUMENT, "a timeline takes %d to %d columns, not %d", FEWEST_COLUMNS, MOST_COLUMNS,
                       columns);
    chart c = {.workers = 1, .columns = columns - LABEL_COLUMNS};
    c.events = tr_trace_events(trace, &c.count);
    measure(&c);
    c.rows = calloc((size_t)c.workers, sizeof *c.rows);
    c.cells = calloc((size_t)c.workers * (size_t)c.columns, sizeof *c.cells);
    if (c.rows && c.cells)
        draw(&c);
    const tr_status status = c.rows && c.cells ? tr_write_page(write_chart, &c, text)
                                               : TR_FAIL(TR_OUT_OF_MEMORY, "no memory for a timeline");
    free(c.rows);
    free(c.cells);
    return status;
}
