// The tiling function and definition of a custom operator, TileReduceSum.
// This has never been built with CANN or run on a chip.
#include <register/op_def_registry.h>
#include <tiling/platform/platform_ascendc.h>
#include <utils/log/asc_cpu_log.h>

#include <tilereduce/ascend.h>

#include <algorithm>
#include <vector>

namespace
{
// The attribute `axes`, counted from the front. An empty list means every axis. One out of range stays so.
std::vector<int> ReducedAxes(const gert::RuntimeAttrs &attributes, int rank)
{
    const auto *given = attributes.GetListInt(0);
    const bool all = given == nullptr || given->GetSize() == 0;
    std::vector<int> axes(all ? rank : given->GetSize());
    for (size_t i = 0; i < axes.size(); i++) {
        const int64_t axis = all ? static_cast<int64_t>(i) : given->GetData()[i];
        axes[i] =
            static_cast<int>(std::clamp<int64_t>(axis < 0 && axis >= -rank ? axis + rank : axis, INT32_MIN, INT32_MAX));
    }
    return axes;
}

tr_ascend_platform PlatformOf(gert::TilingContext &context)
{
    const platform_ascendc::PlatformAscendC real(context.GetPlatformInfo());
    uint64_t ub_bytes = 0;
    real.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub_bytes);
    tr_ascend_platform platform =
        tr_ascend_default_platform(real.GetCurNpuArch() == NpuArch::DAV_3510 ? TR_ASCEND_950 : TR_ASCEND_A2);
    platform.cores = real.GetCoreNumAiv();
    // On A2 and A3 the answer includes 8 KiB that the compiler reserves, which the default leaves out.
    platform.ub_bytes = std::min(platform.ub_bytes, static_cast<int64_t>(ub_bytes));
    platform.system_workspace_bytes = real.GetLibApiWorkSpaceSize();
    return platform;
}

ge::graphStatus Tiling(gert::TilingContext *context)
{
    if (context->GetPlatformInfo() == nullptr || context->GetInputShape(0) == nullptr) {
        ASC_CPU_LOG_ERROR("TileReduceSum: the %s is missing", context->GetPlatformInfo() ? "shape of x" : "platform");
        return ge::GRAPH_FAILED;
    }
    const gert::Shape &input = context->GetInputShape(0)->GetStorageShape();
    std::vector<int64_t> shape(input.GetDimNum());
    for (size_t i = 0; i < shape.size(); i++)
        shape[i] = input.GetDim(i);
    const auto rank = static_cast<int>(shape.size());
    const std::vector<int> axes = ReducedAxes(*context->GetAttrs(), rank);
    const ge::DataType type = context->GetInputDesc(0)->GetDataType();

    tr_ascend_request request{};
    request.op = TR_SUM;
    request.dtype = type == ge::DT_FLOAT16 ? TR_FLOAT16 : type == ge::DT_BF16 ? TR_BFLOAT16 : TR_FLOAT32;
    request.rank = rank;
    request.shape = shape.data();
    request.axes = axes.data();
    request.axis_count = static_cast<int>(axes.size());
    const tr_ascend_platform platform = PlatformOf(*context);
    auto *plan = context->GetTilingData<tr_ascend_plan>();
    size_t *workspace = context->GetWorkspaceSizes(1);
    if (plan == nullptr || workspace == nullptr) {
        ASC_CPU_LOG_ERROR("TileReduceSum: no room for %zu bytes of tiling data and 1 workspace", sizeof *plan);
        return ge::GRAPH_FAILED;
    }
    if (tr_ascend_make_plan(&platform, &request, plan) != TR_OK) {
        ASC_CPU_LOG_ERROR("TileReduceSum: %s", tr_last_error());
        return ge::GRAPH_FAILED;
    }

    // The key, the workspace and every field of the tiling.
    char fields[TR_ASCEND_TEXT_BYTES];
    tr_ascend_format(plan, fields, sizeof fields);
    ASC_CPU_LOG_INFO("TileReduceSum: %s, isGroup=%d isEmptyTensor=%d %s", tr_ascend_template_name(plan->tiling_key),
                     plan->tiling_key == TR_ASCEND_GROUP, plan->tiling_key == TR_ASCEND_EMPTY, fields);
    context->SetBlockDim(plan->block_dim);
    context->SetTilingKey(plan->tiling_key);
    context->SetScheduleMode(plan->schedule_mode);
    *workspace = plan->workspace_bytes;
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferShape(gert::InferShapeContext *context)
{
    const gert::Shape &input = *context->GetInputShape(0);
    const auto rank = static_cast<int>(input.GetDimNum());
    const std::vector<int> axes = ReducedAxes(*context->GetAttrs(), rank);
    gert::Shape &output = *context->GetOutputShape(0);
    output.SetDimNum(0);
    for (int axis = 0; axis < rank; axis++)
        if (std::count(axes.begin(), axes.end(), axis) == 0)
            output.AppendDim(input.GetDim(axis));
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferDataType(gert::InferDataTypeContext *context)
{
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}
} // namespace

namespace ops
{
class TileReduceSum : public OpDef
{
public:
    explicit TileReduceSum(const char *name) : OpDef(name)
    {
        const std::vector<ge::DataType> types = {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16};
        const std::vector<ge::Format> formats(types.size(), ge::FORMAT_ND);
        Input("x").ParamType(REQUIRED).DataType(types).Format(formats).AutoContiguous();
        Output("y").ParamType(REQUIRED).DataType(types).Format(formats);
        Attr("axes").AttrType(REQUIRED).ListInt();
        SetInferShape(InferShape).SetInferDataType(InferDataType);
        AICore().SetTiling(Tiling);
        for (const char *chip : {"ascend910b", "ascend910_93", "ascend950"})
            AICore().AddConfig(chip);
    }
};

OP_ADD(TileReduceSum);
} // namespace ops
