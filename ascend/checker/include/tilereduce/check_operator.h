// Runs the host side of a custom operator that is linked into the program, so that a Device can launch its kernel.
//
//     const Tiling tiling = run_tiling(platform, {"MySum", {{TR_FLOAT32, {4, 1000}}}, {}, {int64_t{1}}});
//     GM_ADDR data = device.input("tiling", tiling.data);
//     GM_ADDR workspace = device.workspace(tiling.workspace_bytes);
//     device.launch(tiling.blocks, [&] { my_sum(x, y, workspace, data); }, tiling.key);
#ifndef TILEREDUCE_CHECK_OPERATOR_H
#define TILEREDUCE_CHECK_OPERATOR_H

#include <tilereduce/ascend.h>

#include <string>
#include <variant>
#include <vector>

namespace tilereduce::check
{
struct TensorInfo {
    tr_dtype type = TR_NO_DTYPE; // which stands for an optional input that is absent
    std::vector<int64_t> shape{};
    const void *data = nullptr; // for an input whose values the tiling function reads
};

using Attribute = std::variant<bool, int64_t, float, std::string, std::vector<int64_t>>;

struct OperatorCall {
    std::string name;
    std::vector<TensorInfo> inputs;
    std::vector<TensorInfo> outputs{};   // if there are none, the operator infers them
    std::vector<Attribute> attributes{}; // in the definition's order; optional ones may be left off the end
};

struct Tiling {
    int64_t blocks = 0;
    uint64_t key = 0;
    uint32_t schedule_mode = 0;
    bool needs_zeroed_outputs = false;
    size_t workspace_bytes = 0;
    std::vector<uint8_t> data;
    std::vector<TensorInfo> outputs;
};

// Throws std::invalid_argument if the call does not fit the operator's definition, or one of its functions fails.
Tiling run_tiling(const tr_ascend_platform &platform, const OperatorCall &call);
} // namespace tilereduce::check

#endif
