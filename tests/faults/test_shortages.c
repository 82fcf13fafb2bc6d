/* Every allocation and thread creation behind each entry point fails in turn. */
#include <stdio.h>
#include <string.h>

#include <tilereduce/ascend.h>

#include "failing.h"
#include "job.h"

/* Returns its outcome as text, or a status. */
typedef tr_status action_fn(char **text);

typedef struct attempt {
    action_fn *action;
    long first, count;
    tr_status status;
    bool reached, explained, recovered;
    char *text;
} attempt;

static void *make_attempt(void *argument)
{
    attempt *a = argument;
    start_failing(a->first, a->count);
    a->status = a->action(&a->text);
    a->reached = stop_failing();
    a->explained = strstr(tr_last_error(), "no memory");
    char *again = NULL;
    a->recovered = a->action(&again) == TR_OK;
    free(again);
    return NULL;
}

/* On a new thread, which has no plans and no message yet, and must free whatever it comes to keep. */
static attempt attempted(action_fn *action, long first, long count)
{
    attempt a = {.action = action, .first = first, .count = count};
    pthread_t thread;
    assert_true(pthread_create(&thread, NULL, make_attempt, &a) == 0 && pthread_join(thread, NULL) == 0);
    assert_true(a.recovered);
    return a;
}

/* Returns how many calls could fail. */
static long fail_each_call(action_fn *action)
{
    const attempt sound = attempted(action, 0, 0);
    assert_int_equal(sound.status, TR_OK);
    for (long turn = 0;; turn++) {
        const long blocks = live_blocks();
        const attempt a = attempted(action, turn / 2, turn % 2 ? FOR_GOOD : 1);
        if (a.status == TR_OK)
            assert_true(!sound.text || strcmp(a.text, sound.text) == 0);
        else
            assert_true(a.reached && a.status == TR_OUT_OF_MEMORY && a.explained && !a.text);
        free(a.text);
        assert_int_equal(live_blocks(), blocks);
        if (!a.reached) {
            free(sound.text);
            return turn / 2;
        }
    }
}

/* More plans than a thread keeps, with workspaces that grow. */
static tr_status reduce_in_one_call(char **text)
{
    (void)text;
    for (int64_t count = JOB_ELEMENTS >> 10; count <= JOB_ELEMENTS; count *= 2) {
        tr_request request = job(2, TR_STEAL);
        request.shape = &count;
        int64_t total = -1;
        const tr_status status = tr_reduce(&request, &job_input, NULL, &total);
        if (total != (status == TR_OK ? job_input * count : -1))
            return TR_INVALID_ARGUMENT;
        if (status != TR_OK)
            return status;
    }
    return TR_OK;
}

static tr_status weigh_in_one_call(char **text)
{
    (void)text;
    static const int8_t weight = 2;
    for (int64_t count = JOB_ELEMENTS >> 10; count <= JOB_ELEMENTS; count *= 2) {
        tr_request request = job(2, TR_STEAL);
        request.shape = &count;
        request.weight_dtype = TR_INT8;
        request.weight_strides = (const int64_t[]){0};
        double total = -1;
        const tr_status status = tr_reduce_weighted(&request, &job_input, &weight, NULL, &total, NULL);
        if (total != (status == TR_OK ? (double)(job_input * count * weight) : -1))
            return TR_INVALID_ARGUMENT;
        if (status != TR_OK)
            return status;
    }
    return TR_OK;
}

static tr_status make_plan(char **text)
{
    (void)text;
    const tr_request request = job(2, TR_STEAL);
    tr_plan *plan = NULL;
    const tr_status status = tr_plan_create(&request, &plan);
    tr_plan_free(plan);
    return status;
}

static tr_status explain(char **text)
{
    const tr_request request = job(2, TR_STEAL);
    return tr_explain(&request, NULL, text);
}

static tr_status name_request(char **text)
{
    const tr_request request = job(2, TR_STEAL);
    return tr_request_text(&request, text);
}

