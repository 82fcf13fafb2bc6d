// Each rule of the checker, on both sides of its limit.
#include "bench.h"

#include <stdexcept>

namespace
{
void budget_is_per_chip_and_rounds_up(void **)
{
    for (const tr_ascend_chip which : {TR_ASCEND_A2, TR_ASCEND_A3, TR_ASCEND_950}) {
        const uint32_t left = chip(which).ub_bytes - 2048;
        expect_clean(run([&](Bench &k) { k.scratch<uint8_t>(left); }, which));
        expect_error(run([&](Bench &k) { k.scratch<uint8_t>(1), k.scratch<uint8_t>(left - 1); }, which), "ub-budget",
                     "32 too many", -1);
    }
}

void buffer_counts_are_limited(void **)
{
    const auto buffers = [](int count) {
        return run([=](Bench &k) {
            for (int i = 2; i < count; i++)
                k.scratch<float>(8);
        });
    };
    expect_clean(buffers(64));
    expect_error(buffers(65), "ub-budget", "65 buffers", -1);
    InQueue queue;
    expect_clean(run(LINE(k.pipe.InitBuffer(queue, 7, 32))));
    expect_error(run(LINE(k.pipe.InitBuffer(queue, 8, 32))), "queue", "9 queue buffers");
}

void one_pipe_lives_at_a_time(void **)
{
    expect_error(run(LINE(TPipe second)), "queue", "another is alive");
    expect_clean(run(LINE(k.pipe.Destroy(); TPipe second)));
    expect_error(run(LINE(k.pipe.Reset(); k.in.AllocTensor<float>())), "queue", "reset or destroyed");
}

void queues_keep_their_discipline(void **)
{
    LocalTensor<float> t;
    expect_error(run(LINE(k.in.DeQue<float>())), "queue", "empty");
    expect_error(run(LINE(InQueue().AllocTensor<float>())), "queue", "no buffers");
    expect_error(run(LINE(Abs(t, t, 8))), "queue", "no memory");
    expect_error(run(LINE(k.in.AllocTensor<float>(); k.in.AllocTensor<float>())), "queue", "hangs");
    expect_error(run(LINE(k.out.EnQue(k.in.AllocTensor<float>()))), "queue", "another queue");
    expect_error(run(LINE(k.in.EnQue(k.in.AllocTensor<float>()))), "queue", "no DeQue");
    expect_warning(run(LINE(k.in.AllocTensor<float>())), "queue", "never freed");
    const auto hold = [&](Bench &k) -> LocalTensor<float> & { return t = k.in.AllocTensor<float>(); };
    expect_error(run(LINE(k.in.FreeTensor(hold(k)); k.in.FreeTensor(t))), "queue", "already freed");
    expect_error(run(LINE(k.in.EnQue(hold(k)); k.in.FreeTensor(t))), "queue", "still in the queue");
}

void a_freed_buffer_keeps_its_bytes_for_a_while(void **)
{
    LocalTensor<float> t;
    const auto fill_and_free = [&](Bench &k, auto &queue) {
        t = queue.template AllocTensor<float>();
        Duplicate(t, 1.0f, 16);
        queue.FreeTensor(t);
        return k.bare();
    };
    expect_warning(run(LINE(auto u = fill_and_free(k, k.out); Abs(u, t, 8))), "use-after-free", "back to the queue");
    expect_error(run(LINE(auto u = fill_and_free(k, k.in); Abs(u, t, 8))), "use-after-free", "to another pipe");
    const auto take_again = [&](Bench &k) {
        const LocalTensor<float> other = fill_and_free(k, k.in);
        t = k.in.AllocTensor<float>();
        return other;
    };
    expect_warning(run(LINE(auto u = take_again(k); Abs(u, t, 16); u.GetValue(15))), "queue", "held before");
    expect_error(run(LINE(take_again(k); Duplicate(t, 0.0f, 8); t.GetValue(8))), "unwritten", "since the AllocTensor");
}

void depth_bounds_what_is_enqueued(void **)
{
    bool first = false, second = true, vacant = true;
    const Report report = run([&](Bench &k) {
        InQueue queue;
        k.pipe.InitBuffer(queue, 2, 32);
        first = queue.EnQue(queue.AllocTensor<float>()) && queue.HasTensorInQue() && queue.HasIdleBuffer();
        vacant = queue.VacantInQue();
        blame_next_line();
        second = queue.EnQue(queue.AllocTensor<float>());
    });
    assert_true(first && !second && !vacant);
    expect_error(report, "queue", "depth of 1");
}

void types_are_per_chip(void **)
{
    const auto add = [](Bench &k) {
        const LocalTensor<bfloat16_t> t = k.filled<bfloat16_t>(16, 1);
        blame_next_line();
        Add(t, t, t, 16);
    };
    expect_clean(run(add, TR_ASCEND_950));
    expect_error(run(add, TR_ASCEND_A2), "type", "bfloat16 on a2");
    expect_error(run(LINE(k.filled<uint8_t>(32, 1)), TR_ASCEND_A3), "type", "uint8", -1);

    const auto copy_bools = [](Bench &k) {
        GlobalTensor<bool> flags;
        flags.view = k.x.view;
        blame_next_line();
        DataCopyPad(k.bare().ReinterpretCast<bool>(), flags, kBlock, {});
    };
    expect_clean(run(copy_bools, TR_ASCEND_950));
    expect_error(run(copy_bools, TR_ASCEND_A2), "type", "bool");
}

template <typename To, typename From> Report cast(RoundMode mode, tr_ascend_chip which = TR_ASCEND_A2)
{
    return run(LINE(Cast(k.scratch<To>(32), k.scratch<From>(32), mode, 32)), which);
}

void casts_have_their_own_modes(void **)
{
    expect_clean(cast<bfloat16_t, float>(RoundMode::CAST_RINT));
    expect_error(cast<bfloat16_t, float>(RoundMode::CAST_NONE), "type", "has no CAST_NONE");
    expect_error(cast<float, float>(RoundMode::CAST_NONE), "type", "has no CAST_NONE");
    expect_error(cast<float, half>(RoundMode::CAST_RINT), "type", "has no CAST_RINT");
    expect_error(cast<float, uint8_t>(RoundMode::CAST_NONE, TR_ASCEND_950), "type", "no conversion");
    expect_error(cast<half, bfloat16_t>(RoundMode::CAST_RINT), "type", "no conversion");
    expect_clean(cast<half, bfloat16_t>(RoundMode::CAST_RINT, TR_ASCEND_950));
}

Report copy_in(const DataCopyExtParams &rows, tr_ascend_chip which, const DataCopyPadExtParams<float> &padding = {})
{
    return run(LINE(DataCopyPad(k.bare(40000), k.x, rows, padding)), which);
}

void copy_fields_have_ranges(void **)
{
    expect_clean(copy_in({4095, 4, -4, 0, 0}, TR_ASCEND_950));
    expect_error(copy_in({4096, 4, -4, 0, 0}, TR_ASCEND_950), "range", "blockCount 4096");
    expect_error(copy_in({2, 4, -4, 0, 0}, TR_ASCEND_A2), "range", "srcStride -4");
    expect_error(copy_in({2, 4, -8, 0, 0}, TR_ASCEND_950), "range", "srcStride -8");
    expect_error(copy_in({1, 1 << 21, 0, 0, 0}, TR_ASCEND_950), "range", "blockLen 2097152");
    expect_error(copy_in({1, 6, 0, 0, 0}, TR_ASCEND_950), "range", "whole number of float32");
    expect_clean(copy_in({1, 4, int64_t{1} << 32, 0, 0}, TR_ASCEND_950));
    expect_error(copy_in({1, 4, int64_t{1} << 32, 0, 0}, TR_ASCEND_A2), "range", "srcStride 4294967296");
    expect_clean(copy_in({1, 4, 0, 65536, 0}, TR_ASCEND_A2));
    expect_error(copy_in({1, 4, 0, 65536, 0}, TR_ASCEND_950), "range", "dstStride 65536");
    expect_clean(copy_in(kBlock, TR_ASCEND_A2, {true, 8, 8, 0}));
    expect_error(copy_in(kBlock, TR_ASCEND_A2, {true, 0, 9, 0}), "range", "rightPadding 9");
    expect_clean(copy_in({0, 1 << 20, 0, 0, 0}, TR_ASCEND_950));
    const auto compact = [](Bench &k) {
        blame_next_line();
        DataCopyPad<float, PaddingMode::Compact>(k.bare(), k.x, kBlock, {});
    };
    expect_error(run(compact, TR_ASCEND_A2), "range", "Compact");
    expect_warning(run(LINE(DataCopyPad(k.scratch<float>(8), k.x, kBlock, {})), TR_ASCEND_A2), "position", "VECCALC");
}

void accesses_stay_in_bounds(void **)
{
    expect_error(run(LINE(DataCopyPad(k.bare()[4], k.x, kBlock, {}))), "alignment", "at byte 16");
    expect_error(run(LINE(DataCopyPad(k.bare(8), k.x, kBlock, {true, 0, 1, 0}))), "ub-bounds", "0 to 64");
    expect_error(run(LINE(Duplicate(k.bare(8), 0.0f, 9))), "ub-bounds", "0 to 36");
    expect_error(run(LINE(Duplicate(k.bare(64), 0.0f, 8, 2, 1, 8))), "ub-bounds", "0 to 288");
    expect_error(run(LINE(k.bare(8).GetValue(8))), "ub-bounds", "32 to 36");
    expect_clean(run(LINE(DataCopyPad(k.bare(), k.x[1016], kBlock, {}))));
    expect_warning(run(LINE(DataCopyPad(k.bare(), k.x[1017], kBlock, {}))), "over-read", "at byte 4068 of x");
    expect_error(run(LINE(k.x.GetValue(1024))), "unwritten", "past a tensor's end");
    expect_error(run(LINE(DataCopyPad(k.bare(), k.x[1025], kBlock, {}))), "gm-bounds", "at byte 4100 of x");
    expect_error(run(LINE(DataCopyPad(k.w[1017], k.bare(), kBlock))), "gm-bounds", "at byte 4068 of the workspace");
    expect_error(run(LINE(DataCopyPad(k.bare(), k.x[-1], kBlock, {}))), "gm-bounds", "at byte -4 of x");
    expect_error(run(LINE(DataCopyPad(k.x, k.bare(), kBlock))), "gm-bounds", "which is an input");
    expect_error(run(LINE(DataCopyPad(k.bare(), GlobalTensor<float>(), kBlock, {}))), "gm-bounds", "in no tensor");
    const auto beyond_declared = [](Bench &k) {
        k.x.view.declared = 16;
        blame_next_line();
        DataCopyPad(k.bare(), k.x, kBlock, {});
    };
    expect_warning(run(beyond_declared), "gm-bounds", "SetGlobalBuffer gave 16");
}

void operands_coincide_or_stay_apart(void **)
{
    LocalTensor<float> t;
    const auto with = [&](const std::function<void(Bench &)> &body) {
        return run([&](Bench &k) { t = k.bare(), body(k); });
    };
    expect_clean(with(LINE(Add(t, t, t[64], 64))));
    expect_error(with(LINE(Add(t, t, t[56], 64))), "overlap", "src1");
    expect_error(with(LINE(Cast(t, t.ReinterpretCast<half>(), RoundMode::CAST_NONE, 64))), "overlap", "src");
    expect_clean(with(LINE(Cast(t.ReinterpretCast<half>(), t, RoundMode::CAST_RINT, 64))));
    expect_clean(with(LINE(Abs(t, t, 64, 4, {}))));
    expect_error(with(LINE(Abs(t[64], t, 64, 2, {}))), "overlap", "src");
    expect_error(with(LINE(Abs(t[8], t, 64, 1, {}))), "overlap", "src");
    // Only the second source may accumulate.
    expect_clean(with(LINE(Add(t, t[64], t, 64, 3, {1, 1, 1, 0, 8, 0}))));
    expect_error(with(LINE(Add(t, t, t[64], 64, 3, {1, 1, 1, 0, 0, 8}))), "overlap", "src0");
}

void empty_calls_are_safe_only_on_a2(void **)
{
    expect_clean(run(LINE(Duplicate(k.bare(), 0.0f, 0)), TR_ASCEND_A2));
    expect_error(run(LINE(Duplicate(k.bare(), 0.0f, 0))), "range", "no elements");
    expect_error(run(LINE(Duplicate(k.bare(), 0.0f, -1))), "range", "count -1");
    expect_error(run(LINE(Duplicate(k.bare(), 0.0f, 65, 1, 1, 8))), "range", "mask 65");
}

using AR = Pattern::Reduce::AR;
using RA = Pattern::Reduce::RA;
template <typename T>
using PatternCall = void (*)(const LocalTensor<T> &, const LocalTensor<T> &, const LocalTensor<uint8_t> &,
                             const uint32_t *, bool, detail::Site);

template <typename T>
Report reduce(PatternCall<T> call, uint32_t rows, uint32_t columns, uint32_t scratch,
              tr_ascend_chip which = TR_ASCEND_A2, bool inner_pad = true)
{
    const uint32_t shape[] = {rows, columns};
    const auto body = [&](Bench &k) {
        const LocalTensor<T> tile = k.scratch<T>(rows * ((columns + 7) / 8 * 8 + 24)), results = k.scratch<T>(4096);
        blame_next_line();
        call(results, tile, k.scratch<uint8_t>(scratch), shape, inner_pad, detail::Site::here());
    };
    return run(body, which);
}

template <typename T> void expect_scratch(PatternCall<T> call, uint32_t rows, uint32_t columns, uint32_t bytes)
{
    expect_clean(reduce<T>(call, rows, columns, bytes));
    if (bytes > 0)
        expect_error(reduce<T>(call, rows, columns, bytes - 32), "scratch", ("needs " + std::to_string(bytes)).c_str());
}

void pattern_calls_need_the_vendors_scratch(void **)
{
    expect_scratch<float>(ReduceSum<float, RA>, 256, 64, 32768);
    expect_scratch<float>(ReduceSum<float, RA, true>, 256, 64, 0);
    expect_scratch<float>(ReduceSum<float, AR>, 4, 64, 0);
    expect_scratch<float>(ReduceMean<float, AR>, 4, 128, 1024);
    expect_scratch<float>(ReduceSum<float, AR>, 1, 128, 512);
    expect_scratch<half>(ReduceMax<half, AR>, 4, 16, 0);
    expect_scratch<half>(ReduceMin<half, AR>, 4, 112, 128);
    expect_scratch<float>(ReduceAny<float, AR>, 4, 64, 1024);
    expect_scratch<float>(ReduceProd<float, AR>, 4, 96, 640);
    expect_scratch<float>(ReduceProd<float, AR, true>, 4, 96, 256);
    expect_scratch<uint8_t>(ReduceAll<uint8_t, AR, true>, 4, 64, 256);
}

void pattern_calls_differ_by_chip(void **)
{
    const PatternCall<float> sum = ReduceSum<float, AR, true>;
    expect_error(reduce<float>(sum, 2, 8, 0, TR_ASCEND_A2, false), "range", "srcInnerPad");
    expect_clean(reduce<float>(sum, 2, 7, 0, TR_ASCEND_A2));
    expect_warning(reduce<float>(sum, 2, 7, 0, TR_ASCEND_950), "pitch", "28 bytes a row, not 32");
    expect_clean(reduce<float>(sum, 248, 72, 0));
    expect_error(reduce<float>(sum, 249, 72, 0), "doubtful-shape", "249 rows");
    expect_error(reduce<float>(sum, 17, 2048, 0), "doubtful-shape", "17 rows");
    expect_clean(reduce<float>(sum, 17, 2048, 0, TR_ASCEND_950));
}

void pattern_calls_check_their_operands(void **)
{
    const uint32_t shape[] = {2, 8};
    LocalTensor<float> t;
    const auto with = [&](const std::function<void(Bench &)> &body) {
        return run([&](Bench &k) { t = k.filled(32, 2.0f), body(k); });
    };
    expect_error(with(LINE(ReduceSum<float, RA, true>(t, t, shape, true))), "overlap", "dst and src");
    expect_error(with(LINE(ReduceAny<float, RA>(t[16], t, shape, true))), "range", "is given 2");
    expect_clean(with(LINE(ReduceSum<float, RA>(t[16], t, shape, true); t.GetValue(0))));
    expect_error(with(LINE(sum_columns(t[16], t, 2, 8); t.GetValue(0))), "unwritten", "destroyed");
}

void count_forms_need_scratch_by_chip(void **)
{
    const auto sum = [](tr_ascend_chip which, uint32_t scratch) {
        return run(LINE(ReduceSum(k.bare(), k.bare(1024), k.bare(scratch), 1024)), which);
    };
    const auto max = [](tr_ascend_chip which, uint32_t scratch, bool index) {
        return run(LINE(ReduceMax(k.bare(), k.bare(1024), k.bare(scratch), 1024, index)), which);
    };
    expect_clean(sum(TR_ASCEND_A2, 8));
    expect_clean(sum(TR_ASCEND_950, 16));
    expect_error(sum(TR_ASCEND_950, 8), "scratch", "needs 64 bytes");
    expect_clean(max(TR_ASCEND_950, 8, false));
    expect_clean(max(TR_ASCEND_A2, 32, false));
    expect_error(max(TR_ASCEND_A2, 24, false), "scratch", "needs 128 bytes");
    expect_error(max(TR_ASCEND_A2, 32, true), "scratch", "needs 160 bytes");
    expect_clean(run(LINE(ReduceSum(k.bare()[1], k.bare(), k.bare(), 8))));
    expect_error(run(LINE(ReduceMax(k.bare()[1], k.bare(), k.bare(), 8))), "alignment", "8-byte");
}

// Every pair of accesses to one tensor, with and without the ordering that the cure names.
void pipes_need_ordering(void **)
{
    using Step = std::function<void(Bench &, const LocalTensor<float> &, int)>;
    const Step load = [](Bench &k, const LocalTensor<float> &t, int) { DataCopyPad(t, k.x, kBlock, {}); };
    const Step store = [](Bench &k, const LocalTensor<float> &t, int turn) { DataCopyPad(k.w[8 * turn], t, kBlock); };
    const Step fill = [](Bench &, const LocalTensor<float> &t, int) { Duplicate(t, 0.0f, 8); };
    const Step use = [](Bench &k, const LocalTensor<float> &t, int) { Abs(k.bare(), t, 8); };
    const Step set = [](Bench &, const LocalTensor<float> &t, int) { t.SetValue(0, 1); };
    const struct {
        Step first, second;
        const char *cure;
        std::function<void(Bench &)> order;
    } pairs[] = {
        {load, use, "MTE2_V", &Bench::order<HardEvent::MTE2_V>},
        {load, fill, "MTE2_V", &Bench::order<HardEvent::MTE2_V>},
        {fill, load, "V_MTE2", &Bench::order<HardEvent::V_MTE2>},
        {use, load, "V_MTE2", &Bench::order<HardEvent::V_MTE2>},
        {fill, store, "V_MTE3", &Bench::order<HardEvent::V_MTE3>},
        {store, fill, "MTE3_V", &Bench::order<HardEvent::MTE3_V>},
        {load, store, "MTE2_MTE3", &Bench::order<HardEvent::MTE2_MTE3>},
        {store, load, "MTE3_MTE2", &Bench::order<HardEvent::MTE3_MTE2>},
        {load, load, "PipeBarrier<PIPE_MTE2>", [](Bench &) { PipeBarrier<PIPE_MTE2>(); }},
        {fill, use, nullptr, nullptr},
        {store, use, nullptr, nullptr},
        {store, store, nullptr, nullptr},
        {load, set, nullptr, nullptr},
        {set, store, nullptr, nullptr},
    };
    for (const auto &pair : pairs) {
        const auto check = [&](const std::function<void(Bench &)> &between) {
            return run([&](Bench &k) {
                const LocalTensor<float> t = k.bare();
                pair.first(k, t, 0), between(k), pair.second(k, t, 1);
            });
        };
        const Report unordered = check([](Bench &) { PipeBarrier<PIPE_V>(); });
        if (!pair.cure) {
            expect_clean(unordered);
            continue;
        }
        expect_error(unordered, "pipe-hazard", "32 bytes", -1);
        assert_non_null(std::strstr(unordered.findings[0].cure.c_str(), pair.cure));
        expect_clean(check(pair.order));
        expect_clean(check([](Bench &) { PipeBarrier<PIPE_ALL>(); }));
    }
}

void a_flag_covers_only_what_came_before_it(void **)
{
    const Report report = run([](Bench &k) {
        LocalTensor<float> t = k.in.AllocTensor<float>();
        DataCopyPad(t, k.x, kBlock, {});
        k.in.EnQue(t);
        DataCopyPad(t[8], k.x, kBlock, {});
        t = k.in.DeQue<float>();
        blame_next_line();
        Abs(k.bare(), t, 16);
        k.in.FreeTensor(t);
    });
    expect_error(report, "pipe-hazard", "reads 32 bytes");
}

void order_passes_through_other_pipes(void **)
{
    expect_clean(run([](Bench &k) {
        const LocalTensor<float> t = k.bare();
        DataCopyPad(t, k.x, kBlock, {});
        k.order<HardEvent::MTE2_V>(), k.order<HardEvent::V_MTE3>();
        DataCopyPad(k.w, t, kBlock);
        k.order<HardEvent::MTE3_S>();
        DataCopyPad(t, k.w, kBlock, {});
    }));
    expect_clean(run([](Bench &k) {
        TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> through;
        k.pipe.InitBuffer(through, 1, 32);
        for (int i = 0; i < 3; i++) {
            LocalTensor<float> t = through.AllocTensor<float>();
            DataCopyPad(t, k.x, kBlock, {});
            through.EnQue(t);
            DataCopyPad(k.w[8 * i], through.DeQue<float>(), kBlock);
            through.FreeTensor(t);
        }
    }));
}

void copies_to_global_memory_need_ordering_too(void **)
{
    const auto write = [](Bench &k) { DataCopyPad(k.w, k.bare(), kBlock); };
    expect_error(run(LINE(write(k); DataCopyPad(k.bare(), k.w, kBlock, {}))), "pipe-hazard", "of the workspace");
    expect_error(run(LINE(write(k); DataCopyPad(k.w[7], k.bare(), kBlock))), "pipe-hazard", "4 bytes at byte 28");
    expect_clean(run(LINE(write(k); PipeBarrier<PIPE_MTE3>(); write(k))));
}

void flags_come_in_pairs(void **)
{
    constexpr HardEvent kEvent = HardEvent::MTE2_V;
    expect_error(run(LINE(WaitFlag<kEvent>(0))), "event", "hangs");
    expect_error(run(LINE(SetFlag<kEvent>(0); WaitFlag<HardEvent::V_MTE2>(0))), "event", "hangs");
    expect_error(run(LINE(SetFlag<kEvent>(0))), "event", "no WaitFlag");
    const auto set_twice = [](Bench &) { SetFlag<kEvent>(0), SetFlag<kEvent>(0); };
    expect_warning(run(LINE(SetFlag<kEvent>(0); SetFlag<kEvent>(0); WaitFlag<kEvent>(0); WaitFlag<kEvent>(0))), "event",
                   "still set");
    expect_error(run(LINE(set_twice(k); WaitFlag<kEvent>(0))), "event", "no WaitFlag", -1);
    expect_error(run(LINE(set_twice(k); SetFlag<kEvent>(0))), "event", "still set");
    expect_error(run(LINE(SetFlag<kEvent>(8))), "range", "event id 8");
    expect_error(run(LINE(k.pipe.ReleaseEventID<kEvent>(0))), "event", "not allocated");
    expect_error(run(LINE(for (int i = 0; i < 9; i++) k.pipe.AllocEventID<kEvent>())), "event", "all 8 ids");
    const auto enqueue = [](Bench &k) { k.in.EnQue(k.in.AllocTensor<float>()); };
    expect_error(run(LINE(enqueue(k); SetFlag<kEvent>(EVENT_ID0)), TR_ASCEND_A2), "event", "by the EnQue");
}

Report exchange(bool write_first, bool barrier, bool same_value = false)
{
    const auto body = [=](Bench &k) {
        if (barrier && GetBlockIdx() == 1)
            SyncAll();
        if (same_value || (GetBlockIdx() == 0) == write_first)
            k.store(k.w, k.filled(8, 1.0f), 8);
        else
            DataCopyPad(k.bare(), k.w, kBlock, {});
        if (barrier && GetBlockIdx() == 0)
            SyncAll();
    };
    return run(body, TR_ASCEND_950, 2);
}

void cores_race_without_a_barrier(void **)
{
    expect_error(exchange(true, false), "race", "reads 32 bytes at byte 0 of the workspace that core 0 writes", -1);
    expect_error(exchange(false, false), "race", "writes 32 bytes at byte 0 of the workspace that core 0 reads", -1);
    expect_clean(exchange(true, true));
    expect_clean(exchange(false, true));
    const Report same = exchange(true, false, true);
    assert_true(same.ok());
    expect_finding(same, Severity::Warning, "race", "with the same values", -1);
    const auto own_value = [](Bench &k) { k.store(k.w, k.filled(8, static_cast<float>(GetBlockIdx())), 8); };
    expect_error(run(own_value, TR_ASCEND_950, 2), "race", "that core 0 writes", -1);
}

void a_cores_own_read_does_not_hide_anothers(void **)
{
    const auto body = [](Bench &k) {
        DataCopyPad(k.bare(), k.w, kBlock, {});
        PipeBarrier<PIPE_ALL>();
        if (GetBlockIdx() == 1)
            k.store(k.w, k.filled(8, 1.0f), 8);
    };
    expect_error(run(body, TR_ASCEND_950, 2), "race", "that core 0 reads", -1);
}

void every_core_reaches_sync_all(void **)
{
    for (const int absent : {0, 3, 7})
        expect_error(run(LINE(if (GetBlockIdx() != absent) SyncAll()), TR_ASCEND_950, 8), "sync-all", "1 of its 8");
    expect_clean(run(LINE(SyncAll(); SyncAll()), TR_ASCEND_A2, 40));
    expect_error(run(LINE(SyncAll()), TR_ASCEND_A2, 49), "sync-all", "49 blocks");
    expect_clean(run(LINE(), TR_ASCEND_A2, 49));
    expect_error(run(LINE(), TR_ASCEND_A2, 0), "launch", "0 blocks", 0);
    // A fault on one core unwinds those that are waiting.
    expect_error(run(LINE(if (GetBlockIdx() == 5) k.in.DeQue<float>(); SyncAll()), TR_ASCEND_A2, 8), "queue", "empty");
}

void software_sync_all_joins_the_first_cores(void **)
{
    const auto check = [](int32_t flag, int reader) {
        const std::vector<int32_t> zeros(4 * 8, flag);
        Device device(chip());
        GM_ADDR flags = device.in_out("flags", zeros.data(), zeros.size() * sizeof(int32_t));
        GM_ADDR workspace = device.workspace(32);
        device.launch(4, [=] {
            Bench k(nullptr, workspace);
            if (GetBlockIdx() == 0)
                k.store(k.w, k.filled(8, 1.0f), 8);
            if (GetBlockIdx() < 3)
                SyncAll(global<int32_t>(flags), k.scratch<int32_t>(4 * 8), 3);
            if (GetBlockIdx() == reader)
                DataCopyPad(k.bare(), k.w, kBlock, {});
        });
        return device.report();
    };
    expect_clean(check(0, 2));
    expect_error(check(0, 3), "race", "core 0 writes", -1);
    expect_error(check(1, 2), "sync-all", "128 zeroed bytes", -1);
}

void banned_calls_warn_when_asked(void **)
{
    expect_clean(::run(LINE(DataCopy(k.bare(), k.x, 8); k.x.GetValue(0))));
    const auto run = [](const std::function<void(Bench &)> &body) {
        return ::run(body, TR_ASCEND_950, 1, "banned=warning");
    };
    expect_warning(run(LINE(DataCopy(k.bare(), k.x, 8))), "banned", "whole 32-byte blocks");
    expect_warning(run(LINE(DataCopy(k.w, k.bare(), {1, 1, 0, 0}))), "banned", "whole 32-byte blocks");
    expect_warning(run(LINE(DataCopy(k.bare(), k.x, 9))), "alignment", "36 bytes and moves only 32");
    expect_warning(run(LINE(k.x.GetValue(0))), "banned", "one element");
    expect_warning(run(LINE(k.w.SetValue(0, 1))), "banned", "one element");
    expect_warning(run(LINE(WholeReduceSum(k.bare(), k.bare(), 64, 1, 1, 1, 8))), "banned", "low-level");
    expect_warning(run(LINE(BlockReduceMax(k.bare(), k.bare(), 1, 64, 1, 1, 8))), "banned", "low-level");
    expect_warning(run(LINE(PairReduceSum(k.bare(), k.bare(), 1, 64, 1, 1, 8))), "banned", "low-level");
    expect_warning(run(LINE(RepeatReduceSum(k.bare(), k.bare(), 1, 64, 1, 1, 1, 8))), "banned", "low-level");
    expect_warning(run(LINE(ReduceRepeat<ReduceType::MIN>(k.bare(), k.bare(), 64, 1, 1, 1, 8))), "banned", "low");
}

void rules_can_be_turned_down(void **)
{
    bool finished = false;
    const auto overrun = LINE(finished = false; Duplicate(k.bare(8), 0.0f, 9); finished = true);
    expect_error(run(overrun), "ub-bounds", "0 to 36");
    assert_false(finished);
    expect_warning(run(overrun, TR_ASCEND_950, 1, "ub-bounds=warning"), "ub-bounds", "0 to 36");
    assert_true(finished);
    expect_clean(run(overrun, TR_ASCEND_950, 1, "ub-bounds=error,race=off,ub-bounds=off"));
    expect_clean(run(overrun, TR_ASCEND_950, 1, " race=off, UB_Bounds = Off,"));
    expect_error(run(LINE(k.in.AllocTensor<float>()), TR_ASCEND_950, 1, "queue=error"), "queue", "never freed");
    // A launch that cannot go on never passes.
    expect_error(run(LINE(k.in.DeQue<float>()), TR_ASCEND_950, 1, "queue=off"), "launch", "finds the queue empty");
}

void unwritten_lanes_matter_only_in_a_result(void **)
{
    const auto check = [](uint32_t lane) {
        return run([=](Bench &k) {
            const LocalTensor<float> t = k.bare();
            const LocalTensor<half> narrow = k.scratch<half>(16);
            Duplicate(t, 1.0f, 5);
            Muls(t, t, 0.0f, 16);
            Cast(narrow, t, RoundMode::CAST_RINT, 16);
            blame_next_line();
            narrow.GetValue(lane);
        });
    };
    expect_clean(check(4));
    expect_error(check(5), "unwritten", "returns 2 bytes that come from UB that nothing has written");
}

void the_summary_counts_each_cores_work(void **)
{
    const auto body = [](Bench &k) {
        const LocalTensor<float> t = k.bare();
        DataCopyPad(t, k.x, rows_of<float>(3, 10), {});
        DataCopyPad(t[64], k.x, rows_of<float>(1, 2), {});
        Duplicate(k.bare(), 0.0f, GetBlockIdx() == 2 ? 65 : 64);
    };
    assert_string_equal(
        run(body, TR_ASCEND_950, 3).summary().c_str(),
        "cores  copies in  bytes in  burst in  copies out  bytes out  burst out  vector calls  repeats  peak UB\n"
        "  0-1          2       128   8/32/40           0          0          -             1        1     4096\n"
        "    2          2       128   8/32/40           0          0          -             1        2     4096\n"
        "Each row is for one core. Bursts are in bytes: shortest/mean/longest.\n");
}

void a_finding_is_worded_once(void **)
{
    const Report report = run(LINE(k.x.GetValue(0)), TR_ASCEND_950, 3, "banned=warning");
    const std::string start = std::string(__FILE__) + ":" + std::to_string(blamed_line) + ": warning: core 0: ";
    assert_int_equal(report.findings.size(), 1);
    assert_int_equal(report.text().rfind(start, 0), 0);
    assert_non_null(std::strstr(report.text().c_str(), "[banned] (3 times)\n    cure: "));
}

void misuse_by_the_host_throws(void **)
{
    const auto throws = [](const std::function<void()> &call) {
        try {
            call();
        } catch (const std::invalid_argument &) {
            return true;
        }
        return false;
    };
    Device device(chip());
    GM_ADDR y = device.output<float>("y", 2);
    assert_true(throws([] { Device(tr_ascend_platform{}).report(); }));
    assert_true(throws([] { GetBlockIdx(); }));
    assert_true(throws([&] { device.set_rules("races=off"); }));
    assert_true(throws([&] { device.set_rules("race"); }));
    assert_true(throws([&] { device.expect_near<float>(y, {1}, {}); }));
    assert_true(throws([&] { device.expect_read_once(y + 4); }));
    assert_true(throws([&] { device.input("x", nullptr, 4); }));
    assert_true(throws([&] { device.launch(2, [&] { device.launch(1, [] {}); }); }));
    assert_true(throws([] {
        Device(chip()).launch(4, [] {
            if (GetBlockIdx() == 2)
                throw std::invalid_argument("from a kernel, on another thread");
            SyncAll();
        });
    }));
}
} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(budget_is_per_chip_and_rounds_up),
        cmocka_unit_test(buffer_counts_are_limited),
        cmocka_unit_test(one_pipe_lives_at_a_time),
        cmocka_unit_test(queues_keep_their_discipline),
        cmocka_unit_test(a_freed_buffer_keeps_its_bytes_for_a_while),
        cmocka_unit_test(depth_bounds_what_is_enqueued),
        cmocka_unit_test(types_are_per_chip),
        cmocka_unit_test(casts_have_their_own_modes),
        cmocka_unit_test(copy_fields_have_ranges),
        cmocka_unit_test(accesses_stay_in_bounds),
        cmocka_unit_test(operands_coincide_or_stay_apart),
        cmocka_unit_test(empty_calls_are_safe_only_on_a2),
        cmocka_unit_test(pattern_calls_need_the_vendors_scratch),
        cmocka_unit_test(pattern_calls_differ_by_chip),
        cmocka_unit_test(pattern_calls_check_their_operands),
        cmocka_unit_test(count_forms_need_scratch_by_chip),
        cmocka_unit_test(pipes_need_ordering),
        cmocka_unit_test(a_flag_covers_only_what_came_before_it),
        cmocka_unit_test(order_passes_through_other_pipes),
        cmocka_unit_test(copies_to_global_memory_need_ordering_too),
        cmocka_unit_test(flags_come_in_pairs),
        cmocka_unit_test(cores_race_without_a_barrier),
        cmocka_unit_test(a_cores_own_read_does_not_hide_anothers),
        cmocka_unit_test(every_core_reaches_sync_all),
        cmocka_unit_test(software_sync_all_joins_the_first_cores),
        cmocka_unit_test(banned_calls_warn_when_asked),
        cmocka_unit_test(rules_can_be_turned_down),
        cmocka_unit_test(unwritten_lanes_matter_only_in_a_result),
        cmocka_unit_test(the_summary_counts_each_cores_work),
        cmocka_unit_test(a_finding_is_worded_once),
        cmocka_unit_test(misuse_by_the_host_throws),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
