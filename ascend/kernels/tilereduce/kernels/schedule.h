// The schedules: which of the Dense template's items a core takes next.
#ifndef TILEREDUCE_KERNELS_SCHEDULE_H
#define TILEREDUCE_KERNELS_SCHEDULE_H

#include <tilereduce/ascend_tiling.h>
#include <tilereduce/kernels/transfer.h>

// Only the 950 has AtomicAdd, and the planner gives the schedules that need it to no other chip.
#if !defined(__NPU_ARCH__) || __NPU_ARCH__ == 3510
#define TILEREDUCE_HAS_FETCH_ADD 1
#endif

namespace tilereduce::kernels
{
// The bytes of the workspace that the counters take.
__aicore__ inline int64_t CounterBytes(const tr_ascend_dense_tiling &t)
{
    return t.schedule == TR_DYNAMIC || t.schedule == TR_STEAL ? t.used_core_num * TR_ASCEND_COUNTER_BYTES : 0;
}

class Schedule
{
public:
    // A workspace starts with any contents, so the cores first clear their counters and wait for each other.
    __aicore__ inline Schedule(const tr_ascend_dense_tiling &t, OutQueue &out, GM_ADDR workspace)
        : t_(t), counters_(workspace), core_(AscendC::GetBlockIdx()), items_(t.a_loop_cnt_total * t.r_group_cnt)
    {
        if (CounterBytes(t) == 0)
            return;
        const LocalTensor<uint32_t> zero = out.AllocTensor<uint32_t>();
        AscendC::Duplicate(zero, uint32_t{0}, 2);
        out.EnQue(zero);
        Deliver<int32_t>(out, BitsAt<int32_t>(counters_ + core_ * TR_ASCEND_COUNTER_BYTES), OneRow(2));
        AscendC::SyncAll();
    }

    // Returns -1 when no item is left.
    __aicore__ inline int64_t Next()
    {
        if (t_.schedule == TR_BLOCK)
            return Nth(EvenShare(items_, t_.used_core_num, core_), step_++);
        if (t_.schedule == TR_CYCLIC)
            return Nth({core_, items_}, step_++ * t_.used_core_num);
        if (t_.schedule == TR_DYNAMIC)
            return Nth({0, items_}, Claim(0));
        // A core empties its own share, and then what is left of each other core's in turn.
        for (; step_ < t_.used_core_num; step_++) {
            const int64_t owner = (core_ + step_) % t_.used_core_num;
            const int64_t item = Nth(EvenShare(items_, t_.used_core_num, owner), Claim(owner));
            if (item >= 0)
                return item;
        }
        return -1;
    }

private:
    __aicore__ inline static int64_t Nth(const Share &share, int64_t n)
    {
        return n < share.end - share.first ? share.first + n : -1;
    }

    __aicore__ inline int64_t Claim([[maybe_unused]] int64_t counter) const
    {
#ifdef TILEREDUCE_HAS_FETCH_ADD
        return AscendC::AtomicAdd(reinterpret_cast<__gm__ int64_t *>(counters_ + counter * TR_ASCEND_COUNTER_BYTES),
                                  int64_t{1});
#else
        AscendC::Trap();
        return items_;
#endif
    }

    const tr_ascend_dense_tiling &t_;
    GM_ADDR counters_;
    const int64_t core_, items_;
    int64_t step_ = 0;
};
} // namespace tilereduce::kernels

#endif
