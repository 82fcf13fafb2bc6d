/* Seeded random requests against the reference. The arguments multiply their number and move the first seed. */
#include <stdlib.h>

#include "draw.h"

static long rounds = 1;
static uint64_t first_seed;

static void run_seeds(uint64_t start, long passes, double fewest_bits, double most_bits, bool every_thread_count)
{
    for (long i = 0; i < rounds * passes * op_count() * dtype_count(); i++) {
        trial t;
        if (!case_is_drawn() || !draw_trial(&t, first_seed + start + (uint64_t)i, fewest_bits, most_bits))
            continue;
        t.every_thread_count = every_thread_count;
        trial_check(&t);
        trial_free(&t);
    }
}

static void small_tensors(void **state)
{
    (void)state;
    run_seeds(0, 30, 0, 12, false);
}

static void tensors_of_several_tiles(void **state)
{
    (void)state;
    run_seeds(10000000, 4, 12, 17, false);
}

static void tensors_for_many_threads(void **state)
{
    (void)state;
    run_seeds(20000000, 1, 17, 20, true);
}

int main(int argc, char **argv)
{
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    first_seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    const struct CMUnitTest tests[] = {cmocka_unit_test(small_tensors), cmocka_unit_test(tensors_of_several_tiles),
                                       cmocka_unit_test(tensors_for_many_threads)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
