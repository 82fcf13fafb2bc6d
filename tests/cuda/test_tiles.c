/* Trials at the sizes where the GPU's tiling changes, which are not the CPU's. */
#include <stdlib.h>

#include "../engine/trial.h"

typedef struct kind {
    tr_op op;
    tr_dtype dtype;
    filling fill;
} kind;

/* Every algebra, and every size of element. Sums of extreme values need the rescue. */
static const kind kinds[] = {
    {TR_SUM, TR_FLOAT32, FILL_ORDINARY},  {TR_MEAN, TR_BFLOAT16, FILL_ORDINARY}, {TR_MEAN, TR_FLOAT64, FILL_EXTREME},
    {TR_PROD, TR_FLOAT16, FILL_ORDINARY}, {TR_PROD, TR_FLOAT64, FILL_ORDINARY},  {TR_SUM, TR_INT8, FILL_ORDINARY},
    {TR_MEAN, TR_INT64, FILL_ORDINARY},   {TR_PROD, TR_UINT32, FILL_ORDINARY},   {TR_MAX, TR_INT16, FILL_ORDINARY},
    {TR_MIN, TR_FLOAT64, FILL_SPARSE},    {TR_SUM, TR_FLOAT32, FILL_EXTREME},    {TR_SUM, TR_FLOAT16, FILL_SPARSE},
    {TR_MAX, TR_BFLOAT16, FILL_TIES},     {TR_MIN, TR_UINT64, FILL_ORDINARY}};

/* How a trial's tensor is sliced from a larger one. Margins are in bytes, and rounded up to whole elements. */
typedef struct slicing {
    int64_t step;       /* along the last axis */
    int64_t margins[2]; /* after the last axis, and after the one before it */
} slicing;

static void slice(trial *t, slicing how)
{
    const int64_t size = (int64_t)tr_dtype_size(t->request.dtype);
    int64_t stride = size * llabs(how.step);
    for (int i = 0, axis = t->request.rank - 1; axis >= 0; i++, axis--) {
        t->input.strides[axis] = i == 0 ? size * how.step : stride;
        stride = stride * t->shape[axis] + (i < 2 ? (how.margins[i] + size - 1) / size * size : 0);
    }
}

/* The first size is cut down for wide elements, so that each kind fills about as many tiles. */
static void check(slicing how, uint64_t axes, int rank, const int64_t *shape)
{
    static uint64_t seed;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        trial t;
        trial_init(&t, ++seed, kinds[i].op, kinds[i].dtype, rank, shape, axes);
        t.shape[0] = 1 + (shape[0] - 1) / (int64_t)tr_dtype_size(kinds[i].dtype);
        slice(&t, how);
        trial_fill(&t, kinds[i].fill);
        trial_check(&t);
        trial_free(&t);
    }
}

#define CHECK_SLICED(how, axes, ...)                                                                                   \
    check(how, axes, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), (int64_t[]){__VA_ARGS__})
#define CHECK(...) CHECK_SLICED((slicing){.step = 1}, __VA_ARGS__)

static void rows_of_about_a_tile(void **state)
{
    (void)state;
    static const int64_t lengths[] = {255,  256,  257,   4095,  4096,  4097,  6145,
                                      8192, 8193, 16385, 24577, 32768, 32769, 50257};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        CHECK(2, 9, lengths[i]);
}

static void many_short_rows(void **state)
{
    (void)state;
    static const int64_t lengths[] = {2, 3, 8, 12, 16, 17, 32, 40, 49, 64, 65, 128};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        CHECK(2, 200003 / lengths[i], lengths[i]);
}

static void cache_trees_and_groups(void **state)
{
    (void)state;
    CHECK(1, 23 * 32768 + 5);
    CHECK(1, 64 * 32768);
    CHECK(1, 300001, 3);
    CHECK(2, 20, 20011, 5);
}

static void strips_at_every_alignment(void **state)
{
    (void)state;
    static const int64_t widths[] = {25, 48, 49, 64, 95, 97, 385, 512};
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++)
        CHECK(1, 500000 / widths[i], widths[i]);
    CHECK(2, 10, 365, 131);
    CHECK(1, 17, 20001);
}

