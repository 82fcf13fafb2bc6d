/* Recording a trace, and its two forms as text. */
#include <pthread.h>

#include "runtime/trace.h"
#include "support.h"

enum { ROWS = 55001, COLUMNS = 61 };
static float matrix[ROWS][COLUMNS];
static float results[ROWS];

static tr_explanation sum(int axis, int threads, tr_schedule schedule)
{
    const tr_request request = {.op = TR_SUM,
                                .dtype = TR_FLOAT32,
                                .rank = 2,
                                .shape = (int64_t[]){ROWS, COLUMNS},
                                .axes = &axis,
                                .axis_count = 1,
                                .threads = threads,
                                .schedule = schedule};
    tr_explanation figures;
    assert_ok(tr_explain(&request, &figures, NULL));
    assert_ok(tr_reduce(&request, matrix, NULL, results));
    return figures;
}

static void check_spans(const tr_event *events, size_t count)
{
    for (const tr_event *a = events; a < events + count; a++) {
        assert_true(0 <= a->start_ns && a->start_ns <= a->end_ns);
        assert_in_range(a->worker, 0, a->threads - 1);
        for (const tr_event *b = a + 1; b < events + count; b++) {
            if (a->phase != b->phase)
                assert_true(a->phase < b->phase && a->end_ns <= b->start_ns);
            else if (a->worker == b->worker)
                assert_true(a->end_ns <= b->start_ns || b->end_ns <= a->start_ns);
        }
    }
}

static void check_trace(int axis, int threads, tr_schedule schedule)
{
    tr_trace *trace = NULL;
    assert_ok(tr_trace_start(&trace));
    const tr_explanation figures = sum(axis, threads, schedule);
    assert_ok(tr_trace_stop(trace));
    sum(axis, threads, schedule);

    size_t count = 0;
    const tr_event *events = tr_trace_events(trace, &count);
    check_spans(events, count);
    int64_t counts[TR_WAITING + 1] = {0};
    uint64_t workers = 0;
    for (const tr_event *event = events; event < events + count; event++) {
        counts[event->activity]++;
        workers |= (uint64_t)1 << event->worker;
        if (schedule == TR_CYCLIC && event->task >= 0)
            assert_int_equal(event->worker, event->task % event->threads);
    }
    assert_int_equal(counts[TR_REDUCING], figures.tasks);
    assert_int_equal(counts[TR_COMBINING], figures.combine_tasks);
    assert_int_equal(__builtin_popcountll(workers), threads);
    assert_int_equal(counts[TR_WAITING] > 0, threads > 1);
    tr_trace_free(trace);
}

static void a_trace_has_the_tasks_that_the_plan_promised(void **state)
{
    (void)state;
    for (tr_schedule schedule = TR_BLOCK; tr_schedule_name(schedule); schedule++)
        for (int threads = 1; threads <= 64; threads *= 4)
            for (int axis = 0; axis < 2; axis++)
                check_trace(axis, threads, schedule);
}

static void *reduce_and_try_to_stop(void *trace)
{
    const tr_request request = {.op = TR_SUM, .dtype = TR_FLOAT32};
    return tr_reduce(&request, matrix, NULL, results) == TR_OK && tr_trace_stop(trace) != TR_OK ? trace : NULL;
}

static void a_trace_belongs_to_its_thread(void **state)
{
    (void)state;
    tr_trace *trace = NULL;
    tr_trace *second = NULL;
    assert_ok(tr_trace_start(&trace));
    assert_refused(tr_trace_start(&second), "already recording");
    pthread_t other;
    void *outcome = NULL;
    assert_int_equal(pthread_create(&other, NULL, reduce_and_try_to_stop, trace), 0);
    pthread_join(other, &outcome);
    assert_non_null(outcome);

    char *text = NULL;
    assert_ok(tr_trace_timeline(trace, 80, &text));
    assert_string_equal(text, "No task was recorded.\n");
    free(text);
    tr_trace_free(trace);
    assert_ok(tr_trace_start(&second));
    tr_trace_free(second);
}

/* Two phases with a long gap between them, rewritten to known times. */
static tr_trace *known_trace(void)
{
    static const tr_event known[] = {
        {TR_REDUCING, 0, 0, 3, 2, 0, 0, 0, 10000},      {TR_REDUCING, 1, 1, 5, 2, 0, 1, 5000, 25000},
        {TR_REDUCING, 0, 1, 3, 2, 0, 2, 10000, 15000},  {TR_STARTING, 1, 1, -1, 2, 0, -1, 0, 5000},
        {TR_WAITING, 0, 0, -1, 2, 0, -1, 15000, 25000}, {TR_COMBINING, 0, 0, 3, 1, 1, 0, 900500, 905500},
    };
    tr_trace *trace = NULL;
    assert_ok(tr_trace_start(&trace));
    tr_event *events = tr_trace_open_phase(COUNT(known));
    tr_trace_close_phase(COUNT(known), TR_REDUCING);
    memcpy(events, known, sizeof known);
    assert_ok(tr_trace_stop(trace));
    return trace;
}

static void the_timeline_draws_known_times(void **state)
{
    (void)state;
    tr_trace *trace = known_trace();
    char *text = NULL;
    assert_ok(tr_trace_timeline(trace, 61, &text));
    assert_string_equal(text, "worker 0                          30 us  busy   tasks  stolen\n"
                              "     0 |##########sssss..........ccccc|   67%       3       1\n"
                              "     1 |-----####################     |   67%       1       0\n"
                              "       # own task  s stolen  c combine  - start  . wait\n"
                              "2 phases, busy 67%, imbalance 1.11 (busiest over mean)\n");
    free(text);
    tr_trace_free(trace);
}

static void the_json_is_in_microseconds(void **state)
{
    (void)state;
    tr_trace *trace = known_trace();
    char *text = NULL;
    assert_ok(tr_trace_json(trace, &text));
    assert_non_null(strstr(text,
                           "{\"name\": \"reduce (stolen)\", \"ph\": \"X\", \"pid\": 1, \"tid\": 1, \"ts\": 10.000, "
                           "\"dur\": 5.000, \"args\": {\"phase\": 0, \"task\": 2, \"core\": 3, \"stolen_from\": 1}}"));
    assert_non_null(strstr(text, "\"combine\", \"ph\": \"X\", \"pid\": 1, \"tid\": 1, \"ts\": 900.500,"));
    free(text);
    tr_trace_free(trace);
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    tr_trace *trace = known_trace();
    char *text = NULL;
    tr_schedule schedule = TR_DEFAULT_SCHEDULE;
    assert_refused(tr_trace_timeline(trace, 59, &text), "not 59");
    assert_refused(tr_trace_timeline(NULL, 80, &text), "trace is NULL");
    assert_refused(tr_trace_json(NULL, &text), "trace is NULL");
    assert_refused(tr_trace_json(trace, NULL), "text is NULL");
    assert_refused(tr_trace_stop(trace), "not recording");
    assert_refused(tr_explain(NULL, NULL, &text), "NULL");
    assert_refused(tr_find_schedule("static", &schedule), "'static'");
    assert_null(text);
    tr_trace_free(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_has_the_tasks_that_the_plan_promised),
        cmocka_unit_test(a_trace_belongs_to_its_thread),
        cmocka_unit_test(the_timeline_draws_known_times),
        cmocka_unit_test(the_json_is_in_microseconds),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