static void reductions_and_plans(void **state)
{
    (void)state;
    assert_true(fail_each_call(reduce_in_one_call) > 8);
    assert_true(fail_each_call(weigh_in_one_call) > 8);
    assert_true(fail_each_call(make_plan) > 0);
    assert_true(fail_each_call(explain) > 1);
    assert_true(fail_each_call(name_request) > 0);
}

/* Long enough for the events, and then their text, to outgrow their room several times. */
static tr_status record(tr_trace **trace)
{
    tr_status status = tr_trace_start(trace);
    const tr_request request = job(2, TR_BLOCK);
    for (int i = 0; i < 20 && status == TR_OK; i++)
        status = tr_reduce(&request, &job_input, NULL, &(int64_t){0});
    return status == TR_OK ? tr_trace_stop(*trace) : status;
}

static tr_status record_and_drop(char **text)
{
    (void)text;
    tr_trace *trace = NULL;
    const tr_status status = record(&trace);
    tr_trace_free(trace);
    return status;
}

static tr_trace *recorded;

static tr_status write_json(char **text)
{
    return tr_trace_json(recorded, text);
}

static tr_status draw_timeline(char **text)
{
    return tr_trace_timeline(recorded, 1000, text);
}

static void traces(void **state)
{
    (void)state;
    assert_true(fail_each_call(record_and_drop) > 4);
    assert_int_equal(record(&recorded), TR_OK);
    assert_true(fail_each_call(write_json) > 3);
    assert_true(fail_each_call(draw_timeline) > 2);
    tr_trace_free(recorded);
}

static tr_status use_the_rest(char **text)
{
    (void)text;
    const tr_request request = job(2, TR_STEAL);
    const tr_ascend_platform chip = tr_ascend_default_platform(TR_ASCEND_A2);
    const tr_ascend_request asked = {.op = TR_SUM, .dtype = TR_FLOAT32, .rank = 1, .shape = request.shape};
    tr_ascend_plan plan;
    tr_ascend_assessment assessment;
    char line[TR_ASCEND_TEXT_BYTES];
    tr_result_info info;
    tr_schedule schedule = TR_STEAL;
    return tr_describe_result(&request, &info) || tr_find_schedule("default", &schedule) || tr_set_schedule(schedule) ||
           tr_set_isa(tr_get_isa()) || tr_set_num_threads(tr_get_num_threads()) ||
           tr_ascend_make_plan(&chip, &asked, &plan) || tr_ascend_verify(&chip, &asked, &plan) ||
           tr_ascend_assess(&chip, &asked, &plan, &assessment) || !tr_ascend_format(&plan, line, sizeof line);
}

static void nothing_else_allocates(void **state)
{
    (void)state;
    assert_int_equal(fail_each_call(use_the_rest), 0);
}

static void plan_while_failing(int threads, long first)
{
    const tr_request request = job(threads, TR_STEAL);
    tr_plan *plan = NULL;
    start_failing(first, FOR_GOOD);
    (void)tr_plan_create(&request, &plan);
    stop_failing();
    tr_plan_free(plan);
}

/* Planning allocates, then arranges for forks, then starts threads. */
static bool works_alone_without_a_fork_handler(void)
{
    tr_get_num_threads();
    plan_while_failing(4, 1);
    return threads_of_job(4, TR_BLOCK) == 1;
}

/* A forked child would otherwise wait for workers that it does not have. */
static void no_worker_starts_unless_a_fork_can_be_survived(void **state)
{
    (void)state;
    assert_int_equal(in_child(works_alone_without_a_fork_handler), 0);
}

static void jobs_run_on_the_threads_that_could_be_started(void **state)
{
    (void)state;
    enum { THREADS = 5 };
    for (int workers = 0; workers < THREADS; workers++) {
        allow_threads(workers > 0);
        for (tr_schedule schedule = TR_BLOCK; schedule <= TR_STEAL; schedule++)
            assert_int_equal(threads_of_job(THREADS, schedule), workers + 1);
    }
    allow_threads(FOR_GOOD);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_worker_starts_unless_a_fork_can_be_survived),
        cmocka_unit_test(jobs_run_on_the_threads_that_could_be_started),
        cmocka_unit_test(reductions_and_plans),
        cmocka_unit_test(traces),
        cmocka_unit_test(nothing_else_allocates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
