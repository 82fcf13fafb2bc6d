// The kernel of a custom operator, TileReduceSum. The project's build defines DTYPE_X for each type of x.
#include <tilereduce/kernels/reduce.h>

// The build looks for literal keys, and compiles a kernel for each.
#define SUM(key) tilereduce::kernels::Reduce<DTYPE_X>(key, TR_SUM, plan, x, y, AscendC::GetUserWorkspace(workspace))

extern "C" __global__ __aicore__ void tile_reduce_sum(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
    REGISTER_TILING_DEFAULT(tr_ascend_plan);
    GET_TILING_DATA(plan, tiling);
    if (TILING_KEY_IS(0)) {
        SUM(TR_ASCEND_BASE);
    } else if (TILING_KEY_IS(1)) {
        SUM(TR_ASCEND_GROUP);
    } else if (TILING_KEY_IS(2)) {
        SUM(TR_ASCEND_EMPTY);
    } else if (TILING_KEY_IS(4)) {
        SUM(TR_ASCEND_AR_FULL_LOAD);
    } else if (TILING_KEY_IS(5)) {
        SUM(TR_ASCEND_AR_COLUMN_SPLIT);
    } else if (TILING_KEY_IS(6)) {
        SUM(TR_ASCEND_ARA_FULL_LOAD);
    } else if (TILING_KEY_IS(7)) {
        SUM(TR_ASCEND_ARA_ROW_SPLIT);
    } else if (TILING_KEY_IS(8)) {
        SUM(TR_ASCEND_DENSE);
    }
}
