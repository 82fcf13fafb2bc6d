// Ascend C kernels that run the plans of tilereduce/ascend.h. They have never been built with CANN or run on a chip.
//
// T is float, half or bfloat16_t for sum, mean, max, min and prod, and bool for any and all.
#ifndef TILEREDUCE_KERNELS_REDUCE_H
#define TILEREDUCE_KERNELS_REDUCE_H

#include <tilereduce/ascend.h>
#include <tilereduce/kernels/branch.h>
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
    if (key == TR_ASCEND_BASE)
        ReduceBase<T>(pipe, op, plan.tiling.tree, x, y);
    else if (key == TR_ASCEND_GROUP)
        ReduceGroup<T>(pipe, op, plan.tiling.tree, x, y, workspace);
    else if (key == TR_ASCEND_EMPTY)
        ReduceEmpty<T>(pipe, op, plan.tiling.empty, y);
    else
        ReduceBranch<T>(pipe, op, plan.tiling.branch, x, y);
}
} // namespace tilereduce::kernels

#endif
