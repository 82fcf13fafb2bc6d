// The example kernels, the project's kernels on chosen plans, and the sweep.
#include "cyclic_reduce.h"
#include "harness.h"
#include "job.h"

#include <tilereduce/kernels/reduce.h>

extern "C" void tile_reduce_sum(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling);

namespace
{
namespace kernels = tilereduce::kernels;

template <typename T> void expect_cyclic(tr_op op, const std::vector<double> &values, double expected, int cores)
{
    tr_ascend_platform platform = chip(cores % 2 == 0 ? TR_ASCEND_A2 : TR_ASCEND_950);
    platform.cores = cores;
    Device device(platform);
    GM_ADDR x = device.input("x", from_doubles(detail::type_of<T>(), values));
    GM_ADDR y = device.output<T>("y", 1);
    GM_ADDR workspace = device.workspace(cores * kernels::kCyclicSlotBytes);
    const auto length = static_cast<int64_t>(values.size());
    device.launch(cores,
                  [&] { kernels::CyclicReduce<T>(op, x, y, workspace, length, 1 / static_cast<float>(length)); });
    device.expect_read_once(x);
    device.expect_written_once(y);
    device.expect_near<T>(y, {expected}, {});
    expect_clean(device.report());
}

void the_tree_combine_is_right_for_any_core_count(void **)
{
    const std::vector<double> ones(75 * kernels::kCyclicTileLength + 5, 1);
    for (const int cores : {1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 13, 17, 20, 40, 48, 56, 72})
        expect_cyclic<float>(TR_SUM, ones, static_cast<double>(ones.size()), cores);
}

void the_cyclic_kernel_takes_idle_cores_and_every_type(void **)
{
    std::vector<double> values(2 * kernels::kCyclicTileLength + 1, -2);
    values.back() = -1;
    expect_cyclic<half>(TR_MAX, values, -1, 7);
    expect_cyclic<bfloat16_t>(TR_MIN, values, -2, 6);
    expect_cyclic<half>(TR_MEAN, std::vector<double>(8192, 3), 3, 3);
    expect_cyclic<float>(TR_PROD, {2, 3, -4}, -24, 2);
    expect_cyclic<float>(TR_SUM, {}, 0, 5);
    expect_cyclic<bool>(TR_ALL, {1, 200, 3}, 1, 4);
    expect_cyclic<bool>(TR_ANY, {0, 0, 0}, 0, 4);
}

tr_ascend_plan plan_row_sums(const tr_ascend_platform &platform, tr_dtype dtype, int64_t rows, int64_t columns,
                             tr_ascend_method method)
{
    const int64_t shape[] = {rows, columns};
    const int axis = 1;
    const tr_ascend_request request{TR_SUM, dtype, 2, shape, &axis, 1, method, {}};
    tr_ascend_plan plan;
    assert_int_equal(tr_ascend_make_plan(&platform, &request, &plan), TR_OK);
    return plan;
}

void the_custom_operator_runs_each_key(void **)
{
    const struct {
        int64_t rows, columns;
        tr_ascend_template key;
    } cases[] = {{640, 64, TR_ASCEND_BASE}, {2, 1 << 17, TR_ASCEND_GROUP}, {5, 0, TR_ASCEND_EMPTY}};
    for (const auto &test : cases) {
        const tr_ascend_plan plan = plan_row_sums(chip(), TR_FLOAT16, test.rows, test.columns, TR_ASCEND_BINARY);
        assert_int_equal(plan.tiling_key, test.key);
        Device device(chip());
        GM_ADDR x = device.input("x", std::vector<half>(test.rows * test.columns, 0.25));
        GM_ADDR y = device.output<half>("y", test.rows);
        GM_ADDR workspace = device.workspace(plan.workspace_bytes);
        GM_ADDR tiling = device.input("tiling", &plan, sizeof plan);
        device.launch(
            plan.block_dim, [&] { tile_reduce_sum(x, y, workspace, tiling); }, plan.tiling_key);
        device.expect_near<half>(y, std::vector<double>(test.rows, static_cast<double>(test.columns) / 4), {});
        assert_true(device.report().ok());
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
    expect_cpu_result(device, job, plan_row_sums(job.platform, dtype, 1, job.shape[1], job.method),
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
        cmocka_unit_test(the_cyclic_kernel_takes_idle_cores_and_every_type),
        cmocka_unit_test(the_custom_operator_runs_each_key),
        cmocka_unit_test(tiles_are_combined_in_the_documented_order),
        cmocka_unit_test(the_comparison_allows_rounding_and_no_more),
        cmocka_unit_test(a_sweep_shrinks_to_the_smallest_failure),
        cmocka_unit_test(a_sweep_repeats_itself_and_keeps_to_its_limits),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
