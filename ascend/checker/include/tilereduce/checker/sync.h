// Ordering between pipes and between cores, and what a kernel learns of its launch.
#ifndef TILEREDUCE_CHECKER_SYNC_H
#define TILEREDUCE_CHECKER_SYNC_H

#include <tilereduce/checker/tensors.h>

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

// The entry of a kernel in a custom-op project.
#define TILING_KEY_IS(key) (::AscendC::checker::tiling_key() == (key))
#define REGISTER_TILING_DEFAULT(type) using TileReduceDefaultTiling = type
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(TileReduceDefaultTiling, name, address)
#define GET_TILING_DATA_WITH_STRUCT(type, name, address)                                                               \
    type name;                                                                                                         \
    ::AscendC::checker::read_tiling({"GET_TILING_DATA", {__FILE__, __LINE__}}, address, &(name), sizeof(name))

#endif
