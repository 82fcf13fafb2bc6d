/* Plans for the caches of other machines. */
#include <stdlib.h>
#include <string.h>

#include "api/settings.h"
#include "cpu/run/execute.h"
#include "trial.h"

static const tr_caches unknown = {0, 0, 0};
static const tr_caches small = {32 << 10, 512 << 10, 16 << 20};
static const tr_caches large = {64 << 10, 2 << 20, 32 << 20};
static const tr_caches absurd = {INT64_MAX, -1, INT64_MAX};

static tr_plan *plan_for(const tr_request *request, tr_caches caches)
{
    tr_problem problem;
    tr_machine machine;
    assert_int_equal(tr_check_request(request, &problem), TR_OK);
    assert_int_equal(tr_machine_for(request, &machine), TR_OK);
    machine.caches = caches;
    tr_plan *plan = malloc(sizeof *plan);
    assert_int_equal(tr_cpu_plan(plan, request, &problem, &machine, TR_RESULTS), TR_OK);
    return plan;
}

static int64_t tile_width_for(tr_caches caches)
{
    const int64_t shape[] = {1000, 100000};
    const int axis = 0;
    const tr_request request = {
        .op = TR_MAX, .dtype = TR_INT32, .rank = 2, .shape = shape, .axes = &axis, .axis_count = 1, .threads = 1};
    tr_plan *plan = plan_for(&request, caches);
    const int64_t width = plan->passes[0].levels[0].tile_width;
    free(plan);
    return width;
}

static void tiles_follow_the_caches(void **state)
{
    (void)state;
    assert_true(tile_width_for(small) < tile_width_for(large));
    assert_true(4 * tile_width_for(small) <= small.l1_bytes / 2);
    assert_int_equal(tile_width_for(unknown), tile_width_for(small));
}

/* The plans of check_every_machine whose first level took turns, took whole columns, or prefetched each row. */
static int plans_in_turns, plans_of_whole_columns, plans_with_rows_ahead;

static void check_every_machine(tr_op op, tr_dtype dtype, const int64_t shape[3], uint64_t axes, int64_t step)
{
    const tr_caches machines[] = {unknown, small, large, absurd};
    trial t;
    trial_init(&t, axes, op, dtype, 3, shape, axes);
    for (int axis = 0; axis < 3; axis++)
        t.input.strides[axis] *= step;
    trial_fill(&t, FILL_ORDINARY);
    trial_check(&t);
    tr_result_info info;
    assert_int_equal(tr_describe_result(&t.request, &info), TR_OK);
    const size_t bytes = (size_t)info.count * tr_dtype_size(info.dtype);
    char *expected = malloc(bytes);
    t.request.threads = 1;
    assert_int_equal(tr_reduce(&t.request, t.input.origin, NULL, expected), TR_OK);

    for (int isa = 0; use_isa(isa); isa++)
        for (size_t i = 0; i < sizeof machines / sizeof *machines; i++) {
            tr_plan *plan = plan_for(&t.request, machines[i]);
            const tr_level *first = plan->passes[0].levels;
            plans_in_turns += first->turns > 1 && !first->whole_columns;
            plans_of_whole_columns += first->whole_columns;
            plans_with_rows_ahead += first->row_ahead > 0;
            guarded workspace = guarded_create(tr_cpu_workspace_bytes(plan), true);
            guarded output = guarded_create(bytes, true);
            tr_cpu_execute(
                plan, &(tr_call){.operands = {t.input.origin}, .output = output.data, .workspace = workspace.data});
            assert_memory_equal(output.data, expected, bytes);
            guarded_free(&output);
            guarded_free(&workspace);
            free(plan);
        }
    free(expected);
    trial_free(&t);
}

static void caches_change_no_result(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {{2, 21, 5003}, {150, 3, 511}, {3, 9001, 5}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        for (uint64_t axes = 1; axes < 8; axes++) {
            check_every_machine(TR_SUM, TR_FLOAT64, shapes[i], axes, 1 + (int64_t)((axes + i) % 2));
            check_every_machine(axes % 2 ? TR_VAR : TR_ARGMAX, TR_FLOAT32, shapes[i], axes,
                                2 - (int64_t)((axes + i) % 2));
        }
}

/* These inputs are larger than the smallest L3. Their last leaves have from one to eight rows. */
static void wide_rows_beyond_the_caches(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {{1, 3, 250007}, {2, 21, 17003}, {1, 130, 5501}, {3, 64, 3701}, {1, 1407, 509}};
    static const tr_op ops[] = {TR_SUM, TR_NANSTD, TR_MAX, TR_PROD, TR_ARGMIN, TR_NANMEAN};
    const size_t op_count = sizeof ops / sizeof *ops;
    plans_in_turns = plans_with_rows_ahead = 0;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        check_every_machine(TR_SUM, i % 2 ? TR_FLOAT64 : TR_FLOAT32, shapes[i], 2, 1);
        if (case_is_drawn())
            check_every_machine(ops[(i + 1) % op_count], i % 2 ? TR_INT32 : TR_FLOAT32, shapes[i], 2, 1);
        if (case_is_drawn())
            check_every_machine(ops[(i + 4) % op_count], TR_FLOAT32, shapes[i], 2, 1);
    }
    assert_true(plans_in_turns > 0);
    assert_true(plans_with_rows_ahead > 0);
}

/* Each height gives the lanes of the summation order other numbers of rows. The inputs are larger than the smallest L2.
 */
static void whole_columns_of_every_height(void **state)
{
    (void)state;
    static const tr_op ops[] = {TR_NANSTD, TR_PROD, TR_NANMEAN, TR_VAR, TR_SUM};
    static const tr_dtype types[] = {TR_FLOAT32, TR_FLOAT64, TR_FLOAT16};
    plans_of_whole_columns = 0;
    for (int64_t rows = TR_LEAF_ROWS + 1; rows <= TR_MOST_WHOLE_ROWS + 1; rows++) {
        const tr_dtype type = types[rows % 3];
        const int64_t blocks = 1 + rows % 2;
        const int64_t shape[] = {blocks, rows, (540 << 10) / (blocks * rows * (int64_t)tr_dtype_size(type)) | 1};
        if (rows == TR_LEAF_ROWS + 1 || case_is_drawn())
            check_every_machine(ops[rows % 5], type, shape, 2, 1);
    }
    assert_true(plans_of_whole_columns > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_follow_the_caches),
        cmocka_unit_test(caches_change_no_result),
        cmocka_unit_test(wide_rows_beyond_the_caches),
        cmocka_unit_test(whole_columns_of_every_height),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
