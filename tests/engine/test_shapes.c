/* Every tail length of every pattern, for every operator and type. */
#include "trial.h"

static void check(tr_op op, tr_dtype dtype, int rank, const int64_t *shape, uint64_t axes, filling kind)
{
    if (!case_is_drawn())
        return;
    trial t;
    trial_init(&t, (uint64_t)(shape[0] * 1000003 + shape[rank - 1]), op, dtype, rank, shape, axes);
    trial_fill(&t, kind);
    trial_check(&t);
    trial_free(&t);
}

/* Leaves out only what runs the very loops of another case. */
static bool has_own_kernels(tr_op op, tr_dtype dtype)
{
    const tr_op plain = plain_op(op);
    if (plain == TR_STD || plain == TR_ARGMIN || op == TR_NANMIN || op == TR_MEAN_VAR)
        return false;
    return is_float(dtype) || (plain == op && op != TR_LOGSUMEXP && op != TR_VECTOR_NORM);
}

static void for_every_operator_and_type(void (*run)(tr_op op, tr_dtype dtype))
{
    for (tr_op op = TR_SUM; tr_op_name(op); op++)
        for (tr_dtype dtype = TR_BOOL; tr_dtype_name(dtype); dtype++)
            if (has_own_kernels(op, dtype))
                run(op, dtype);
}

static filling telling(tr_op op)
{
    return op == TR_ANY || op == TR_ALL ? FILL_SPARSE : FILL_ORDINARY;
}

static void rows(tr_op op, tr_dtype dtype)
{
    for (int64_t length = 1; length <= 150; length++)
        check(op, dtype, 2, (int64_t[]){length <= 64 ? 32 + length % 5 : 2, length}, 2, telling(op));
}

static void columns(tr_op op, tr_dtype dtype)
{
    for (int64_t width = 2; width <= 66; width++)
        check(op, dtype, 2, (int64_t[]){2 + width * 7 % 41, width}, 1, telling(op));
    for (int64_t height = 2; height <= 140; height += tr_dtype_size(dtype) == 4 || height < 20 ? 1 : 7)
        check(op, dtype, 2, (int64_t[]){height, 19}, 1, telling(op));
}

static void small_blocks(tr_op op, tr_dtype dtype)
{
    for (int64_t width = 2; width <= 5; width++)
        for (int64_t height = 2; height <= 17; height += height < 9 ? 1 : 4)
            check(op, dtype, 3, (int64_t[]){35, height, width}, 2, telling(op));
}

static void rows_of_every_length(void **state)
{
    (void)state;
    for_every_operator_and_type(rows);
}

static void columns_of_every_width_and_height(void **state)
{
    (void)state;
    for_every_operator_and_type(columns);
}

static void blocks_smaller_than_a_vector(void **state)
{
    (void)state;
    for_every_operator_and_type(small_blocks);
}

static void check_view(tr_op op, tr_dtype dtype, const int64_t shape[3], const int64_t steps[3], uint64_t axes)
{
    if (!case_is_drawn())
        return;
    trial t;
    trial_init(&t, axes + 8 * (uint64_t)op, op, dtype, 3, shape, axes);
    for (int axis = 0; axis < 3; axis++)
        t.input.strides[axis] = steps[axis] * (int64_t)tr_dtype_size(dtype);
    t.scattered_output = (op + dtype + axes) % 3 == 0;
    trial_fill(&t, telling(op));
    trial_check(&t);
    trial_free(&t);
}

static void broadcast(tr_op op, tr_dtype dtype)
{
    const int64_t shape[] = {9, 18, 8};
    for (int flat = 1; flat < 8; flat++)
        for (uint64_t axes = (uint64_t)(op + dtype) % 2; axes < 8; axes += 2)
            check_view(op, dtype, shape, (int64_t[]){flat & 1 ? 0 : 144, flat & 2 ? 0 : 8, flat & 4 ? 0 : 1}, axes);
}

/* Rows just long enough to be read in place, forwards and backwards. */
static void cropped(tr_op op, tr_dtype dtype)
{
    const int64_t width = 131 / (int64_t)tr_dtype_size(dtype) + 1;
    const int64_t pitch = width + 2;
    for (uint64_t axes = 1; axes <= 3; axes++) {
        check_view(op, dtype, (int64_t[]){17, 5, width}, (int64_t[]){6 * pitch, pitch, 1}, axes);
        check_view(op, dtype, (int64_t[]){2, 43, width}, (int64_t[]){43 * pitch, -pitch, 1}, axes);
    }
}

static void broadcast_along_any_axes(void **state)
{
    (void)state;
    for_every_operator_and_type(broadcast);
    const int64_t many[] = {300, 2, 700};
    check_view(TR_MEAN_VAR, TR_FLOAT64, many, (int64_t[]){0, 700, 1}, 2);
    check_view(TR_SUM, TR_INT8, many, (int64_t[]){0, 700, 1}, 1);
    check_view(TR_SUM, TR_FLOAT32, many, (int64_t[]){0, 700, 1}, 5);
}

static void columns_with_gaps(void **state)
{
    (void)state;
    for_every_operator_and_type(cropped);
}

/* Rows with every count of whole leaves, up to the longest that the rows loop takes and one more. */
static void long_rows(tr_op op, tr_dtype dtype)
{
    static const int64_t lengths[] = {255, 256, 257, 385, 512, 513, 777, 1024, 1025, 1930, 2048, 2049};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        if ((i + op + dtype) % 3 == 0 || (op == TR_SUM && is_float(dtype)))
            check(op, dtype, 2, (int64_t[]){tr_dtype_size(dtype) == 1 ? 33 : 3, lengths[i]}, 2, telling(op));
}