/* On 1, 3, 16 and 132 multiprocessors, a block takes all 16 lanes, some of them, one, or a part of one. */
static void wide_columns_lane_by_lane(void **state)
{
    (void)state;
    CHECK(1, 8200, 300);
    CHECK(1, 40000, 40);
    CHECK(2, 16, 1100, 130);
    CHECK(2, 8, 2049, 257);
}

/* Margins of 1 byte leave rows misaligned, those of 16 and 48 keep them aligned, and one of 37 is too wide to copy. */
static void sliced_views(void **state)
{
    (void)state;
    static const slicing slicings[] = {{1, {1, 0}}, {1, {16, 0}}, {1, {37, 0}}, {1, {48, 16}},
                                       {1, {2, 5}}, {2, {0, 0}},  {-1, {0, 0}}};
    for (size_t i = 0; i < sizeof slicings / sizeof *slicings; i++) {
        for (uint64_t axes = 1; axes <= 3; axes++)
            CHECK_SLICED(slicings[i], axes, 1500, 112);
        CHECK_SLICED(slicings[i], 3, 700, 301);
        CHECK_SLICED(slicings[i], 3, 16, 40000);
        CHECK_SLICED(slicings[i], 1, 2400, 3, 32);
        CHECK_SLICED(slicings[i], 1, 40, 21, 272);
        CHECK_SLICED(slicings[i], 4, 24, 50, 96);
        CHECK_SLICED(slicings[i], 7, 24, 150, 48);
    }
}

/* Tensors of a few tiles to a few dozen, with round and odd sizes. */
static void random_views(void **state)
{
    (void)state;
    static const int64_t steps[] = {1, 1, 1, 1, 1, 1, 2, -1};
    static const int64_t margins[] = {0, 0, 1, 7, 16, 32, 100};
    for (uint64_t seed = 1; seed <= 400; seed++) {
        uint64_t random = seed;
        const kind k = kinds[random_below(&random, sizeof kinds / sizeof *kinds)];
        const int rank = 1 + (int)random_below(&random, 5);
        int64_t shape[TR_MAX_RANK];
        for (int axis = rank - 1, bits = 14 + (int)random_below(&random, 4); axis >= 0; axis--) {
            const int used = axis == 0 ? bits : (int)random_below(&random, 1 + bits);
            shape[axis] = ((int64_t)1 << used) + (random_below(&random, 2) ? random_below(&random, 1 << used) : 0);
            bits -= used;
        }
        trial t;
        trial_init(&t, seed, k.op, k.dtype, rank, shape, random_next(&random));
        slicing how = {.step = steps[random_below(&random, sizeof steps / sizeof *steps)]};
        for (int i = 0; i < 2; i++)
            how.margins[i] = margins[random_below(&random, sizeof margins / sizeof *margins)];
        slice(&t, how);
        t.scattered_output = random_below(&random, 8) == 0;
        trial_fill(&t, k.fill);
        trial_check(&t);
        trial_free(&t);
    }
}

static void cells(void **state)
{
    (void)state;
    CHECK(0xa, 100, 2, 1000, 2);
    CHECK(0xa, 9, 3, 5001, 3);
    CHECK(0xa, 24, 2, 31, 2, 64);
    CHECK(0xa, 8, 2, 2, 2, 9000);
    CHECK(0xa, 40, 3, 300, 3);
    CHECK(0xa, 40, 4, 9, 4, 5);
    CHECK(0x5, 9001, 21, 3);
    CHECK(0x5, 5000, 9, 16);
    CHECK(0x5, 9000, 1, 7);
    CHECK(0x5, 600, 9, 17);
    CHECK(0x2a, 50, 2, 21, 2, 30, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_of_about_a_tile),
                                       cmocka_unit_test(many_short_rows),
                                       cmocka_unit_test(cache_trees_and_groups),
                                       cmocka_unit_test(strips_at_every_alignment),
                                       cmocka_unit_test(wide_columns_lane_by_lane),
                                       cmocka_unit_test(sliced_views),
                                       cmocka_unit_test(random_views),
                                       cmocka_unit_test(cells)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
