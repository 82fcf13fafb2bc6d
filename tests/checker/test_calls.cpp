// The values and rules of the mask register, atomics, the data cache, selections and the high-level calls.
#include "bench.h"

#include <ascendc/host_api/tiling/template_argument.h>
#include <tiling/tiling_api.h>

namespace
{
using Values = std::vector<double>;
using Floats = LocalTensor<float>;
constexpr tr_ascend_chip kA2 = TR_ASCEND_A2;

// A tensor of `count` elements that counts up from `first`.
template <typename T = float> LocalTensor<T> ramp(Bench &k, uint32_t count, int first = 0, int step = 1)
{
    const LocalTensor<T> tensor = k.scratch<T>(count);
    for (uint32_t i = 0; i < count; i++)
        tensor.SetValue(i, first + step * static_cast<int>(i));
    return tensor;
}

// Compares the start of the tensor that `body` returns.
template <typename Body> void expect_values(const Values &expected, Body body, tr_ascend_chip which = kA2)
{
    Values actual;
    const auto read = [&](Bench &k) {
        const auto tensor = body(k);
        for (uint32_t i = 0; i < expected.size(); i++)
            actual.push_back(tensor.GetValue(i));
    };
    expect_clean(run(read, which));
    for (size_t i = 0; i < expected.size(); i++)
        if (!(std::fabs(actual[i] - expected[i]) <= 1e-6 * std::fabs(expected[i])))
            fail_msg("element %zu is %.9g, not %.9g", i, actual[i], expected[i]);
}

// For a body that leaves its result in `t`, which starts as 0, 1, 2 and so on.
#define INTO(T, ...)                                                                                                   \
    [&](Bench &k) {                                                                                                    \
        const LocalTensor<T> t = ramp<T>(k, 256);                                                                      \
        __VA_ARGS__;                                                                                                   \
        return t;                                                                                                      \
    }

void the_mask_register_outlasts_a_call(void **)
{
    expect_values({10, 1, 12, 3},
                  INTO(float, SetVectorMask<float>(0, 5); Adds<float, false>(t, t, 10, MASK_PLACEHOLDER, 1, {})));
    expect_values({20, 21, 2}, INTO(float, Adds(t, t, 10.0f, 2, 1, {}); Adds<float, false>(t, t, 10, 64, 1, {})));
    // On A2, a count form leaves every lane chosen.
    expect_values({10, 11}, INTO(float, SetVectorMask<float>(1); Abs(t, t, 8); Adds<float, false>(t, t, 10, 1, 1, {})));
    expect_error(run(LINE(SetVectorMask<float>(65))), "range", "mask length of 65");
}

void a_counter_mask_sets_the_repeats(void **)
{
    const auto count = [](int elements) { SetMaskCount(), SetVectorMask<float, MaskMode::COUNTER>(elements); };
    expect_values({2016, 6112, 257, 3},
                  INTO(float, count(130); WholeReduceSum<float, false>(t, t, 0, 1, 1, 1, 8); SetMaskNorm()));
    expect_values({-64, -65, 66}, [&](Bench &k) {
        const Floats t = ramp(k, 72);
        count(66), Muls<float, false>(t, t, -1, MASK_PLACEHOLDER, 9, {}), SetMaskNorm();
        return t[64];
    });
    expect_error(run(LINE(count(65); Abs<float, false>(k.bare(64), k.bare(), 0, 1, {}))), "ub-bounds", "0 to 260");
    expect_warning(run(LINE(SetMaskCount())), "mode", "still in force");
}

void compound_and_bitwise_calls_compute(void **)
{
    expect_values({16, 19, 22}, INTO(float, Axpy(t, t[8], 2.0f, 8)));
    expect_values({1.5, 3}, INTO(float, Axpy(t, ramp<half>(k, 16, 3), half(0.5), 8)));
    expect_values({128, 154}, INTO(float, MulAddDst(t, t[8], t[16], 8)));
    expect_values({16, 26}, INTO(float, FusedMulAdd(t, t[8], t[16], 8)));
    expect_values({-1, -0.5, 0, 1}, INTO(float, LeakyRelu(t, ramp(k, 8, -2), 0.5f, 8)));
    expect_values({-3, -2, -2}, INTO(int32_t, ShiftRight(t, ramp<int32_t>(k, 8, -5), 1, 8)));
    expect_values({0, 8, 16}, INTO(uint32_t, ShiftLeft(t, t, 3U, 8)));
    expect_values({-1, -2, -3, -4}, INTO(int16_t, And(t, t, t[16], 16); Not(t, t, 16)));
    expect_values({8, 9, 2}, INTO(float, Copy(t, t[8], 2, 1, {})));
    expect_values({-2, -1, 0}, INTO(float, CreateVecIndex(t, -2.0f, 8)));
    expect_values({1.5, 2},
                  INTO(half, SetDeqScale(half(0.5)); Cast(t, ramp<int32_t>(k, 8, 3), RoundMode::CAST_NONE, 8)));
    expect_error(run(LINE(Cast(k.scratch<half>(16), ramp<int32_t>(k, 8), RoundMode::CAST_NONE, 8))), "mode",
                 "nothing has set");
}

void reductions_leave_an_accumulator_and_an_index(void **)
{
    expect_values({45}, INTO(float, ReduceSum(t[16], t, t[32], 10); t.SetValue(0, GetAccVal<float>())));
    expect_error(run(LINE(GetAccVal<float>())), "mode", "follows no ReduceSum");
    expect_values({67}, [](Bench &k) {
        const Floats result = k.bare();
        ReduceMax(result, ramp(k, 128), k.bare(), 4, 2, 8, true);
        return result.ReinterpretCast<int32_t>()[1];
    });
}

void compare_makes_bits_that_select_reads(void **)
{
    constexpr SELMODE kScalar = SELMODE::VSEL_TENSOR_SCALAR_MODE;
    expect_values({0xff, 0x03, 0}, INTO(uint8_t, CompareScalar(t, ramp(k, 64), 10.0f, CMPMODE::LT, 64)));
    expect_values({0xe0, 0xff},
                  INTO(uint8_t, Compare(ramp(k, 64), k.filled(64, 5.0f), CMPMODE::GE, 64, {}); GetCmpMask(t)));
    // Five lanes are data. The unwritten ones beside them spoil nothing.
    expect_values({-1, -1, 2, 3, 4}, [](Bench &k) {
        const Floats t = k.bare();
        const LocalTensor<uint8_t> bits = k.scratch<uint8_t>(32);
        CreateVecIndex(t, 0.0f, 5);
        Compare(bits, t, k.filled(64, 1.0f), CMPMODE::GT, 64);
        Select(t, bits, t, -1.0f, kScalar, 5);
        return t;
    });
    const auto second_repeat = [](SELMODE mode) {
        return [=](Bench &k) {
            const Floats t = ramp(k, 128);
            Select(t, ramp<uint32_t>(k, 8, 1), t, k.filled(128, -1.0f), mode, 128);
            return t[64];
        };
    };
    expect_values({64, 65, -1}, second_repeat(SELMODE::VSEL_TENSOR_TENSOR_MODE));
    expect_values({64, -1, -1}, second_repeat(SELMODE::VSEL_CMPMASK_SPR));
    const auto bits = [](Bench &k) { return k.scratch<uint8_t>(32); };
    expect_warning(run(LINE(Compares(bits(k), k.bare(), 0.0f, CMPMODE::EQ, 100)), kA2), "alignment",
                   "compares only 64");
    expect_error(run(LINE(Compares(bits(k), k.scratch<int32_t>(64), 0, CMPMODE::LT, 64)), kA2), "type",
                 "only with CMPMODE::EQ");
    expect_error(run(LINE(Floats t = ramp(k, 8); Select(t, bits(k), t, 0.0f, kScalar, 8); t.GetValue(0))), "unwritten",
                 "nothing has written");
}

void gathers_follow_offsets_and_patterns(void **)
{
    uint64_t kept = 0;
    expect_values({107, 106, 105}, INTO(float, Gather(t, ramp(k, 8, 100), ramp<uint32_t>(k, 8, 24, -4), 4, 3)));
    expect_error(run(LINE(Gather(k.bare(), k.bare(8), ramp<uint32_t>(k, 8, 0, 4), 4, 8))), "ub-bounds", "32 to 36");
    expect_error(run(LINE(Gather(k.bare(), k.bare(), ramp<uint32_t>(k, 8), 0, 8))), "alignment", "at byte 1");
    expect_values({56, 57}, INTO(float, Gatherb(t, ramp(k, 64), ramp<uint32_t>(k, 8, 224, -32), 1, {})));
    expect_values({1, 3, 5}, INTO(float, GatherMask(t, t, 2, false, 0, {1, 2, 8, 0}, kept)));
    assert_int_equal(kept, 64);
    expect_values({0, 2, 8, 10, 4},
                  INTO(float, GatherMask(t, t, ramp<uint32_t>(k, 8, 0x85), true, 4, {1, 2, 1, 0}, kept)));
    assert_int_equal(kept, 4);
}

void brcb_of_bytes_covers_a_whole_repeat(void **)
{
    expect_error(run(LINE(Brcb(k.scratch<uint8_t>(224), ramp<uint8_t>(k, 8), 1, {}))), "ub-bounds", "0 to 256");
}

void a_sliced_copy_takes_bursts_from_rows(void **)
{
    // Elements 2 to 9 of rows 0 and 2, in rows of 20.
    const SliceInfo from[] = {{2, 9, 0, 1, 20}, {0, 2, 1, 1, 3}}, to[] = {{0, 7, 0, 1, 8}, {0, 1, 0, 1, 2}};
    expect_values({2, 3, 4, 5, 6, 7, 8, 9, 42}, [&](Bench &k) {
        k.store(k.w, ramp(k, 64), 64);
        PipeBarrier<PIPE_ALL>();
        const Floats t = k.bare();
        DataCopy(t, k.w, to, from, 2);
        return t;
    });
    expect_error(run(LINE(DataCopy(k.bare(), k.x, to, from, 1); DataCopy(k.bare(8), k.x, to, from, 2))), "ub-bounds",
                 "32 to 64");
}

void high_level_calls_compute(void **)
{
    const uint32_t two_by_three[] = {2, 3}, column[] = {2, 1}, two_by_eight[] = {2, 8}, row[] = {1, 8};
    expect_values({4, 9, 16}, INTO(float, Power(t, ramp(k, 8, 2), 2.0f, 8)));
    expect_values({9, 27}, INTO(int32_t, Power(t, 3, ramp<int32_t>(k, 8, 2))));
    expect_values({0.5, 1 / (1 + std::exp(-1))}, INTO(float, Sigmoid(t, ramp(k, 8))));
    expect_values({-1, 0, 1}, INTO(float, Sign(t, ramp(k, 8, -5, 5), 8)));
    expect_values({5, 5, 5, 6, 6, 6, 6}, INTO(float, BroadCast<float, 2, 1>(t, ramp(k, 8, 5), two_by_three, column)));
    expect_values({5, 6, 7, 8, 9, 10, 11, 12, 5},
                  INTO(float, Broadcast<float, 2, 0>(t, ramp(k, 8, 5), two_by_eight, row)));
    expect_values({3, 27}, INTO(float, Sum(t, ramp(k, 16), {2, 8, 3})));
    expect_values({1, 9}, INTO(float, Mean(t, ramp(k, 16), {2, 8, 3})));
    const double e = std::exp(1);
    expect_values({1 / (1 + e), e / (1 + e)}, INTO(float, SoftMax(t, t, SoftMaxTiling(), {2, 8, 2, 2})));
    expect_values({1 + 1 / e}, INTO(float, SoftMax(k.bare(), t, k.bare(), ramp(k, 8), SoftMaxTiling(), {1, 8, 1, 2})));
    expect_values({0, 7}, INTO(float, t.SetValue(1, 7); AdjustSoftMaxRes(t, ramp<float>(k, 8), 1, 9.0f, {1, 8, 1, 8})));
    expect_values({9, 9}, INTO(float, AdjustSoftMaxRes(t, ramp<float>(k, 8), 0, 9.0f, {1, 8, 1, 8})));
    const RmsNormTiling tiling{1, 1, 8, 2, 0.5f};
    expect_values({6 / std::sqrt(13), 12 / std::sqrt(13)},
                  INTO(float, RmsNorm(t, ramp(k, 8, 3), ramp(k, 8, 2), 0.5f, tiling)));
}

void high_level_calls_check_their_operands(void **)
{
    const uint32_t shape[] = {2, 3}, row[] = {1, 3};
    Floats t;
    const auto with = [&](const std::function<void(Bench &)> &body) {
        return run([&](Bench &k) { t = ramp(k, 64), body(k); }, kA2);
    };
    expect_error(with(LINE(Power(k.bare(), t, 2.0f, k.scratch<uint8_t>(1504), 8))), "scratch", "needs 1536");
    expect_error(with(LINE(Tanh(t[8], t, 16))), "overlap", "dst and src");
    expect_warning(with(LINE(Tanh(t, t, 16))), "overlap", "in place");
    expect_error(with(LINE(BroadCast<float, 2, 0>(k.bare(), t, shape, row))), "alignment", "row of 12 bytes");
    expect_error(with(LINE(BroadCast<float, 2, 1>(k.bare(), t, shape, row))), "range", "cannot stretch 1 x 3");
    expect_error(with(LINE(SoftMax(t, t, SoftMaxTiling(), {1, 8, 1, 2}); t.GetValue(2))), "unwritten",
                 "leaves unspecified");

    // What the host asks for is just enough.
    const uint32_t least = GetSoftMaxMinTmpSize({4, 16}, 4, false);
    SoftMaxTiling tiling;
    SoftMaxTilingFunc({4, 16}, 4, least, tiling);
    assert_true(tiling.splitM == 1 && tiling.rangeM == 4 && tiling.srcSize == 64);
    expect_clean(with(LINE(SoftMax(t, t, k.scratch<uint8_t>(least), tiling))));
    expect_error(with(LINE(SoftMax(t, t, k.scratch<uint8_t>(least - 32), tiling))), "scratch", "needs 352");
}

void static_tensors_are_bounded_and_ordered(void **)
{
    const auto check = [](const std::function<void(Floats, Floats, GlobalTensor<float>)> &body) {
        Device device(chip());
        GM_ADDR x = device.input("x", std::vector<float>(8, 1));
        device.launch(1, [&] {
            LocalMemAllocator<Hardware::UB> allocator;
            const Floats first = allocator.Alloc<float, 5>();
            body(first, allocator.Alloc<float>(8), global<float>(x));
        });
        return device.report();
    };
#define STATIC(...)                                                                                                    \
    (blamed_line = __LINE__, []([[maybe_unused]] Floats a, [[maybe_unused]] Floats b,                                  \
                                [[maybe_unused]] GlobalTensor<float> x) { __VA_ARGS__; })
    expect_clean(check(STATIC(Duplicate(b, 1.0f, 8); Floats(TPosition::VECIN, 32, 8).GetValue(7))));
    expect_error(check(STATIC(a.GetValue(0))), "unwritten", "nothing has written");
    expect_error(check(STATIC(Duplicate(a, 1.0f, 9))), "ub-bounds", "0 to 36");
    expect_error(check(STATIC(DataCopy(a, x, 8); Abs(b, a, 8))), "pipe-hazard", "reads 32 bytes");
    expect_error(check(STATIC(Floats(TPosition::VECIN, 253952, 8).GetSize())), "ub-budget", "253952 to 253984");
}

// Four cores combine 1, 2, 3 and 4 into memory that core 0 fills with 2.
Report combine(void (*choose)(detail::Site), bool fills, bool waits, float expected)
{
    Device device(chip(kA2));
    GM_ADDR y = device.output<float>("y", 8);
    device.launch(4, [=] {
        Kernel k;
        if (fills && GetBlockIdx() == 0)
            InitGlobalMemory(global<float>(y), 8, 2.0f);
        if (waits)
            SyncAll();
        choose(detail::Site::here());
        k.store(global<float>(y), k.filled(8, static_cast<float>(block_idx + 1)), 8);
        SetAtomicNone();
    });
    device.expect_near<float>(y, Values(8, expected), {});
    return device.report();
}

void atomics_commute_but_need_a_start(void **)
{
    expect_clean(combine(SetAtomicAdd<float>, true, true, 12));
    expect_clean(combine(SetAtomicMax<float>, true, true, 4));
    expect_clean(combine(SetAtomicMin<float>, true, true, 1));
    expect_error(combine(SetAtomicAdd<float>, true, false, 12), "race", "that core 0 writes by the InitGlobalMemory",
                 -1);
    expect_error(combine(SetAtomicAdd<float>, false, true, 10), "unwritten", "no core had written", -1);
    expect_error(combine(SetAtomicAdd<half>, true, true, 12), "mode", "combined as float16", -1);
    expect_error(run(LINE(SetAtomicAdd<int64_t>())), "type", "int64");
    expect_warning(run(LINE(SetAtomicAdd<float>())), "mode", "still in force");
    expect_error(run(LINE(Fill(k.w, 8, 1.0f); DataCopy(k.bare(), k.x, 8))), "pipe-hazard", "the Fill at");

    Values tickets;
    const auto draw =
        LINE(if (block_idx == 0) Fill(k.w, 8, 5.0f); SyncAll(); tickets.push_back(AtomicAdd(k.w.GetPhyAddr(), 1.0f)));
    expect_clean(run(draw, TR_ASCEND_950, 3));
    assert_true(tickets == Values({5, 6, 7}));
    expect_error(run(draw, kA2), "type", "only on the 950");
}

void cores_do_not_share_a_cache_line(void **)
{
    expect_error(run(LINE(k.w.SetValue(15 * block_idx, 1)), kA2, 2), "cache", "64-byte cache line at byte 0");
    expect_clean(run(LINE(k.w.SetValue(16 * block_idx, 1)), kA2, 2));
    expect_warning(run(LINE(k.w.SetValue(0, 1)), kA2, 2), "race", "same values");
    const auto copy = [](Bench &k) { k.store(k.w, k.filled(8, 1.0f), 8); };
    expect_error(run(LINE(block_idx == 0 ? copy(k) : k.w.SetValue(8, 1)), kA2, 2), "cache",
                 "writes the whole line back");
    expect_error(run(LINE(block_idx == 1 ? copy(k) : k.w.SetValue(8, 1)), kA2, 2), "cache", "will undo this", -1);
}

void a_cached_value_needs_cleaning(void **)
{
    const auto clean = [](Bench &k) { DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(k.w[3]); };
    const auto clean_all = [](Bench &k) { DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(k.x); };
    const auto publish = [](Bench &k) { block_idx == 0 ? k.w.SetValue(0, 1) : void(); };
    expect_error(run(LINE(publish(k); SyncAll(); k.w.GetValue(0)), kA2, 2), "cache", "has not written back");
    expect_clean(run(LINE(publish(k); clean(k); SyncAll(); k.w.GetValue(0)), kA2, 2));
    expect_error(run(LINE(publish(k); DataCopy(k.bare(), k.w, 8))), "cache", "may get the old value");
    expect_clean(run(LINE(publish(k); clean_all(k); DataCopy(k.bare(), k.w, 8))));
    const auto refill = [](Bench &k) { k.store(k.w, k.filled(8, 1.0f), 8), PipeBarrier<PIPE_ALL>(); };
    expect_error(run(LINE(refill(k); k.w.GetValue(0); refill(k); k.w.GetValue(1))), "cache", "may return an old value");
    expect_clean(run(LINE(refill(k); k.w.GetValue(0); refill(k); clean(k); k.w.GetValue(1))));
}

void some_rules_belong_to_one_chip(void **)
{
    const auto halves = [](Bench &k) { k.store(k.w[4 * block_idx], k.filled(8, 1.0f), 4); };
    expect_clean(run(halves, kA2, 2));
    expect_finding(run(halves, TR_ASCEND_950, 2), Severity::Warning, "shared-block", "core 0 writes another part", -1);
    const auto padded = LINE(Floats t = k.bare(); DataCopyPad(t, k.x, {1, 4, 0, 0, 0}, {true, 0, 0, 0}); t.GetValue(1));
    expect_warning(run(padded, kA2), "padding", "first element");
    expect_error(run(padded), "unwritten", "leaves unspecified");
}

void assertions_stop_a_kernel(void **)
{
    expect_clean(run(LINE(ascendc_assert(block_num == 1, "one block"); ASSERT(false))));
    expect_error(run(LINE(ascendc_assert(block_num == 2, "two blocks"))), "assert", "block_num == 2");
    expect_error(run(LINE(Trap())), "assert", "stops the kernel");
}

ASCENDC_TPL_ARGS_DECL(Example, ASCENDC_TPL_BOOL_DECL(flag, 0, 1),
                      ASCENDC_TPL_UINT_DECL(mode, 4, ASCENDC_TPL_UI_MIX, 1, 3, 5, 9));

void tiling_keys_encode_template_arguments(void **)
{
    assert_int_equal(GET_TPL_TILING_KEY(true, 4), 1 + 2 * 1);
    assert_int_equal(GET_TPL_TILING_KEY(false, 9), 2 * 3);
    assert_true(GET_TPL_TILING_KEY(false, 6) == UINT64_MAX);
}
} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(the_mask_register_outlasts_a_call),
        cmocka_unit_test(a_counter_mask_sets_the_repeats),
        cmocka_unit_test(compound_and_bitwise_calls_compute),
        cmocka_unit_test(reductions_leave_an_accumulator_and_an_index),
        cmocka_unit_test(compare_makes_bits_that_select_reads),
        cmocka_unit_test(gathers_follow_offsets_and_patterns),
        cmocka_unit_test(brcb_of_bytes_covers_a_whole_repeat),
        cmocka_unit_test(a_sliced_copy_takes_bursts_from_rows),
        cmocka_unit_test(high_level_calls_compute),
        cmocka_unit_test(high_level_calls_check_their_operands),
        cmocka_unit_test(static_tensors_are_bounded_and_ordered),
        cmocka_unit_test(atomics_commute_but_need_a_start),
        cmocka_unit_test(cores_do_not_share_a_cache_line),
        cmocka_unit_test(a_cached_value_needs_cleaning),
        cmocka_unit_test(some_rules_belong_to_one_chip),
        cmocka_unit_test(assertions_stop_a_kernel),
        cmocka_unit_test(tiling_keys_encode_template_arguments),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
