// The custom operator, the project's kernels on chosen plans, and the sweep.
#include "harness.h"
#include "job.h"

#include <tilereduce/check_operator.h>
#include <tilereduce/kernels/reduce.h>

#include <cmath>
#include <set>

extern "C" void tile_reduce_sum(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling);

namespace
{
namespace kernels = tilereduce::kernels;

// Runs a job that must have no errors, and returns its results.
template <typename Result, typename T>
std::vector<Result> results_of(const Job &job, const std::vector<T> &input, tr_ascend_plan *made = nullptr)
{
    const tr_ascend_request request = job.ascend_request();
    tr_ascend_plan plan;
    assert_int_equal(tr_ascend_make_plan(&job.platform, &request, &plan), TR_OK);
    const Outcome outcome = run_job(job, plan, input.data());
    if (!outcome.report.ok())
        fail_msg("%s", outcome.report.text().c_str());
    std::vector<Result> results(plan.a_total);
    std::memcpy(results.data(), outcome.output.data(), outcome.output.size());
    if (made)
        *made = plan;
    return results;
}

void the_tree_combine_is_right_for_any_core_count(void **)
{
    const std::vector<int32_t> values(1 << 21, INT32_MAX);
    for (const int cores : {2, 3, 5, 7, 12}) {
        Job job{chip(TR_ASCEND_A2), TR_ASCEND_BALANCED,    TR_SUM, TR_INT32, {1 << 21}, {0},
                TR_CYCLIC,          TR_ASCEND_TREE_COMBINE};
        job.platform.cores = cores;
        tr_ascend_plan plan;
        assert_true(results_of<int64_t>(job, values, &plan)[0] == int64_t{INT32_MAX} << 21);
        assert_int_equal(plan.tiling.dense.r_group_cnt, cores);
    }
}

// Under the checker the first core claims every item, where the block schedule spreads them.
void the_bits_do_not_depend_on_which_core_takes_an_item(void **)
{
    Job job{chip(), TR_ASCEND_BALANCED, TR_SUM, TR_FLOAT32, {200000, 3}, {0}, TR_DYNAMIC};
    job.platform.cores = 4;
    const std::vector<uint8_t> input = random_input(job, 3, 1);
    tr_ascend_plan plan;
    const std::vector<float> claimed = results_of<float>(job, input, &plan);
    assert_true(plan.tiling.dense.r_group_cnt > 4);
    for (const tr_schedule schedule : {TR_BLOCK, TR_STEAL}) {
        plan.tiling.dense.schedule = schedule;
        const Outcome outcome = run_job(job, plan, input.data());
        assert_true(outcome.report.ok());
        assert_memory_equal(outcome.output.data(), claimed.data(), outcome.output.size());
    }
}

void indices_are_those_of_the_first_extreme_or_nan(void **)
{
    for (const tr_ascend_chip kind : {TR_ASCEND_A2, TR_ASCEND_950}) {
        std::vector<float> values(4 * 100000, -HUGE_VALF);
        values[4 * 70000 + 1] = values[4 * 99999 + 1] = NAN;
        values[4 * 5 + 1] = HUGE_VALF;
        values[4 * 60001 + 2] = -0.0F;
        values[4 * 90000 + 2] = 0;
        values[4 * 99999 + 3] = -3e38F;
        const Job job{chip(kind), TR_ASCEND_BALANCED, TR_ARGMAX, TR_FLOAT32, {100000, 4}, {0}};
        assert_true(results_of<int64_t>(job, values) == std::vector<int64_t>({0, 70000, 60001, 99999}));
    }
}

void integers_are_exact(void **)
{
    const std::vector<int64_t> near_top = {INT64_MAX - 1, INT64_MAX, INT64_MAX - 2};
    Job job{chip(), TR_ASCEND_BALANCED, TR_ARGMAX, TR_INT64, {3}, {0}};
    assert_int_equal(results_of<int64_t>(job, near_top)[0], 1);
    job.op = TR_MIN;
    assert_true(results_of<int64_t>(job, near_top)[0] == INT64_MAX - 2);
    job = {chip(TR_ASCEND_A2), TR_ASCEND_BALANCED, TR_SUM, TR_INT32, {2, 3}, {1}};
    const std::vector<int32_t> words = {INT32_MIN, INT32_MIN, -1, 1 << 24, 1, 0};
    assert_true(results_of<int64_t>(job, words) == std::vector<int64_t>({-(int64_t{1} << 32) - 1, (1 << 24) + 1}));

    // The comparison itself must see a difference that a double cannot hold.
    job = {chip(), TR_ASCEND_BALANCED, TR_MAX, TR_INT64, {3}, {0}};
    tr_ascend_plan plan;
    results_of<int64_t>(job, near_top, &plan);
    Device device(job.platform);
    expect_cpu_result(device, job, plan, near_top.data(), device.in_out("y", near_top.data(), sizeof(int64_t)));
    assert_false(device.report().ok());
}

tr_ascend_plan plan_row_sums(const tr_ascend_platform &platform, tr_dtype dtype, int64_t rows, int64_t columns,
                             tr_ascend_method method)
{
    const Job job{platform, method, TR_SUM, dtype, {rows, columns}, {1}};
    const tr_ascend_request request = job.ascend_request();
    tr_ascend_plan plan;
    assert_int_equal(tr_ascend_make_plan(&platform, &request, &plan), TR_OK);
    return plan;
}

// Sums sixteenths over the middle of three axes.
void expect_custom_sum(const tr_ascend_platform &platform, const std::vector<int64_t> &shape,
                       const tr_ascend_plan &plan)
{
    Device device(platform);
    GM_ADDR x = device.input("x", std::vector<half>(shape[0] * shape[1] * shape[2], 0.0625));
    GM_ADDR y = device.output<half>("y", plan.a_total);
    GM_ADDR workspace = device.workspace(plan.workspace_bytes);
    GM_ADDR tiling = device.input("tiling", &plan, sizeof plan);
    device.launch(
        plan.block_dim, [&] { tile_reduce_sum(x, y, workspace, tiling); }, plan.tiling_key);
    device.expect_near<half>(y, std::vector<double>(plan.a_total, static_cast<double>(shape[1]) / 16), {});
    assert_true(device.report().ok());
}

void the_custom_operator_runs_from_its_tiling_function(void **)
{
    std::set<uint64_t> keys;
    for (const tr_ascend_chip kind : {TR_ASCEND_A2, TR_ASCEND_950}) {
        for (const std::vector<int64_t> &shape :
             {std::vector<int64_t>{64, 512, 1}, {1, 1 << 19, 1}, {5, 0, 1}, {1, 1 << 17, 3}}) {
            const Tiling tiling =
                run_tiling(chip(kind), {"TileReduceSum", {{TR_FLOAT16, shape}}, {}, {std::vector<int64_t>{-2}}});
            tr_ascend_plan plan;
            assert_int_equal(tiling.data.size(), sizeof plan);
            std::memcpy(&plan, tiling.data.data(), sizeof plan);
            assert_int_equal(tiling.key, plan.tiling_key);
            assert_int_equal(tiling.blocks, plan.block_dim);
            assert_int_equal(tiling.schedule_mode, plan.schedule_mode);
            assert_int_equal(tiling.workspace_bytes, plan.workspace_bytes);
            assert_true(tiling.outputs[0].shape == std::vector<int64_t>({shape[0], shape[2]}));
            expect_custom_sum(chip(kind), shape, plan);
            keys.insert(tiling.key);
        }
    }
    assert_true(keys == std::set<uint64_t>({TR_ASCEND_BASE, TR_ASCEND_GROUP, TR_ASCEND_EMPTY, TR_ASCEND_AR_FULL_LOAD,
                                            TR_ASCEND_DENSE}));
}

void the_custom_operator_dispatches_each_branch(void **)
{
    int key = TR_ASCEND_AR_FULL_LOAD;
    for (const std::vector<int64_t> &shape :
         {std::vector<int64_t>{640, 49, 1}, {2, 1 << 16, 1}, {2, 8, 100}, {1, 512, 100}}) {
        const Job job{chip(), TR_ASCEND_BRANCH, TR_SUM, TR_FLOAT16, shape, {1}};
        const tr_ascend_request request = job.ascend_request();
        tr_ascend_plan plan;
        assert_int_equal(tr_ascend_make_plan(&job.platform, &request, &plan), TR_OK);
        assert_int_equal(plan.tiling_key, key++);
        expect_custom_sum(job.platform, shape, plan);
    }
}

// 2^24 + 1 rounds to 2^24, so which ones survive shows how six tiles were paired.
void tiles_are_combined_in_the_documented_order(void **)
{
    tr_ascend_platform platform = chip();
    platform.cores = 1;
    const int64_t tile = plan_row_sums(platform, TR_FLOAT32, 1, 1 << 20, TR_ASCEND_BINARY).tiling.tree.r_ub_factor;
    const tr_ascend_plan plan = plan_row_sums(platform, TR_FLOAT32, 1, 6 * tile, TR_ASCEND_BINARY);
    for (int big = 0; big < 6; big++) {
        float t[6] = {1, 3, 5, 1, 7, 3};
        t[big] = 0x1p24f;
        std::vector<float> values(6 * tile);
        for (int i = 0; i < 6; i++)
            values[i * tile] = t[i];
        Device device(platform);
        GM_ADDR x = device.input("x", values);
        GM_ADDR y = device.output<float>("y", 1);
        device.launch(1, [&] { kernels::Reduce<float>(plan.tiling_key, TR_SUM, plan, x, y, nullptr); });
        device.expect_near<float>(y, {(t[3] + t[2]) + ((t[1] + t[5]) + (t[0] + t[4]))}, {});
        expect_clean(device.report());
    }
}

// Whether the command would accept `result` for these values.
bool accepts(tr_op op, tr_dtype dtype, const std::vector<double> &values, double result)
{
    const Job job{chip(), TR_ASCEND_BINARY, op, dtype, {1, static_cast<int64_t>(values.size())}, {1}};
    const std::vector<uint8_t> output = from_doubles(dtype, {result});
    Device device(job.platform);
    expect_cpu_result(device, job, plan_row_sums(job.platform, TR_FLOAT32, 1, job.shape[1], job.method),
                      from_doubles(dtype, values).data(), device.in_out("y", output.data(), output.size()));
    return device.report().ok();
}

void the_comparison_allows_rounding_and_no_more(void **)
{
    const std::vector<double> ones(1024, 1);
    assert_true(accepts(TR_SUM, TR_FLOAT32, ones, 1024.001));
    assert_false(accepts(TR_SUM, TR_FLOAT32, ones, 1024.002));
    assert_false(accepts(TR_MEAN, TR_FLOAT32, ones, 1.000002));
    assert_false(accepts(TR_SUM, TR_FLOAT32, ones, NAN));
    assert_false(accepts(TR_SUM, TR_FLOAT32, ones, HUGE_VAL));
    assert_false(accepts(TR_SUM, TR_FLOAT16, ones, 1023.5));
    assert_true(accepts(TR_SUM, TR_FLOAT16, {2048, 1}, 2048));
    assert_true(accepts(TR_SUM, TR_FLOAT16, {2048, 1}, 2050));
    assert_true(accepts(TR_SUM, TR_FLOAT16, {60000, 60000}, HUGE_VAL));
    assert_false(accepts(TR_SUM, TR_FLOAT16, {60000, 60000}, 65504));
    assert_false(accepts(TR_PROD, TR_FLOAT32, {2, 3, 4}, 24.0001));
    assert_false(accepts(TR_MAX, TR_FLOAT32, {1, 2}, 2.0000003));
    assert_false(accepts(TR_MAX, TR_FLOAT32, {1, NAN}, 1));
    assert_false(accepts(TR_ANY, TR_BOOL, {0, 7}, 7));
}

Report failing_if(bool fails)
{
    Report report;
    report.findings.push_back({fails ? Severity::Error : Severity::Warning, "rule", "", 0, -1, "message", "", 1});
    return report;
}

void a_sweep_shrinks_to_the_smallest_failure(void **)
{
    SweepOptions options;
    options.min_rank = 2;
    const SweepResult result =
        sweep(options, [](const Case &test) { return failing_if(test.shape.back() > 100 && test.cores >= 3); });
    assert_in_range(result.failures, 1, 99);
    assert_true(result.smallest.shape == std::vector<int64_t>({1, 101}));
    assert_int_equal(result.smallest.cores, 3);
    assert_non_null(std::strstr(result.text().c_str(), "the smallest has shape (1,101)"));
}

void a_sweep_repeats_itself_and_keeps_to_its_limits(void **)
{
    SweepOptions options;
    options.max_elements = 500;
    options.min_cores = 4, options.max_cores = 6;
    const auto cases = [&](uint64_t seed) {
        options.seed = seed;
        std::string text;
        const SweepResult result = sweep(options, [&](const Case &test) {
            assert_in_range(test.elements(), 1, 500);
            assert_in_range(test.shape.size(), 1, 4);
            assert_in_range(test.cores, 4, 6);
            text += test.text();
            return failing_if(false);
        });
        assert_string_equal(result.text().c_str(), "warning: message [rule] (100 times)\nall 100 cases pass\n");
        return text;
    };
    const std::string first = cases(1);
    assert_true(cases(1) == first && cases(2) != first);
}
} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(the_tree_combine_is_right_for_any_core_count),
        cmocka_unit_test(the_bits_do_not_depend_on_which_core_takes_an_item),
        cmocka_unit_test(indices_are_those_of_the_first_extreme_or_nan),
        cmocka_unit_test(integers_are_exact),
        cmocka_unit_test(the_custom_operator_runs_from_its_tiling_function),
        cmocka_unit_test(the_custom_operator_dispatches_each_branch),
        cmocka_unit_test(tiles_are_combined_in_the_documented_order),
        cmocka_unit_test(the_comparison_allows_rounding_and_no_more),
        cmocka_unit_test(a_sweep_shrinks_to_the_smallest_failure),
        cmocka_unit_test(a_sweep_repeats_itself_and_keeps_to_its_limits),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
