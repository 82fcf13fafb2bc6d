// Ordering between pipes and between cores, and what a kernel learns of its launch.
#ifndef TILEREDUCE_CHECKER_SYNC_H
#define TILEREDUCE_CHECKER_SYNC_H

#include <tilereduce/checker/tensors.h>

namespace tilereduce::check::detail
{
constexpr AscendC::HardEvent event_of(pipe_t setter, pipe_t waiter)
{
    return static_cast<AscendC::HardEvent>(setter * PIPE_ALL + waiter);
}
} // namespace tilereduce::check::detail

namespace AscendC
{
inline int64_t GetBlockIdx()
{
    return checker::block_index();
}

inline int64_t GetBlockNum()
{
    return checker::block_count();
}

// Without cube cores, each block is one vector core.
constexpr int64_t GetSubBlockIdx()
{
    return 0;
}
constexpr int64_t GetSubBlockNum()
{
    return 1;
}
constexpr int64_t GetTaskRation()
{
    return 1;
}
constexpr int64_t GetTaskRatio()
{
    return 1;
}

inline void SetSysWorkspace(GM_ADDR workspace, TILEREDUCE_SITE)
{
    checker::set_system_workspace({"SetSysWorkspace", site}, workspace);
}

inline GM_ADDR GetSysWorkSpacePtr()
{
    return checker::system_workspace();
}

// Keeps only the compiler from moving accesses, which the checker runs in order anyway.
inline void Barrier() {}

inline GM_ADDR GetUserWorkspace(GM_ADDR workspace, TILEREDUCE_SITE)
{
    return checker::user_workspace({"GetUserWorkspace", site}, workspace);
}

template <pipe_t pipe> void PipeBarrier(TILEREDUCE_SITE)
{
    static_assert(pipe != PIPE_S, "the scalar pipe runs in order, and PipeBarrier<PIPE_S> faults");
    checker::pipe_barrier({"PipeBarrier", site}, pipe);
}

template <HardEvent event> void SetFlag(int32_t id, TILEREDUCE_SITE)
{
    checker::set_flag({"SetFlag", site}, event, id);
}

template <HardEvent event> void WaitFlag(int32_t id, TILEREDUCE_SITE)
{
    checker::wait_flag({"WaitFlag", site}, event, id);
}

template <pipe_t setter, pipe_t waiter> struct TQueSync {
    static constexpr HardEvent kEvent = checker::event_of(setter, waiter);
    void SetFlag(TEventID id, TILEREDUCE_SITE) { AscendC::SetFlag<kEvent>(id, site); }
    void WaitFlag(TEventID id, TILEREDUCE_SITE) { AscendC::WaitFlag<kEvent>(id, site); }
};

template <bool isAIVOnly = true> void SyncAll(TILEREDUCE_SITE)
{
    static_assert(isAIVOnly, "in a kernel without cube cores, SyncAll<false> hangs");
    checker::sync_all({"SyncAll", site});
}

template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t> &flags, const LocalTensor<int32_t> &scratch, int32_t usedCores = 0,
             TILEREDUCE_SITE)
{
    static_assert(isAIVOnly, "the checker does not model cube cores");
    checker::sync_all({"SyncAll", site}, flags.view, scratch.view, usedCores);
}
} // namespace AscendC

// The compiler's own names for the same calls.

inline int64_t get_block_idx()
{
    return block_idx;
}
inline int64_t get_block_num()
{
    return block_num;
}

inline void pipe_barrier(pipe_t pipe, TILEREDUCE_SITE)
{
    AscendC::checker::pipe_barrier({"pipe_barrier", site}, pipe);
}

inline void set_flag(pipe_t setter, pipe_t waiter, int32_t id, TILEREDUCE_SITE)
{
    AscendC::checker::set_flag({"set_flag", site}, AscendC::checker::event_of(setter, waiter), id);
}

inline void wait_flag(pipe_t setter, pipe_t waiter, int32_t id, TILEREDUCE_SITE)
{
    AscendC::checker::wait_flag({"wait_flag", site}, AscendC::checker::event_of(setter, waiter), id);
}

// The entry of a kernel in a custom-op project.
#define TILING_KEY_IS(key) (::AscendC::checker::tiling_key() == (key))
#define REGISTER_TILING_DEFAULT(type) using TileReduceDefaultTiling = type
#define REGISTER_TILING_FOR_TILINGKEY(condition, type)
#define REGISTER_NONE_TILING
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, address) const auto *name = reinterpret_cast<const type *>(address)
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(TileReduceDefaultTiling, name, address)
#define GET_TILING_DATA_WITH_STRUCT(type, name, address)                                                               \
    type name;                                                                                                         \
    ::AscendC::checker::read_tiling({"GET_TILING_DATA", {__FILE__, __LINE__}}, address, &(name), sizeof(name))

#endif
