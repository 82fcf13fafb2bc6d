/* The part of cmocka's interface that the tests of the engine and the planner use, for systems that have no package of
 * it here. The first failure ends the program. */
#ifndef TESTS_SYSTEMS_CMOCKA_H
#define TESTS_SYSTEMS_CMOCKA_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define print_message(...) ((void)printf(__VA_ARGS__))
#define print_error(...) ((void)fprintf(stderr, __VA_ARGS__))
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n%s:%d: failed\n", __FILE__, __LINE__), _Exit(1))

#define assert_true(condition) ((condition) ? (void)0 : fail_msg("%s", #condition))
#define assert_false(condition) assert_true(!(condition))
#define assert_null(pointer) assert_true((pointer) == NULL)
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#define assert_int_not_equal(a, b) assert_true((uintmax_t)(a) != (uintmax_t)(b))
#define assert_in_range(value, least, most) assert_true(is_in_range(value, least, most))
#define assert_float_equal(a, b, tolerance) assert_true(fabs((double)(a) - (double)(b)) <= (tolerance))
#define assert_string_equal(a, b) assert_true(strcmp(a, b) == 0)
#define assert_memory_equal(a, b, bytes) assert_true(memcmp(a, b, bytes) == 0)

static inline int is_in_range(uintmax_t value, uintmax_t least, uintmax_t most)
{
    return value >= least && value <= most;
}

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
};

typedef int fixture_fn(void **state);

static inline int run_tests(const struct CMUnitTest *tests, size_t count, fixture_fn *set_up, fixture_fn *tear_down)
{
    void *state = NULL;
    assert_true(!set_up || set_up(&state) == 0);
    for (size_t i = 0; i < count; i++) {
        print_error("%s\n", tests[i].name);
        tests[i].run(&state);
    }
    return tear_down ? tear_down(&state) : 0;
}

// clang-format off
#define cmocka_unit_test(function) {#function, function}
// clang-format on
#define cmocka_run_group_tests(tests, set_up, tear_down)                                                               \
    run_tests(tests, sizeof(tests) / sizeof *(tests), set_up, tear_down)

#endif
