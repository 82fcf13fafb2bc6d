// Ascend C kernels that run the plans of tilereduce/ascend.h. They have never been built with CANN or run on a chip.
//
//     T                                            operators                                   results
//     float, half, bfloat16_t                      sum, mean, max, min, prod                   T
//     int8_t, uint8_t, int16_t, int32_t, int64_t   max, min; sum                               T; 64 bits
//     all of those                                 argmax, argmin                              int64_t
//     bool                                         any, all                                    bool
//
// Only the 950 has int64_t.
#ifndef TILEREDUCE_KERNELS_REDUCE_H
#define TILEREDUCE_KERNELS_REDUCE_H

#include <tilereduce/ascend.h>
#include <tilereduce/kernels/branch.h>
#include <tilereduce/kernels/dense.h>
#include <tilereduce/kernels/empty.h>
#include <tilereduce/kernels/tree.h>

namespace tilereduce::kernels
{
// The body of a kernel, to be launched on plan.block_dim blocks. `workspace` has plan.user_workspace_bytes. `key` is
// the plan's tiling key; as a constant, it leaves only one template's code in the kernel.
template <typename T>
__aicore__ inline void Reduce(tr_ascend_template key, tr_op op, const tr_ascend_plan &plan, GM_ADDR x, GM_ADDR y,
                              GM_ADDR workspace)
{
    AscendC::TPipe pipe;
    if (key == TR_ASCEND_DENSE)
        ReduceDense<T>(pipe, op, plan.tiling.dense, x, y, workspace);
    else if (key == TR_ASCEND_EMPTY)
        ReduceEmpty<T>(pipe, op, plan.tiling.empty, y);
    else if constexpr (kIsInteger<T>)
        AscendC::Trap(); // the plan was made with buffer counts, for some other kernel
    else if (key == TR_ASCEND_BASE)
        ReduceBase<T>(pipe, op, plan.tiling.tree, x, y);
    else if (key == TR_ASCEND_GROUP)
        ReduceGroup<T>(pipe, op, plan.tiling.tree, x, y, workspace);
    else
        ReduceBranch<T>(pipe, op, plan.tiling.branch, x, y);
}
} // namespace tilereduce::kernels

#endif
