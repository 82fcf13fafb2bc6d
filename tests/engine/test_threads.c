/* The library as a guest: concurrent callers, forks and idle workers. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "trial.h"

enum { ROWS = 700, COLUMNS = 600 };
static int32_t matrix[ROWS][COLUMNS];

static int fill_matrix(void **state)
{
    (void)state;
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            matrix[row][column] = row + column;
    return 0;
}

static bool sums_are_right(int64_t rows, int threads)
{
    const tr_request request = {.op = TR_SUM,
                                .dtype = TR_INT32,
                                .rank = 2,
                                .shape = (int64_t[]){rows, COLUMNS},
                                .axes = (int[]){0},
                                .axis_count = 1,
                                .threads = threads,
                                .schedule = (tr_schedule)(rows % (TR_STEAL + 1))};
    int64_t sums[COLUMNS];
    bool right = tr_reduce(&request, matrix, NULL, sums) == TR_OK;
    for (int column = 0; right && column < COLUMNS; column++)
        right = sums[column] == rows * (rows - 1) / 2 + rows * column;
    return right;
}

static void workers_wake_from_sleep(void **state)
{
    (void)state;
    for (int i = 0; i < 200; i++) {
        usleep((useconds_t)i * 3);
        assert_true(sums_are_right(ROWS - i * 3, 2 + i % 6));
    }
}

static atomic_int wrong_answers;
static atomic_bool stop;

static void *keep_reducing(void *argument)
{
    (void)argument;
    for (int i = 0; i < 50 || !atomic_load(&stop); i++)
        atomic_fetch_add(&wrong_answers, !sums_are_right(ROWS - i % 600, 1 + i % 9));
    return NULL;
}

static void with_callers(int count, void (*meanwhile)(void))
{
    pthread_t callers[8];
    atomic_store(&stop, false);
    for (int i = 0; i < count; i++)
        assert_int_equal(pthread_create(&callers[i], NULL, keep_reducing, NULL), 0);
    if (meanwhile)
        meanwhile();
    atomic_store(&stop, true);
    for (int i = 0; i < count; i++)
        pthread_join(callers[i], NULL);
    assert_int_equal(atomic_load(&wrong_answers), 0);
}

static void many_callers_at_once(void **state)
{
    (void)state;
    with_callers(8, NULL);
}

/* These tests count threads in /proc. */
#ifdef __linux__
#include <dirent.h>
#include <sys/wait.h>

static int running_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    assert_non_null(tasks);
    int count = 0;
    for (const struct dirent *entry = NULL; (entry = readdir(tasks));) // NOLINT(concurrency-mt-unsafe)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static void only_large_inputs_start_threads(void **state)
{
    (void)state;
    const int before = running_threads();
    assert_true(sums_are_right(10, 4));
    assert_int_equal(running_threads(), before);
    assert_true(sums_are_right(ROWS, 4));
    assert_true(running_threads() >= before + 3);
}

static void fork_repeatedly(void)
{
    for (int i = 0; i < 20; i++) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(60);
            _exit(sums_are_right(ROWS, 3) && running_threads() >= 3 ? 0 : 1);
        }
        int status = -1;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
}

static void a_child_forked_during_a_reduction_has_its_own_workers(void **state)
{
    (void)state;
    /* The sanitizers' own runtimes, and qemu's, do not survive starting threads after such a fork. */
#ifdef FOREIGN_RUNTIME
    skip();
#endif
    with_callers(1, fork_repeatedly);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
#ifdef __linux__
        cmocka_unit_test(only_large_inputs_start_threads),
        cmocka_unit_test(a_child_forked_during_a_reduction_has_its_own_workers),
#endif
        cmocka_unit_test(workers_wake_from_sleep),
        cmocka_unit_test(many_callers_at_once),
    };
    return cmocka_run_group_tests(tests, fill_matrix, NULL);
}
