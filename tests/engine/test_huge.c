/* Counts and offsets past 32 bits. Untouched pages all map to one page of zeros, so this needs little memory. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

#include <cmocka.h>
#include <tilereduce/tilereduce.h>

static const int64_t count = ((int64_t)1 << 32) + 6;

static uint8_t *zeros(size_t size)
{
    uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(bytes != MAP_FAILED);
    return bytes;
}

static void offsets_past_four_gibibytes(void **state)
{
    (void)state;
    uint8_t *bytes = zeros((size_t)count);
    bytes[1] = 3;
    bytes[count / 2 + 1] = 5;
    bytes[count - 1] = 200;

    tr_request request = {.op = TR_SUM, .dtype = TR_UINT8, .rank = 2, .shape = (int64_t[]){count / 2, 2}};
    uint64_t sums[2];
    assert_int_equal(tr_reduce(&request, bytes, NULL, sums), TR_OK);
    assert_int_equal(sums[0], 208);
    request.axes = (int[]){0};
    request.axis_count = 1;
    assert_int_equal(tr_reduce(&request, bytes, NULL, sums), TR_OK);
    assert_true(sums[0] == 5 && sums[1] == 203);
    /* Wide rows of floats, which go in longer strips at this size. */
    enum { COLUMNS = 300001 };
    static float column_sums[COLUMNS];
    const int64_t rows = count / 4 / COLUMNS;
    float *matrix = (float *)bytes;
    matrix[0] = 0;
    matrix[count / 8] = matrix[count / 8 + 1] = 0;
    for (int64_t row = 0; row < rows; row++)
        matrix[row * COLUMNS + row * 83] = (float)row;
    request.dtype = TR_FLOAT32;
    request.shape = (int64_t[]){rows, COLUMNS};
    assert_int_equal(tr_reduce(&request, matrix, NULL, column_sums), TR_OK);
    for (int64_t column = 0; column < COLUMNS; column++)
        assert_true(column_sums[column] * 83 == (float)(column % 83 == 0 && column < rows * 83 ? column : 0));
    munmap(bytes, (size_t)count);
}

/* An index shares 32 or 64 bits with its key, or has 64 of its own, by how many elements there are. */
static void the_last_index_on_both_sides_of_each_packing(void **state)
{
    (void)state;
    static const struct {
        tr_dtype dtype;
        int bits;
    } edges[] = {{TR_INT16, 15}, {TR_BFLOAT16, 15}, {TR_UINT8, 23}, {TR_BOOL, 23}, {TR_INT8, 32}, {TR_FLOAT32, 31}};
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++)
        for (int64_t extra = 0; extra <= 1; extra++) {
            const int64_t length = ((int64_t)1 << edges[i].bits) + extra;
            const size_t size = (size_t)length * tr_dtype_size(edges[i].dtype);
            uint8_t *bytes = zeros(size);
            bytes[size - 1] = 0x40;
            const tr_request request = {.op = TR_ARGMAX, .dtype = edges[i].dtype, .rank = 1, .shape = &length};
            int64_t index = 0;
            assert_int_equal(tr_reduce(&request, bytes, NULL, &index), TR_OK);
            assert_int_equal(index, length - 1);
            munmap(bytes, size);
        }
}

static void reduce_repeats(tr_op op, tr_dtype dtype, const void *row, int64_t rows, int64_t columns, void *result)
{
    const tr_request request = {.op = op,
                                .dtype = dtype,
                                .rank = 2,
                                .shape = (int64_t[]){rows, columns},
                                .strides = (int64_t[]){(int64_t)tr_dtype_size(dtype), 0}};
    assert_int_equal(tr_reduce(&request, row, NULL, result), TR_OK);
}

static void counts_past_32_bits(void **state)
{
    (void)state;
    double mean = 0;
    reduce_repeats(TR_MEAN, TR_UINT32, &(uint32_t){UINT32_MAX}, 1, count, &mean);
    assert_true(mean == UINT32_MAX);
    uint64_t sum = 0;
    reduce_repeats(TR_SUM, TR_UINT8, &(uint8_t){255}, 1, count, &sum);
    assert_int_equal(sum, 255 * count);
}

/* Each algebra of integer squares fills up on the way, and hands on to a wider one. */
static void variances_of_counts_past_32_bits(void **state)
{
    (void)state;
    double variance = 0;
    reduce_repeats(TR_VAR, TR_UINT8, (uint8_t[]){255, 251}, 2, count / 2, &variance);
    assert_true(variance == 4);
    reduce_repeats(TR_VAR, TR_UINT16, (uint16_t[]){UINT16_MAX, UINT16_MAX - 4}, 2, count / 2 + 1000000, &variance);
    assert_true(variance == 4);
    reduce_repeats(TR_VAR, TR_INT32, (int32_t[]){INT32_MIN, INT32_MIN + 2}, 2, count / 2, &variance);
    assert_true(variance == 1);
    reduce_repeats(TR_VAR, TR_UINT32, (uint32_t[]){UINT32_MAX, UINT32_MAX - 2}, 2, count / 2, &variance);
    assert_true(variance == 1);
}

static void an_exponent_past_32_bits(void **state)
{
    (void)state;
    float product = 0;
    reduce_repeats(TR_PROD, TR_FLOAT32, (float[]){0x1p127F, 0x1p-127F}, 2, 1 << 26, &product);
    assert_true(product == 1);
    reduce_repeats(TR_PROD, TR_FLOAT32, (float[]){0x1p-64F}, 1, 1 << 26, &product);
    assert_true(product == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offsets_past_four_gibibytes), cmocka_unit_test(the_last_index_on_both_sides_of_each_packing),
        cmocka_unit_test(counts_past_32_bits), cmocka_unit_test(variances_of_counts_past_32_bits),
        cmocka_unit_test(an_exponent_past_32_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
