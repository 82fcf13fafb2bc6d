/* dlclose, of the library that argv[1] names, while its workers run and a thread holds plans. */
#include <dlfcn.h>
#include <string.h>

#include "job.h"

static const char *path;

static void *load_reduce_and_unload(void *total)
{
    void *const library = dlopen(path, RTLD_NOW);
    void *const symbol = library ? dlsym(library, "tr_reduce") : NULL;
    if (!symbol)
        return NULL;
    __typeof__(tr_reduce) *reduce = NULL;
    memcpy(&reduce, &symbol, sizeof reduce);
    const tr_request request = job(3, TR_BLOCK);
    reduce(&request, &job_input, NULL, total);
    dlclose(library);
    return NULL; /* which frees this thread's plans, with the library's code */
}

static void the_library_outlives_dlclose(void **state)
{
    (void)state;
    for (int round = 0; round < 3; round++) {
        pthread_t thread;
        int64_t total = 0;
        assert_true(pthread_create(&thread, NULL, load_reduce_and_unload, &total) == 0);
        assert_true(pthread_join(thread, NULL) == 0);
        assert_int_equal(total, JOB_TOTAL);
    }
}

int main(int argc, char **argv)
{
    path = argv[argc - 1];
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_library_outlives_dlclose)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
