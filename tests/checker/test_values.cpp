// What the calls compute.
#include "harness.h"

#include <numeric>

namespace
{
constexpr double kInf = HUGE_VAL, kNan = NAN;
using Values = std::vector<double>;

Values counting(size_t count, double first = 0)
{
    Values values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

template <typename T> GM_ADDR input_of(Device &device, const Values &values)
{
    return device.input("x", from_doubles(detail::type_of<T>(), values));
}

// Runs `body(results, input, kernel)` on UB tensors. The results start as zeros. Warnings are allowed.
template <typename To, typename From = To, typename Body>
void expect_values(const Values &values, const Values &expected, Body body, tr_ascend_chip which = TR_ASCEND_950)
{
    Device device(chip(which));
    GM_ADDR x = input_of<From>(device, values);
    GM_ADDR y = device.output<To>("y", expected.size());
    device.launch(1, [&] {
        Kernel kernel(8192, 8192);
        LocalTensor<From> input = kernel.load(global<From>(x), rows_of<From>(1, static_cast<int64_t>(values.size())));
        const LocalTensor<To> results = kernel.filled(2048, 0).ReinterpretCast<To>();
        body(results, input, kernel);
        kernel.in.FreeTensor(input);
        kernel.store(global<To>(y), results, static_cast<int64_t>(expected.size()));
    });
    device.expect_near<To>(y, expected, {std::is_same_v<To, float> ? 1e-7 : 0, 0});
    if (!device.report().ok())
        fail_msg("%s", device.report().text().c_str());
}

#define BODY(...) [&](auto y, [[maybe_unused]] auto x, [[maybe_unused]] Kernel &k) { __VA_ARGS__; }

// Copies from 1, 2, 3, ... into UB that holds -1, and stores the first `expected.size()` elements of that.
template <typename Copy> Report copied(const Values &expected, Copy copy)
{
    Device device(chip());
    GM_ADDR x = input_of<float>(device, counting(64, 1));
    GM_ADDR y = device.output<float>("y", expected.size());
    device.launch(1, [&] {
        Kernel kernel;
        const LocalTensor<float> tile = kernel.filled(64, -1.0f);
        PipeBarrier<PIPE_ALL>();
        copy(tile, global<float>(x));
        PipeBarrier<PIPE_ALL>();
        kernel.store(global<float>(y), tile, static_cast<int64_t>(expected.size()));
    });
    device.expect_near<float>(y, expected, {});
    return device.report();
}

Report padded(const Values &expected, const DataCopyExtParams &rows, const DataCopyPadExtParams<float> &padding)
{
    return copied(expected, [&](auto tile, auto x) { DataCopyPad(tile, x, rows, padding); });
}

void padding_follows_the_manual(void **)
{
    const DataCopyExtParams two_rows = rows_of<float>(2, 3, 4);
    const Report first = padded({1, 2, 3, 1, 1, 1, 1, 1, 5, 6, 7, 5}, two_rows, {false, 0, 0, 9});
    assert_true(first.ok());
    expect_finding(first, Severity::Warning, "padding", "24 bytes of y", -1);
    expect_clean(padded({9, 1, 2, 3, 9, 9, 9, 9, 9, 5, 6, 7, 9}, two_rows, {true, 1, 0, 9}));
    expect_clean(padded({1, 2, 3, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 5}, two_rows, {true, 0, 6, 9}));
    expect_error(padded({1, 2, 3, 9}, two_rows, {true, 0, 0, 9}), "unwritten", "leaves unspecified", -1);
    expect_error(padded({1, 2, 3, 9}, two_rows, {false, 0, 1, 9}), "unwritten", "leaves unspecified", -1);
    expect_clean(copied({1, 2, 3, 7, 7}, [&](auto tile, auto x) {
        SetPadValue(7.0f);
        DataCopyPad(tile, x, two_rows, {false, 0, 1, 9});
    }));
}

void strides_are_gaps(void **)
{
    const Values gapped = {1, 0, 0, 0, 0, 0, 0, 0, -1, -1, -1, -1, -1, -1, -1, -1, 4};
    expect_clean(padded(gapped, rows_of<float>(2, 1, 8, 1), {true, 0, 1, 0}));
    expect_clean(copied(gapped, [](auto tile, auto x) {
        DataCopyPad(tile, x, DataCopyParams{2, 4, 8, 1}, DataCopyPadParams{true, 0, 1, 0});
    }));
    expect_clean(copied({1, 2, 2}, [](auto tile, auto x) {
        DataCopyPad(tile, x, DataCopyParams{1, 4, 0, 0}, DataCopyPadParams{true, 0, 1, 0x40000000});
    }));
    expect_clean(padded({1, 0, 0, 0, 0, 0, 0, 0, 1}, rows_of<float>(2, 1, -4), {true, 0, 1, 0}));
    expect_clean(copied({1, 2, 3, 5, 6, 7, 9, 9, -1}, [](auto tile, auto x) {
        DataCopyPad<float, PaddingMode::Compact>(tile, x, rows_of<float>(2, 3, 4), {true, 0, 0, 9});
    }));
    assert_true(copied({1, 2, 3, 4, 5, 6, 7, 8, 17}, [](auto tile, auto x) { DataCopy(tile, x, {2, 1, 1, 0}); }).ok());
    assert_true(copied({1, 2, 3, 4, 5, 6, 7, 8, -1}, [](auto tile, auto x) { DataCopy(tile, x, 15); }).ok());
}

void a_copy_out_writes_only_its_rows(void **)
{
    const std::vector<float> before(7, -1);
    Device device(chip());
    GM_ADDR x = input_of<float>(device, counting(24));
    GM_ADDR y = device.in_out("y", before.data(), before.size() * sizeof(float));
    device.launch(1, [&] {
        Kernel kernel;
        LocalTensor<float> tile = kernel.load(global<float>(x), rows_of<float>(1, 24));
        PipeBarrier<PIPE_ALL>();
        DataCopyPad(global<float>(y, 1), tile, rows_of<float>(2, 2, 1, 4));
        kernel.in.FreeTensor(tile);
    });
    device.expect_near<float>(y, {-1, 0, 1, -1, 16, 17, -1}, {});
    expect_clean(device.report());
}

void first_element_padding_is_harmless_to_max(void **)
{
    Device device(chip());
    GM_ADDR x = input_of<float>(device, {-3, -2, -5});
    float greatest = 0;
    device.launch(1, [&] {
        Kernel kernel;
        LocalTensor<float> tile = kernel.load(global<float>(x), rows_of<float>(1, 3));
        const LocalTensor<float> result = kernel.scratch<float>(8);
        ReduceMax(result, tile, kernel.scratch<float>(8), 8);
        greatest = result.GetValue(0);
        kernel.in.FreeTensor(tile);
    });
    expect_clean(device.report());
    assert_true(greatest == -2);
}

void elementwise_calls(void **)
{
    const Values pairs = {6, -1, 0, 0, 0, 0, 0, 0, 3, 4};
    expect_values<float>(pairs, {9, 3}, BODY(Add(y, x, x[8], 2)));
    expect_values<float>(pairs, {3, -5}, BODY(Sub(y, x, x[8], 2)));
    expect_values<float>(pairs, {18, -4}, BODY(Mul(y, x, x[8], 2)));
    expect_values<float>(pairs, {2, -0.25}, BODY(Div(y, x, x[8], 2)));
    expect_values<float>(pairs, {7, 0, 0}, BODY(Adds(y, x, 1.0f, 2)));
    expect_values<float>(pairs, {6, 2}, BODY(Maxs(y, x, 2.0f, 2)));
    expect_values<float>(pairs, {6, 1}, BODY(Abs(y, x, 2)));
    expect_values<float>(pairs, {6, 0}, BODY(Relu(y, x, 2)));
    expect_values<float>({0, 1, 100, -kInf}, {1, M_E, kInf, 0}, BODY(Exp(y, x, 4)));
    expect_values<float>({1, 2, 0, -1}, {0, M_LN2, -kInf, kNan}, BODY(Ln(y, x, 4)));
    expect_values<float>({4, -1}, {2, kNan}, BODY(Sqrt(y, x, 2)));
    expect_values<float>({4}, {0.5}, BODY(Rsqrt(y, x, 1)));
    expect_values<float>({4}, {0.25}, BODY(Reciprocal(y, x, 1)));
    expect_values<half>({2048, 65504}, {2048, 65504}, BODY(Adds(y, x, half(1), 2)));
    expect_values<half>({40000}, {kInf}, BODY(Add(y, x, x, 1)));
    expect_values<int32_t>(pairs, {3, -5}, BODY(Sub(y, x, x[8], 2)));
    expect_values<int32_t>(pairs, {2, 0}, BODY(Div(y, x, x[8], 2)));
    expect_values<int32_t>(pairs, {3, -1}, BODY(Min(y, x, x[8], 2)));
    expect_values<int32_t>(pairs, {6, 1}, BODY(Abs(y, x, 2)));
    expect_values<int16_t>({20000}, {-25536}, BODY(Muls(y, x, int16_t{2}, 1)));
}

void max_and_min_spread_nan_and_order_zeros(void **)
{
    const Values pairs = {kNan, 1, 0.0, -0.0, 0, 0, 0, 0, 1, kNan, -0.0, 0.0};
    expect_values<float>(pairs, {kNan, kNan, kInf, kInf}, BODY(Max(y, x, x[8], 4); Reciprocal(y, y, 4)));
    expect_values<float>(pairs, {kNan, kNan, -kInf, -kInf}, BODY(Min(y, x, x[8], 4); Reciprocal(y, y, 4)));
    expect_values<float>({1, kNan, 3}, {kNan}, BODY(ReduceMax(y, x, y[8], 3)));
}

void repeat_forms_follow_masks_and_strides(void **)
{
    const Values x128 = counting(128);
    expect_values<float>(x128, {1, 2, 0, 0, 0, 0, 0, 0, 65, 66, 0}, BODY(Adds(y, x, 1.0f, 2, 2, {1, 1, 1, 8})));
    expect_values<float>(x128, {0, 1, 2, 3, 4, 5, 6, 7, 16, 0}, BODY(Abs(y, x, 9, 1, {1, 2, 8, 8})));
    uint64_t bits[2] = {0b1010, 0};
    expect_values<float>(x128, {0, 5, 0, 5, 0}, BODY(Duplicate(y, 5.0f, bits, 1, 1, 8)));
    uint64_t high_bits[2] = {0, 2};
    Values one_lane(66);
    one_lane[65] = 65;
    expect_values<half>(x128, one_lane, BODY(Abs(y, x, high_bits, 1, {})));
    expect_values<float, half>(x128, x128, BODY(Cast(y, x, RoundMode::CAST_NONE, 64, 2, {1, 1, 8, 4})));
    expect_values<float>(x128, {64, 66}, BODY(Add(y, x, y, 2, 2, {1, 1, 1, 0, 8, 0})));

    // Subtracting each row's own value, as a softmax does.
    Values centred(128);
    for (int i = 0; i < 128; i++)
        centred[i] = i - (i < 64 ? 0 : 1);
    expect_values<float>(x128, centred, BODY(Brcb(y[512], x, 1, {}); Sub(y, x, y[512], 64, 2, {1, 1, 0, 8, 8, 1})));
}

template <typename To, typename From> void expect_cast(RoundMode mode, const Values &values, const Values &expected)
{
    expect_values<To, From>(values, expected, BODY(Cast(y, x, mode, static_cast<uint32_t>(values.size()))));
}

void casts_round_as_asked(void **)
{
    const Values halves = {0.5, 1.5, -2.5, 2.7};
    expect_cast<int32_t, float>(RoundMode::CAST_RINT, halves, {0, 2, -2, 3});
    expect_cast<int32_t, float>(RoundMode::CAST_ROUND, halves, {1, 2, -3, 3});
    expect_cast<int32_t, float>(RoundMode::CAST_FLOOR, halves, {0, 1, -3, 2});
    expect_cast<int32_t, float>(RoundMode::CAST_CEIL, halves, {1, 2, -2, 3});
    expect_cast<float, float>(RoundMode::CAST_TRUNC, halves, {0, 1, -2, 2});
    expect_cast<int32_t, float>(RoundMode::CAST_RINT, {3e9, -3e9, kNan}, {2147483647, -2147483648.0, 0});
    expect_cast<uint8_t, half>(RoundMode::CAST_RINT, {2.5, 3.5, 300, -1, kNan}, {2, 4, 255, 0, 0});
    expect_cast<half, int8_t>(RoundMode::CAST_NONE, {-128, 127}, {-128, 127});

    const Values edges = {2049, 2051, -2049, 65520, 0x1p-25, 0x1.8p-24};
    expect_cast<half, float>(RoundMode::CAST_RINT, edges, {2048, 2052, -2048, kInf, 0, 0x1p-23});
    expect_cast<half, float>(RoundMode::CAST_ROUND, edges, {2050, 2052, -2050, kInf, 0x1p-24, 0x1p-23});
    expect_cast<half, float>(RoundMode::CAST_FLOOR, edges, {2048, 2050, -2050, 65504, 0, 0x1p-24});
    expect_cast<half, float>(RoundMode::CAST_ODD, edges, {2050, 2050, -2050, 65504, 0x1p-24, 0x1p-24});
    expect_cast<bfloat16_t, float>(RoundMode::CAST_RINT, {257, 259, kNan, 3.4e38}, {256, 260, kNan, kInf});
}

void every_half_converts_exactly(void **)
{
    for (int bits = 0; bits < 0x7c00; bits++) {
        const int exponent = bits >> 10, fraction = bits & 1023;
        const auto value =
            static_cast<float>(std::ldexp(exponent == 0 ? fraction : 1024 + fraction, std::max(exponent, 1) - 25));
        const float tie = value + std::ldexp(1.0f, std::max(exponent, 1) - 26);
        assert_int_equal(half(value).bits, bits);
        assert_true(static_cast<float>(half(-value)) == -value);
        assert_int_equal(half(tie).bits, bits + bits % 2);
        assert_int_equal(half(std::nextafter(tie, 0.0f)).bits, bits);
        assert_int_equal(half(std::nextafter(tie, HUGE_VALF)).bits, bits + 1);
    }
}

void count_sums_follow_each_chips_order(void **)
{
    // Four repeats whose sums are 2048, 1, 1 and 1. One after another, half loses every 1.
    Values values(4 * 128);
    values[0] = 2048, values[128] = values[256] = values[384] = 1;
    expect_values<half>(values, {2048}, BODY(ReduceSum(y, x, y[16], 512)), TR_ASCEND_A2);
    expect_values<half>(values, {2050}, BODY(ReduceSum(y, x, y[16], 512)), TR_ASCEND_950);
    expect_values<half>(values, {2050}, BODY(ReduceSum(y, x, y[16], 128, 4, 8)), TR_ASCEND_A2);
    expect_values<half>({2048, 1, 1, 1}, {2050}, BODY(ReduceSum(y, x, y[16], 4)), TR_ASCEND_A2);
    for (const int count : {1, 63, 64, 65, 1001})
        expect_values<int32_t>(counting(count, 1), {count * (count + 1) / 2.0}, BODY(ReduceSum(y, x, y[8], count)));
}

void extremes_give_the_first_index(void **)
{
    Values values = counting(200);
    values[70] = values[150] = 500;
    expect_values<int32_t>(values, {500, 70}, BODY(ReduceMax(y, x, y[8], 200, true)));
    expect_values<int32_t>({4, -1, -1}, {-1, 1}, BODY(ReduceMin(y, x, y[8], 3, true)));
    expect_values<float>(values, {129}, BODY(ReduceMax(y, x, y[8], 2, 2, 16)));
}

void pattern_calls_step_by_each_chips_pitch(void **)
{
    using namespace Pattern::Reduce;
    const uint32_t shape[] = {2, 3}, wide[] = {3, 72};
    const Values values = counting(216, 1);
    expect_values<float>(values, {6, 30}, BODY(ReduceSum<float, AR>(y, x, shape, true)), TR_ASCEND_A2);
    expect_values<float>(values, {6, 15}, BODY(ReduceSum<float, AR>(y, x, shape, true)), TR_ASCEND_950);
    expect_values<float>(values, {9, 20, 33}, BODY(ReduceProd<float, RA>(y, x, shape, true)), TR_ASCEND_950);
    expect_values<float>(values, {5, 6, 7}, BODY(ReduceMean<float, RA>(y, x, shape, true)), TR_ASCEND_A2);
    expect_values<float>(values, {2628, 7812, 12996}, BODY(ReduceSum<float, AR>(y, x, wide, true)));
    expect_values<int8_t>({-1, 2, 3, 4, -5, 6}, {-1, -5}, BODY(ReduceMin<int8_t, AR>(y, x, shape, false)));
    const Values flags = {1, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0};
    expect_values<float>(flags, {1, 1, 0}, BODY(ReduceAny<float, RA>(y, x, shape, true)));
    expect_values<float>(flags, {1, 0, 0}, BODY(ReduceAll<float, RA>(y, x, shape, true)));
}

void low_level_reductions(void **)
{
    const Values values = counting(128);
    expect_values<float>(values, {3, 0, 195}, BODY(WholeReduceSum(y, x, 3, 2, 2, 1, 8)));
    expect_values<int32_t>(values, {9, 9, 73, 9}, BODY(WholeReduceMax(y, x, 10, 2, 1, 1, 8)));
    expect_values<int32_t>(values, {0, 0, 0, 64},
                           BODY(WholeReduceMin(y, x, 10, 2, 1, 1, 8, ReduceOrder::ORDER_INDEX_VALUE)));
    expect_values<float>(values, {28, 17, 0}, BODY(BlockReduceSum(y, x, 1, 10, 1, 1, 8)));
    expect_values<float>(values, {1, 5, 9, 0}, BODY(ReducePairElem<ReduceType::SUM>(y, x, 6, 1, 1, 1, 8)));
}

void doubles_reach_the_ends_of_64_bit_types(void **)
{
    const Values large = {0, 0x1p63, 0x1.8p63}, negative = {-0x1p63, -1};
    assert_true(to_doubles(TR_UINT64, from_doubles(TR_UINT64, large).data(), large.size()) == large);
    assert_true(to_doubles(TR_INT64, from_doubles(TR_INT64, negative).data(), negative.size()) == negative);
}
} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(padding_follows_the_manual),
        cmocka_unit_test(strides_are_gaps),
        cmocka_unit_test(a_copy_out_writes_only_its_rows),
        cmocka_unit_test(first_element_padding_is_harmless_to_max),
        cmocka_unit_test(elementwise_calls),
        cmocka_unit_test(max_and_min_spread_nan_and_order_zeros),
        cmocka_unit_test(repeat_forms_follow_masks_and_strides),
        cmocka_unit_test(casts_round_as_asked),
        cmocka_unit_test(every_half_converts_exactly),
        cmocka_unit_test(count_sums_follow_each_chips_order),
        cmocka_unit_test(extremes_give_the_first_index),
        cmocka_unit_test(pattern_calls_step_by_each_chips_pitch),
        cmocka_unit_test(low_level_reductions),
        cmocka_unit_test(doubles_reach_the_ends_of_64_bit_types),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
