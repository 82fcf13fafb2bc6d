// Mistakes that people have reported from real chips. Each kernel comes broken, and mended to show that the finding
// is due to the mistake.
#include "harness.h"

namespace
{
constexpr bool kBroken = true, kMended = false;

template <typename T> std::vector<T> random_values(size_t count, int64_t low, int64_t high)
{
    Random random(count);
    std::vector<T> values(count);
    for (T &value : values)
        value = static_cast<T>(random.integer(low, high));
    return values;
}

// The sums over the middle axis of (outer, length, inner).
template <typename T> std::vector<double> sums_of(const std::vector<T> &values, size_t length, size_t inner)
{
    std::vector<double> sums(values.size() / length);
    for (size_t i = 0; i < values.size(); i++)
        sums[i / (length * inner) * inner + i % inner] += static_cast<double>(values[i]);
    return sums;
}

// Room for every core's rows of [32, 1000] grows with the core count.
void ub_overflows_only_at_the_real_core_count(void **)
{
    const auto check = [](int cores) {
        Device device(chip());
        device.launch(cores, [] {
            Kernel kernel(32 * 1000 * sizeof(float));
            TBuf<> partials;
            blame_next_line();
            kernel.pipe.InitBuffer(partials, GetBlockNum() * 1000 * sizeof(float));
        });
        return device.report();
    };
    expect_clean(check(8));
    expect_error(check(48), "ub-budget", "321024 of 253952 bytes: 67072 too many");
}

// A row of half [4, 14336]: double-buffered both ways, with two float32 copies and then a third for scratch.
void scratch_is_missing_from_the_budget(void **)
{
    const auto check = [](bool broken) {
        Device device(chip());
        device.launch(4, [=] {
            constexpr uint32_t kColumns = 14336;
            TPipe pipe;
            InQueue in;
            OutQueue out;
            TBuf<> wide, scratch;
            pipe.InitBuffer(in, 2, kColumns * sizeof(half));
            pipe.InitBuffer(out, 2, kColumns * sizeof(half));
            pipe.InitBuffer(wide, 2 * kColumns * sizeof(float));
            blame_next_line();
            pipe.InitBuffer(scratch, (broken ? kColumns : kColumns / 64) * sizeof(float));
        });
        return device.report();
    };
    expect_clean(check(kMended));
    expect_error(check(kBroken), "ub-budget", "286720 of 253952");
    expect_error(check(kBroken), "ub-budget", "1 x 114688 bytes from the InitBuffer at ");
}

// Rows of float [65536, 65] take 72 elements each in UB.
void budget_uses_the_unpadded_width(void **)
{
    const auto check = [](bool broken) {
        Device device(chip());
        GM_ADDR x = device.input("x", std::vector<float>(65536 * 65));
        const auto rows = static_cast<uint32_t>(chip().ub_bytes / sizeof(float) / (broken ? 65 : 72));
        device.launch(1, [=] {
            TPipe pipe;
            InQueue in;
            blame_next_line();
            pipe.InitBuffer(in, 1, rows * 72 * sizeof(float));
            LocalTensor<float> tile = in.AllocTensor<float>();
            DataCopyPad(tile, global<float>(x), rows_of<float>(rows, 65), {});
            in.FreeTensor(tile);
        });
        return device.report();
    };
    expect_clean(check(kMended));
    expect_error(check(kBroken), "ub-budget", "1 x 281088 bytes");
}

// The last chunk of float [1, 131072] is short, and is reduced at full length.
void unwritten_ub_is_reduced(void **)
{
    const auto check = [](bool broken) {
        constexpr int kLength = 131072, kChunk = 12000;
        Device device(chip());
        GM_ADDR x = device.input("x", std::vector<float>(kLength, 1));
        GM_ADDR y = device.output<float>("y", 1);
        device.launch(1, [=] {
            Kernel kernel(kChunk * sizeof(float));
            const LocalTensor<float> total = kernel.filled(8, 0.0f), part = kernel.scratch<float>(8);
            for (int first = 0; first < kLength; first += kChunk) {
                const int count = std::min(kChunk, kLength - first);
                LocalTensor<float> chunk = kernel.load(global<float>(x, first), rows_of<float>(1, count));
                const uint32_t shape[] = {1, static_cast<uint32_t>(broken ? kChunk : count)};
                blame_next_line();
                ReduceSum<float, Pattern::Reduce::AR, true>(part, chunk, shape, true);
                Add(total, total, part, 1);
                kernel.in.FreeTensor(chunk);
            }
            kernel.store(global<float>(y), total, 1);
        });
        device.expect_near<float>(y, {kLength}, {});
        return device.report();
    };
    expect_clean(check(kMended));
    const Report report = check(kBroken);
    const std::string route = "through the ReduceSum at " __FILE__ ":" + std::to_string(blamed_line) + ", from UB that";
    expect_error(report, "unwritten", "stores 4 bytes of y", -1);
    expect_error(report, "unwritten", route.c_str(), -1);
}

// {false, 0, 0, 0} pads with the row's first element, not with zeros.
void padding_is_counted_as_data(void **)
{
    const auto check = [](bool broken) {
        Device device(chip(TR_ASCEND_A3));
        GM_ADDR x = device.input("x", std::vector<float>(4 * 7, 1));
        GM_ADDR y = device.output<float>("y", 4);
        device.launch(1, [=] {
            Kernel kernel;
            const DataCopyPadExtParams<float> wrong{false, 0, 0, 0}, right{true, 0, 1, 0};
            LocalTensor<float> tile = kernel.load(global<float>(x), rows_of<float>(4, 7), broken ? wrong : right);
            const LocalTensor<float> sums = kernel.scratch<float>(8);
            sum_rows(sums, tile, 4, 8);
            kernel.in.FreeTensor(tile);
            kernel.store(global<float>(y), sums, 4);
        });
        device.expect_near<float>(y, {7, 7, 7, 7}, {});
        return device.report();
    };
    expect_clean(check(kMended));
    expect_wrong_result(check(kBroken), "y[0] = 8, where 7 is expected");
    expect_finding(check(kBroken), Severity::Warning, "padding", "copies of a row's first element", -1);
}

// Rows of half [1024, 1] land 16 elements apart, and are stepped through as if they were float32.
void copy_pitch_follows_another_type(void **)
{
    const auto check = [](bool broken) {
        Device device(chip());
        GM_ADDR x = device.input("x", std::vector<half>(1024, 1));
        device.launch(1, [=] {
            Kernel kernel(1024 * 32);
            LocalTensor<half> tile = kernel.load(global<half>(x), rows_of<half>(1024, 1));
            const LocalTensor<float> wide = kernel.scratch<float>(1024 * 8);
            for (uint32_t row = 0; row < 1024; row++) {
                blame_next_line();
                Cast(wide[row * 8], tile[row * (broken ? 8 : 16)], RoundMode::CAST_NONE, 1);
            }
            kernel.in.FreeTensor(tile);
        });
        return device.report();
    };
    expect_clean(check(kMended));
    expect_error(check(kBroken), "alignment", "starts at byte 16");
}

// The last strip of float [2, 16, 70] has 6 columns, so without a gap its rows land 8 apart, not 64.
void narrow_tile_has_no_row_gap(void **)
{
    const auto check = [](bool broken) {
        const std::vector<float> values = random_values<float>(2 * 16 * 70, 1, 9);
        Device device(chip());
        GM_ADDR x = device.input("x", values);
        GM_ADDR y = device.output<float>("y", 2 * 70);
        device.launch(1, [=] {
            Kernel kernel(16 * 64 * sizeof(float));
            const LocalTensor<float> sums = kernel.scratch<float>(64);
            for (int strip = 0; strip < 4; strip++) {
                const int outer = strip / 2, first = strip % 2 * 64, columns = strip % 2 == 0 ? 64 : 6;
                const auto rows = rows_of<float>(16, columns, (70 - columns) * 4, broken ? 0 : (64 - columns) / 8);
                LocalTensor<float> tile = kernel.load(global<float>(x, outer * 16 * 70 + first), rows);
                sum_columns(sums, tile, 16, 64);
                kernel.in.FreeTensor(tile);
                kernel.store(global<float>(y, outer * 70 + first), sums, columns);
            }
        });
        device.expect_near<float>(y, sums_of(values, 16, 70), {});
        return device.report();
    };
    expect_clean(check(kMended));
    expect_error(check(kBroken), "unwritten", "48 bytes of y, the first at byte 256", -1);
    expect_wrong_result(check(kBroken), "y[64]");
}

void every_chunk_rereads_the_first(void **)
{
    const auto check = [](bool broken) {
        const std::vector<float> values = random_values<float>(2 * 5000 * 64, -9, 9);
        Device device(chip());
        GM_ADDR x = device.input("x", values);
        GM_ADDR y = device.output<float>("y", 2 * 64);
        device.launch(2, [=] {
            Kernel kernel(250 * 64 * sizeof(float));
            const LocalTensor<float> total = kernel.filled(64, 0.0f), part = kernel.scratch<float>(64);
            for (int start = 0; start < 5000; start += 250) {
                const int64_t row = GetBlockIdx() * 5000 + (broken ? 0 : start);
                LocalTensor<float> tile = kernel.load(global<float>(x, row * 64), rows_of<float>(250, 64));
                sum_columns(part, tile, 250, 64);
                Add(total, total, part, 64);
                kernel.in.FreeTensor(tile);
            }
            kernel.store(global<float>(y, GetBlockIdx() * 64), total, 64);
        });
        device.expect_read_once(x);
        device.expect_near<float>(y, sums_of(values, 5000, 64), {});
        return device.report();
    };
    expect_clean(check(kMended));
    const Report report = check(kBroken);
    expect_error(report, "coverage", "2432000 of the 2560000 bytes of x are never read, the first at byte 64000", 0);
    expect_error(report, "coverage", "128000 of the 2560000 bytes of x are read more than once", 0);
    expect_wrong_result(report, "results are wrong");
}

// 57 rows on 56 cores, two each.
void rounded_up_share_runs_past_the_end(void **)
{
    const auto check = [](bool broken) {
        Device device(chip());
        GM_ADDR x = device.input("x", std::vector<float>(57 * 64));
        device.launch(56, [=] {
            const int64_t first = GetBlockIdx() * 2, rows = broken ? 2 : std::min<int64_t>(2, 57 - first);
            if (rows <= 0)
                return;
            Kernel kernel;
            LocalTensor<float> tile = kernel.in.AllocTensor<float>();
            blame_next_line();
            DataCopyPad(tile, global<float>(x, first * 64), rows_of<float>(rows, 64), {});
            kernel.in.FreeTensor(tile);
        });
        device.expect_read_once(x);
        return device.report();
    };
    expect_clean(check(kMended));
    assert_int_equal(check(kMended).cores[29].in.bytes, 0);
    expect_error(check(kBroken), "gm-bounds", "reads 512 bytes at byte 14336 of x, which has 14592");
    assert_int_equal(check(kBroken).findings[0].core, 28);
}

// Four cores each leave 12 partial sums in a row of 16, and the last phase reads them as if the rows were dense.
void partials_are_read_with_the_wrong_stride(void **)
{
    const auto check = [](bool broken) {
        Device device(chip());
        GM_ADDR y = device.output<float>("y", 12);
        GM_ADDR workspace = device.workspace(4 * 16 * sizeof(float));
        device.launch(4, [=] {
            Kernel kernel;
            const LocalTensor<float> sums = kernel.filled(16, static_cast<float>(GetBlockIdx()));
            kernel.store(global<float>(workspace, GetBlockIdx() * 16), sums, 12);
            SyncAll();
            if (GetBlockIdx() != 0)
                return;
            LocalTensor<float> partials = kernel.load(global<float>(workspace), rows_of<float>(4, 12, broken ? 0 : 16));
            sum_columns(sums, partials, 4, 16);
            kernel.in.FreeTensor(partials);
            kernel.store(global<float>(y), sums, 12);
        });
        device.expect_near<float>(y, std::vector<double>(12, 6), {});
        return device.report();
    };
    expect_clean(check(kMended));
    expect_error(check(kBroken), "unwritten", "global memory that no core had written", -1);
    expect_wrong_result(check(kBroken), "y[0]");
}

void system_workspace_is_left_out(void **)
{
    const auto check = [](bool broken) {
        Device device(chip());
        GM_ADDR workspace = device.workspace(4 + (broken ? 0 : chip().system_workspace_bytes));
        device.launch(1, [=] {
            Kernel kernel;
            blame_next_line();
            kernel.store(global<float>(GetUserWorkspace(workspace)), kernel.filled(8, 1.0f), 1);
        });
        return device.report();
    };
    expect_clean(check(kMended));
    const Report report = check(kBroken);
    expect_finding(report, Severity::Warning, "gm-bounds", "16777216 bytes, but the workspace has only 4", blamed_line);
    expect_error(report, "gm-bounds", "at byte 16777216 of the workspace, which has 4", -1);
}

// Axis 0 of float [1, 4, 1, 2, 3] leaves 24 outputs. The tiling reduces every axis but the last.
void wrong_axes(void **)
{
    const auto check = [](bool broken) {
        const std::vector<float> values = random_values<float>(24, 1, 9);
        Device device(chip());
        GM_ADDR x = device.input("x", values);
        GM_ADDR y = device.output<float>("y", 24);
        const uint32_t rows = broken ? 8 : 1, columns = 24 / rows;
        device.launch(1, [=] {
            Kernel kernel;
            LocalTensor<float> tile = kernel.load(global<float>(x), rows_of<float>(rows, columns));
            const LocalTensor<float> sums = kernel.scratch<float>(24);
            sum_columns(sums, tile, rows, (columns + 7) / 8 * 8);
            kernel.in.FreeTensor(tile);
            kernel.store(global<float>(y), sums, columns);
        });
        device.expect_written_once(y);
        device.expect_near<float>(y, sums_of(values, 1, 24), {});
        return device.report();
    };
    expect_clean(check(kMended));
    expect_error(check(kBroken), "unwritten", "84 of the 96 bytes of y are never written", 0);
}

void int32_is_accumulated_in_float(void **)
{
    const auto check = [](bool broken) {
        constexpr int kRows = 345812, kChunk = 1000;
        const std::vector<int32_t> values = random_values<int32_t>(kRows * 13, 0, 1000);
        Device device(chip());
        GM_ADDR x = device.input("x", values);
        GM_ADDR y = device.output<int32_t>("y", 13);
        device.launch(1, [=] {
            Kernel kernel(kChunk * 16 * sizeof(int32_t));
            const LocalTensor<int32_t> total = kernel.filled(16, 0), part = kernel.scratch<int32_t>(16);
            const LocalTensor<float> wide_total = kernel.filled(16, 0.0f), wide_part = kernel.scratch<float>(16);
            for (int first = 0; first < kRows; first += kChunk) {
                const int rows = std::min(kChunk, kRows - first);
                LocalTensor<int32_t> tile = kernel.load(global<int32_t>(x, first * 13), rows_of<int32_t>(rows, 13));
                sum_columns(part, tile, rows, 16);
                kernel.in.FreeTensor(tile);
                Add(total, total, part, 13);
                Cast(wide_part, part, RoundMode::CAST_RINT, 13);
                Add(wide_total, wide_total, wide_part, 13);
            }
            if (broken)
                Cast(total, wide_total, RoundMode::CAST_RINT, 13);
            kernel.store(global<int32_t>(y), total, 13);
        });
        device.expect_near<int32_t>(y, sums_of(values, kRows, 13), {});
        return device.report();
    };
    expect_clean(check(kMended));
    expect_wrong_result(check(kBroken), "results are wrong");
}

enum class HalfSum { DownColumns, AlongRows, Widened };

Report sum_halves(HalfSum how)
{
    // Past 2048, half holds no odd numbers. The sums cancel down to where it does.
    std::vector<half> values = random_values<half>(16 * 128, 200, 215);
    for (size_t i = 0; i < values.size(); i++)
        values[i] = i % 128 < 64 ? values[i] : half(-values[i]);
    Device device(chip(TR_ASCEND_A3));
    GM_ADDR x = device.input("x", values);
    GM_ADDR y = device.output<half>("y", 16);
    device.launch(1, [=] {
        Kernel kernel(16 * 128 * sizeof(half));
        LocalTensor<half> tile = kernel.load(global<half>(x), rows_of<half>(16, 128));
        const LocalTensor<half> sums = kernel.scratch<half>(128), scratch = kernel.scratch<half>(16);
        const uint32_t shape[] = {16, 128};
        if (how == HalfSum::DownColumns) {
            blame_next_line();
            ReduceSum<half, Pattern::Reduce::RA, true>(sums, tile, shape, true);
        } else if (how == HalfSum::AlongRows) {
            for (uint32_t row = 0; row < 16; row++) {
                blame_next_line();
                ReduceSum(sums[row], tile[row * 128], scratch, 128);
            }
        } else {
            const LocalTensor<float> wide = kernel.scratch<float>(16 * 128), wide_sums = kernel.scratch<float>(16);
            Cast(wide, tile, RoundMode::CAST_NONE, 16 * 128);
            sum_rows(wide_sums, wide, 16, 128);
            Cast(sums, wide_sums, RoundMode::CAST_RINT, 16);
        }
        kernel.in.FreeTensor(tile);
        kernel.store(global<half>(y), sums, 16);
    });
    device.expect_near<half>(y, sums_of(values, 128, 1), {1e-3, 0});
    return device.report();
}

void half_is_summed_as_half(void **)
{
    expect_clean(sum_halves(HalfSum::Widened));
    expect_error(sum_halves(HalfSum::DownColumns), "type", "does not take float16 on a3, only float32");
    const Report report = sum_halves(HalfSum::AlongRows);
    expect_finding(report, Severity::Warning, "half-sum", "accumulates in half", blamed_line);
    expect_wrong_result(report, "results are wrong");
}

// The values come out right on the host either way.
void tbuf_is_used_straight_after_a_copy(void **)
{
    const auto check = [](bool broken) {
        Device device(chip());
        GM_ADDR x = device.input("x", std::vector<float>(64));
        device.launch(1, [=] {
            Kernel kernel;
            const LocalTensor<float> tile = kernel.scratch<float>(64);
            DataCopyPad(tile, global<float>(x), rows_of<float>(1, 64), {});
            if (!broken) {
                const TEventID id = kernel.pipe.FetchEventID(HardEvent::MTE2_V);
                SetFlag<HardEvent::MTE2_V>(id);
                WaitFlag<HardEvent::MTE2_V>(id);
            }
            blame_next_line();
            Exp(tile, tile, 64);
        });
        return device.report();
    };
    expect_clean(check(kMended));
    expect_error(check(kBroken), "pipe-hazard", "reads 256 bytes of UB on pipe V that the DataCopyPad at ");
}

void buffer_is_freed_before_its_last_use(void **)
{
    const auto check = [](bool broken) {
        Device device(chip());
        GM_ADDR x = device.input("x", std::vector<float>(64));
        device.launch(1, [=] {
            Kernel kernel;
            LocalTensor<uint32_t> raw = kernel.load(global<uint32_t>(x), rows_of<uint32_t>(1, 64));
            const LocalTensor<float> view = raw.ReinterpretCast<float>();
            if (broken)
                kernel.in.FreeTensor(raw);
            blame_next_line();
            Abs(kernel.scratch<float>(64), view, 64);
            if (!broken)
                kernel.in.FreeTensor(raw);
        });
        return device.report();
    };
    expect_clean(check(kMended));
    expect_error(check(kBroken), "use-after-free", "uses src after the FreeTensor at ");
}

// The 1000 results of half [1, 64, 1000], at 18 columns a core.
void two_cores_write_one_block(void **)
{
    const auto check = [](int columns) {
        Device device(chip());
        GM_ADDR y = device.output<half>("y", 1000);
        device.launch((1000 + columns - 1) / columns, [=] {
            Kernel kernel;
            LocalTensor<half> results = kernel.out.AllocTensor<half>();
            Duplicate(results, half(1), columns);
            const int64_t first = GetBlockIdx() * columns, count = std::min<int64_t>(columns, 1000 - first);
            blame_next_line();
            DataCopyPad(global<half>(y, first), kernel.ready(results), rows_of<half>(1, count));
            kernel.out.FreeTensor(results);
        });
        return device.report();
    };
    expect_clean(check(32));
    expect_warning(check(18), "shared-block", "block at byte 32 of y, and core 0 writes another part");
}
} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(ub_overflows_only_at_the_real_core_count),
        cmocka_unit_test(scratch_is_missing_from_the_budget),
        cmocka_unit_test(budget_uses_the_unpadded_width),
        cmocka_unit_test(unwritten_ub_is_reduced),
        cmocka_unit_test(padding_is_counted_as_data),
        cmocka_unit_test(copy_pitch_follows_another_type),
        cmocka_unit_test(narrow_tile_has_no_row_gap),
        cmocka_unit_test(every_chunk_rereads_the_first),
        cmocka_unit_test(rounded_up_share_runs_past_the_end),
        cmocka_unit_test(partials_are_read_with_the_wrong_stride),
        cmocka_unit_test(system_workspace_is_left_out),
        cmocka_unit_test(wrong_axes),
        cmocka_unit_test(int32_is_accumulated_in_float),
        cmocka_unit_test(half_is_summed_as_half),
        cmocka_unit_test(tbuf_is_used_straight_after_a_copy),
        cmocka_unit_test(buffer_is_freed_before_its_last_use),
        cmocka_unit_test(two_cores_write_one_block),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
