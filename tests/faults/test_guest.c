/* The library in a program that exits, cancels threads, gives them little stack, or calls back in. */
#include <stdatomic.h>
#include <string.h>

#include "job.h"

#ifdef SANITIZED
enum { STACK_BYTES = 1 << 20 }; /* sanitizers pad every frame */
#else
enum { STACK_BYTES = 64 << 10 };
#endif

static atomic_int jobs_done;

static void *keep_reducing(void *argument)
{
    for (; job_is_right(3, TR_BLOCK); jobs_done++)
        continue;
    _exit(1);
    return argument;
}

static bool start_busy_threads(void)
{
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, keep_reducing, NULL) != 0 || pthread_detach(thread) != 0)
            return false;
    }
    while (jobs_done < 10)
        usleep(100);
    return true;
}

static void a_program_exits_while_its_threads_reduce(void **state)
{
    (void)state;
    assert_int_equal(in_child(start_busy_threads), 0);
}

/* Every operator through twenty reduced runs, each of which is a level of recursion. */
static void *reduce_deeply(void *failures)
{
    enum { RANK = 40 };
    int64_t shape[RANK];
    const int64_t strides[RANK] = {0};
    int axes[RANK / 2];
    for (int axis = 0; axis < RANK; axis++) {
        shape[axis] = 1 + axis % 2;
        axes[axis / 2] = axis;
    }
    tr_request r = {.dtype = TR_FLOAT32, .rank = RANK, .shape = shape, .strides = strides, .axes = axes};
    r.axis_count = RANK / 2;
    r.threads = 2;
    for (r.op = TR_SUM; tr_op_name(r.op); r.op++) {
        int64_t results[2];
        char *text = NULL;
        *(int *)failures += tr_reduce(&r, &(float){1}, NULL, results) || tr_explain(&r, NULL, &text);
        free(text);
    }
    return NULL;
}

/* The workers start under the same default, so this comes before any other test that needs them. */
static void a_small_stack_is_enough(void **state)
{
    (void)state;
    const size_t least = (size_t)sysconf(_SC_THREAD_STACK_MIN);
    pthread_attr_t small;
    assert_int_equal(pthread_attr_init(&small), 0);
    assert_int_equal(pthread_attr_setstacksize(&small, least), 0);
#ifndef SANITIZED
    assert_int_equal(pthread_setattr_default_np(&small), 0);
#endif
    assert_int_equal(pthread_attr_setstacksize(&small, least > STACK_BYTES ? least : STACK_BYTES), 0);
    pthread_t thread;
    int failures = 0;
    assert_true(pthread_create(&thread, &small, reduce_deeply, &failures) == 0 && pthread_join(thread, NULL) == 0);
    assert_int_equal(failures, 0);
    pthread_attr_destroy(&small);
}

static bool run_with_progress(tr_progress_fn *progress, void *context)
{
    static char workspace[1 << 20];
    const tr_request request = job(2, TR_BLOCK);
    tr_plan *plan = NULL;
    int64_t total = 0;
    const bool ran = tr_plan_create(&request, &plan) == TR_OK &&
                     tr_plan_execute_with_progress(plan, &job_input, NULL, &total, workspace, sizeof workspace,
                                                   progress, context) == TR_OK;
    tr_plan_free(plan);
    return ran && total == JOB_TOTAL;
}

/* The caller's own waits are such points too, but it reaches them only when a worker is slow. */
static void reach_cancellation_point(void *context, int64_t done, int64_t total)
{
    (void)context, (void)done, (void)total;
    static _Thread_local bool reached;
    if (!reached)
        pthread_testcancel();
    reached = true;
}

static void *reduce_while_cancelled(void *right)
{
    pthread_cancel(pthread_self());
    *(bool *)right = run_with_progress(reach_cancellation_point, NULL);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &(int){0});
    return NULL;
}

/* Ending it sooner would leave the workers reading its stack, and the pool held. */
static void a_cancelled_caller_first_finishes_a_shared_job(void **state)
{
    (void)state;
    pthread_t thread;
    bool right = false;
    assert_true(pthread_create(&thread, NULL, reduce_while_cancelled, &right) == 0 && pthread_join(thread, NULL) == 0);
    assert_true(right);
    assert_int_equal(threads_of_job(2, TR_BLOCK), 2);
}

static void call_back_in(void *trace, int64_t done, int64_t total)
{
    (void)done, (void)total;
    for (int i = 0; i < 4; i++)
        assert_true(job_is_right(2, TR_BLOCK));
    assert_int_equal(tr_trace_stop(trace), TR_INVALID_ARGUMENT);
}

static void a_progress_function_may_reduce_while_it_is_traced(void **state)
{
    (void)state;
    tr_trace *trace = NULL;
    assert_int_equal(tr_trace_start(&trace), TR_OK);
    assert_true(run_with_progress(call_back_in, trace));
    assert_int_equal(tr_trace_stop(trace), TR_OK);
    size_t count = 0;
    const tr_event *events = tr_trace_events(trace, &count);
    assert_true(count > 0 && events[count - 1].phase < 3);
    tr_trace_free(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_exits_while_its_threads_reduce),
        cmocka_unit_test(a_small_stack_is_enough),
        cmocka_unit_test(a_cancelled_caller_first_finishes_a_shared_job),
        cmocka_unit_test(a_progress_function_may_reduce_while_it_is_traced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