/* Several rows end near the end of the memory if they overlap, and the first does if they run backwards. */
static void rows_at_the_edge(tr_op op, tr_dtype dtype)
{
    const int64_t length = 65 + (op + dtype) % 2 * 65;
    check_view(op, dtype, (int64_t[]){1, 67, length}, (int64_t[]){0, 2, 1}, 4);
    check_view(op, dtype, (int64_t[]){1, 35, length}, (int64_t[]){0, -length - 3, 1}, 4);
}

static void rows_of_many_leaves(void **state)
{
    (void)state;
    for_every_operator_and_type(long_rows);
}

static void rows_that_overlap_or_run_backwards(void **state)
{
    (void)state;
    for_every_operator_and_type(rows_at_the_edge);
}

/* A leaf has 128 elements for each column. Runs of 129 put a gap at every place in it, and runs of 256 at none. */
static void runs_of_leaves(tr_op op, tr_dtype dtype)
{
    if (!is_float(dtype) || (op != TR_SUM && (op + dtype) % 3 != 0))
        return;
    check_view(op, dtype, (int64_t[]){1, 131, 129}, (int64_t[]){0, 130, 1}, 7);
    check_view(op, dtype, (int64_t[]){3, 7, 256}, (int64_t[]){2000, 261, 1}, 7);
    check_view(op, dtype, (int64_t[]){2, 25, 203}, (int64_t[]){6000, 210, 1}, 6);
    check_view(op, dtype, (int64_t[]){15, 150, 2}, (int64_t[]){305, 2, 1}, 3);
    check_view(op, dtype, (int64_t[]){1, 131, 129}, (int64_t[]){0, 1, 0}, 7);
    check_view(op, dtype, (int64_t[]){2, 5, 1024}, (int64_t[]){11, -2, 0}, 6);
}

static void leaves_across_gaps_and_repeats(void **state)
{
    (void)state;
    for_every_operator_and_type(runs_of_leaves);
    for (int64_t leaves = 2; leaves <= 17; leaves++)
        check_view(TR_SUM, TR_FLOAT32, (int64_t[]){1, 128 * leaves + leaves % 3, 33}, (int64_t[]){0, 0, 1}, 2);
}

/* Heights that leave each count of rows after the view, with one, two and four trees. */
static void plain_columns_of_every_height(void **state)
{
    (void)state;
    for (int64_t height = 2; height <= 260; height += height < 70 ? 1 : 5) {
        check(TR_SUM, TR_FLOAT64, 2, (int64_t[]){height, 37}, 1, FILL_ORDINARY);
        check(TR_PROD, TR_FLOAT64, 2, (int64_t[]){height, 37}, 1, FILL_ORDINARY);
    }
}

/* From 640 factors on, the later levels keep exponents apart. */
static void long_products_leave_the_range(void **state)
{
    (void)state;
    static const filling kinds[] = {FILL_ORDINARY, FILL_SPARSE, FILL_EXTREME, FILL_TIES};
    for (tr_dtype dtype = TR_BOOL; tr_dtype_name(dtype); dtype++)
        for (size_t i = 0; is_float(dtype) && i < sizeof kinds / sizeof *kinds; i++) {
            check(TR_PROD, dtype, 2, (int64_t[]){639 + (int64_t)i, 21}, 1, kinds[i]);
            check(TR_NANPROD, dtype, 3, (int64_t[]){20, 5, 40}, 5, kinds[i]);
        }
}

static void the_highest_rank(void **state)
{
    (void)state;
    int64_t shape[TR_MAX_RANK];
    for (int axis = 0; axis < TR_MAX_RANK; axis++)
        shape[axis] = axis % 5 == 3 ? 2 : 1;
    check(TR_SUM, TR_FLOAT32, TR_MAX_RANK, shape, 0x5555555555555555, FILL_ORDINARY);
    check(TR_MAX, TR_INT16, TR_MAX_RANK, shape, 0xaaaaaaaaaaaaaaaa, FILL_ORDINARY);
    check(TR_PROD, TR_FLOAT64, TR_MAX_RANK, shape, ~(uint64_t)0x1111111111111111, FILL_EXTREME);
}

/* The largest values, in counts on both sides of what each width of accumulator holds. */
static void integer_sums_outgrow_their_lanes(void **state)
{
    (void)state;
    static const int64_t counts[] = {127, 128, 129, 255, 257, 4096, 4097, 32767, 32769, 65537, 600000};
    for (tr_dtype dtype = TR_BOOL; !is_float(dtype); dtype++)
        for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
            check(TR_MEAN, dtype, 1, &counts[i], 1, FILL_EXTREME);
            if (counts[i] < 5000 || (tr_dtype_size(dtype) == 2 && counts[i] < 40000))
                check(TR_SUM, dtype, 2, (int64_t[]){counts[i], 17}, 1, FILL_EXTREME);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_of_every_length),
        cmocka_unit_test(columns_of_every_width_and_height),
        cmocka_unit_test(blocks_smaller_than_a_vector),
        cmocka_unit_test(broadcast_along_any_axes),
        cmocka_unit_test(columns_with_gaps),
        cmocka_unit_test(rows_of_many_leaves),
        cmocka_unit_test(rows_that_overlap_or_run_backwards),
        cmocka_unit_test(leaves_across_gaps_and_repeats),
        cmocka_unit_test(plain_columns_of_every_height),
        cmocka_unit_test(long_products_leave_the_range),
        cmocka_unit_test(the_highest_rank),
        cmocka_unit_test(integer_sums_outgrow_their_lanes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
