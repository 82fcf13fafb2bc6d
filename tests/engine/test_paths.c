/* The paths that only some sizes and layouts take: searches, samples, and crossed masks and outputs. */
#include <string.h>

#include "trial.h"

static void check(trial *t, filling kind)
{
    trial_fill(t, kind);
    trial_check(t);
    trial_free(t);
}

/* The lengths lie about the ends of a vector, a step and a stretch, and the last is cut into subblocks. */
static void searches_of_every_type(void **state)
{
    (void)state;
    static const tr_op ops[] = {TR_ARGMAX, TR_ARGMIN, TR_NANARGMAX, TR_NANARGMIN};
    static const int64_t lengths[] = {2, 7, 33, 64, 129, 255, 257, 513, 1025, 2047, 2049, 4100, 131073};
    uint64_t seed = 0;
    for (tr_dtype dtype = TR_BOOL; tr_dtype_name(dtype); dtype++)
        for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
            for (filling kind = FILL_ORDINARY; kind < FILLING_COUNT; kind++) {
                if (!case_is_drawn() || (lengths[i] > 5000 && kind > FILL_SPARSE))
                    continue;
                trial t;
                const tr_op op = ops[(++seed + i) % (is_float(dtype) ? 4 : 2)];
                const int64_t rows = lengths[i] > 5000 ? 1 + kind : seed % 3 ? 3 : 17;
                trial_init(&t, seed, op, dtype, 2, (int64_t[]){rows, lengths[i]}, 2);
                t.request.byte_swapped = seed % 7 == 0;
                check(&t, kind);
            }
}

/* Some masks exclude whole stretches and rows. Some integers are all the lowest of their type, as excluded ones seem.
 */
static void searches_under_masks(void **state)
{
    (void)state;
    static const tr_op ops[] = {TR_ARGMAX, TR_ARGMIN, TR_NANARGMAX, TR_NANARGMIN};
    static const int64_t lengths[] = {2, 7, 33, 257, 513, 2049, 131073};
    uint64_t seed = 0;
    for (tr_dtype dtype = TR_BOOL; tr_dtype_name(dtype); dtype++)
        for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
            for (filling kind = FILL_ORDINARY; kind < FILLING_COUNT; kind++) {
                if (!case_is_drawn() || (lengths[i] > 5000 && kind > FILL_SPARSE))
                    continue;
                trial t;
                const int64_t shape[] = {lengths[i] > 5000 ? 1 + kind : 3, lengths[i]};
                seed++;
                trial_init(&t, seed, ops[(seed + i) % 4], dtype, 2, shape, 2);
                t.mask.strides[0] = random_below(&t.random, 3) ? lengths[i] : 0;
                t.mask.strides[1] = 1;
                t.request.mask_strides = t.mask.strides;
                trial_fill(&t, kind);
                if (random_below(&t.random, 2))
                    memset(t.mask.memory.data, 0, (size_t)random_below(&t.random, (int64_t)t.mask.memory.bytes + 1));
                const size_t size = tr_dtype_size(dtype);
                const element lowest = is_signed(dtype) ? (element)1 << (8 * size - 1) : 0;
                const bool is_flat = !is_float(dtype) && random_below(&t.random, 3) == 0;
                for (size_t at = 0; is_flat && at < t.input.memory.bytes; at += size)
                    element_store(t.input.memory.data + at, size, false,
                                  plain_op(t.request.op) == TR_ARGMAX ? lowest : ~lowest);
                trial_check(&t);
                trial_free(&t);
            }
}

static void variances_from_samples(void **state)
{
    (void)state;
    static const tr_op ops[] = {TR_VAR, TR_NANSTD, TR_MEAN_VAR};
    static const struct {
        int64_t shape[3];
        uint64_t axes;
    } cases[] = {{{1, 2, 4096}, 4}, {{4099, 1, 5}, 1}, {{129, 2, 33}, 5}, {{3, 1400, 2}, 3}};
    uint64_t seed = 0;
    for (tr_dtype dtype = TR_BOOL; tr_dtype_name(dtype); dtype++)
        for (size_t i = 0; is_float(dtype) && i < sizeof cases / sizeof *cases; i++)
            for (filling kind = FILL_ORDINARY; kind < FILLING_COUNT; kind++) {
                if (!case_is_drawn())
                    continue;
                trial t;
                seed++;
                trial_init(&t, seed, ops[seed % 3], dtype, 3, cases[i].shape, cases[i].axes);
                if (seed % 2)
                    scramble_strides(&t.random, 3, t.shape, tr_dtype_size(dtype), true, t.input.strides);
                check(&t, kind);
            }
}

static void fortran_masks_on_c_data(void **state)
{
    (void)state;
    static const tr_op ops[] = {TR_SUM, TR_VAR, TR_ARGMAX};
    static const int64_t shapes[][3] = {{1403, 1, 3}, {8, 2, 257}, {131, 5, 8}, {37, 7, 43}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        for (uint64_t axes = 1; axes < 8; axes++)
            for (uint64_t turn = 0; turn < 3 && case_is_drawn(); turn++) {
                trial t;
                trial_init(&t, 3 * axes + turn, ops[turn], axes % 2 ? TR_FLOAT32 : TR_INT64, 3, shapes[i], axes);
                t.mask.strides[0] = 1;
                t.mask.strides[1] = shapes[i][0];
                t.mask.strides[2] = shapes[i][0] * shapes[i][1];
                t.request.mask_strides = t.mask.strides;
                check(&t, FILL_ORDINARY);
            }
}

/* The strides of the output are random, and some of them are crossed. */
static void outputs_in_other_orders(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 120; seed++) {
        if (!case_is_drawn())
            continue;
        trial t;
        const int64_t shape[] = {2, 9 + (int64_t)seed % 31, 8 + (int64_t)seed % 3, 61};
        trial_init(&t, seed, TR_MAX, (tr_dtype)(1 + seed % (uint64_t)dtype_count()), 4, shape, 1);
        t.scattered_output = true;
        check(&t, FILL_ORDINARY);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searches_of_every_type),  cmocka_unit_test(searches_under_masks),
        cmocka_unit_test(variances_from_samples),  cmocka_unit_test(fortran_masks_on_c_data),
        cmocka_unit_test(outputs_in_other_orders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
