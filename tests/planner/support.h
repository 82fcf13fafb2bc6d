#ifndef TR_TESTS_PLANNER_SUPPORT_H
#define TR_TESTS_PLANNER_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <tilereduce/ascend.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* A request that may be copied: request_of points into it afresh. */
typedef struct trial {
    tr_ascend_platform platform;
    tr_ascend_request request;
    int64_t shape[TR_MAX_RANK];
    int axes[TR_MAX_RANK];
    tr_ascend_plan plan;
    tr_ascend_assessment assessment;
} trial;

/* A sum for a Base or Group kernel with the default buffers. The lists are separated by commas or semicolons, and empty
 * `axes` mean all. */
trial trial_of(tr_ascend_chip chip, tr_dtype dtype, const char *shape, const char *axes);

/* The same for our kernels, which take any template. */
trial for_our_kernels(trial t);

const tr_ascend_request *request_of(trial *t);
bool is_reduced(const trial *t, int axis);

/* Plans, and on success assesses. */
tr_status try_plan(trial *t, tr_ascend_method method);

/* Fails the test unless there is a plan and the oracle finds it safe. */
trial planned(trial t, tr_ascend_method method);

/* Fail the test unless the method, or the verifier, refuses with a message that holds `words`. */
void assert_refused(trial t, tr_ascend_method method, const char *words);
void assert_fault(trial t, const char *words);

/* Fails the test unless the plan's text has each of these space-separated "name=value" words. */
void assert_fields(const trial *t, const char *words);

/* Prints the case, then fails. */
void fail_trial(const trial *t, const char *why);

enum { MAX_COLUMNS = 40 };

typedef struct csv_row {
    char line[1024];
    const char *cells[MAX_COLUMNS];
    int count;
} csv_row;

bool read_row(FILE *file, csv_row *row);

/* From a row that starts with dtype, shape and axes. */
trial trial_of_row(tr_ascend_chip chip, const csv_row *row);

#endif
