/* A reduction with a known answer, large enough for any thread count that these tests ask for. */
#ifndef TESTS_FAULTS_JOB_H
#define TESTS_FAULTS_JOB_H

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tilereduce/insight.h>

#include <cmocka.h>

enum { JOB_ELEMENTS = 1 << 18, JOB_TOTAL = 3 * JOB_ELEMENTS, PATIENCE_SECONDS = 120 };
static const int64_t job_input = 3;

static inline tr_request job(int threads, tr_schedule schedule)
{
    static const int64_t shape = JOB_ELEMENTS;
    static const int64_t stride = 0;
    return (tr_request){.op = TR_SUM,
                        .dtype = TR_INT64,
                        .rank = 1,
                        .shape = &shape,
                        .strides = &stride,
                        .threads = threads,
                        .schedule = schedule};
}

static inline bool job_is_right(int threads, tr_schedule schedule)
{
    const tr_request request = job(threads, schedule);
    int64_t total = 0;
    return tr_reduce(&request, &job_input, NULL, &total) == TR_OK && total == JOB_TOTAL;
}

/* How many threads shared the job, or 0 if it went wrong. */
static inline int threads_of_job(int threads, tr_schedule schedule)
{
    tr_trace *trace = NULL;
    bool right = tr_trace_start(&trace) == TR_OK && job_is_right(threads, schedule);
    right = right && tr_trace_stop(trace) == TR_OK;
    size_t count = 0;
    const int used = right ? tr_trace_events(trace, &count)->threads : 0;
    tr_trace_free(trace);
    return used;
}

/* The child's status. Only for a process that has started no thread, which every runtime can fork. */
static inline int in_child(bool (*succeeds)(void))
{
    const pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        exit(!succeeds());
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

#endif
