// The definition and registration of a custom operator.
#ifndef TILEREDUCE_OP_DEF_REGISTRY_H
#define TILEREDUCE_OP_DEF_REGISTRY_H

#include <exe_graph/runtime/tiling_context.h>
#include <register/tilingdata_base.h>

#include <deque>

// Host sources count on CANN's header to bring these in.
#include <algorithm>
#include <cstring>
#include <iostream>
#include <map>
#include <memory>

// A setting that matters only to CANN's own build or graph engine.
// NOLINTBEGIN(bugprone-macro-parentheses): Class is a type
#define TILEREDUCE_IGNORED(Class, Name)                                                                                \
    template <typename... Arguments> Class &Name(const Arguments &...)                                                 \
    {                                                                                                                  \
        return *this;                                                                                                  \
    }
// NOLINTEND(bugprone-macro-parentheses)

namespace ops
{
enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC };

struct OpParamDef {
    OpParamDef &ParamType(Option option)
    {
        required = option == REQUIRED;
        return *this;
    }
    OpParamDef &DataType(const std::vector<ge::DataType> &list)
    {
        types = list;
        return *this;
    }
    OpParamDef &DataTypeList(const std::vector<ge::DataType> &list) { return DataType(list); }

    // Every tensor is dense here.
    OpParamDef &Format(const std::vector<ge::Format> &) { return *this; }
    OpParamDef &FormatList(const std::vector<ge::Format> &) { return *this; }
    OpParamDef &UnknownShapeFormat(const std::vector<ge::Format> &) { return *this; }
    TILEREDUCE_IGNORED(OpParamDef, AutoContiguous)
    TILEREDUCE_IGNORED(OpParamDef, IgnoreContiguous)
    TILEREDUCE_IGNORED(OpParamDef, ValueDepend)
    TILEREDUCE_IGNORED(OpParamDef, Scalar)
    TILEREDUCE_IGNORED(OpParamDef, InitValue)

    std::string name;
    bool required = true;
    std::vector<ge::DataType> types{};
};

struct OpAttrDef {
    OpAttrDef &AttrType(Option option)
    {
        required = option == REQUIRED;
        return *this;
    }
    OpAttrDef &Bool(bool value = false) { return with(value); }
    OpAttrDef &Int(int64_t value = 0) { return with(value); }
    OpAttrDef &Float(float value = 0) { return with(value); }
    OpAttrDef &String(const char *value = "") { return with(std::string(value)); }
    OpAttrDef &ListInt(const std::vector<int64_t> &value = {}) { return with(value); }

    OpAttrDef &with(const tilereduce::check::Attribute &value)
    {
        usual = value;
        return *this;
    }

    std::string name;
    bool required = true;
    tilereduce::check::Attribute usual{};
};

struct OpAICoreConfig {
    TILEREDUCE_IGNORED(OpAICoreConfig, DynamicCompileStaticFlag)
    TILEREDUCE_IGNORED(OpAICoreConfig, DynamicFormatFlag)
    TILEREDUCE_IGNORED(OpAICoreConfig, DynamicRankSupportFlag)
    TILEREDUCE_IGNORED(OpAICoreConfig, DynamicShapeSupportFlag)
    TILEREDUCE_IGNORED(OpAICoreConfig, NeedCheckSupportFlag)
    TILEREDUCE_IGNORED(OpAICoreConfig, PrecisionReduceFlag)
    TILEREDUCE_IGNORED(OpAICoreConfig, ExtendCfgInfo)
};
} // namespace ops

namespace tilereduce::check::detail
{
// All that is registered under one operator's name. Its methods are those of OpDef::AICore and of the IMPL_OP macros.
struct Operator {
    using TilingFunction = ge::graphStatus (*)(gert::TilingContext *);
    using ShapeFunction = ge::graphStatus (*)(gert::InferShapeContext *);
    using TypeFunction = ge::graphStatus (*)(gert::InferDataTypeContext *);

    Operator &Tiling(TilingFunction function)
    {
        tiling = function;
        return *this;
    }
    Operator &InferShape(ShapeFunction function)
    {
        infer_shapes = function;
        return *this;
    }
    Operator &InferDataType(TypeFunction function)
    {
        infer_types = function;
        return *this;
    }
    Operator &SetTiling(TilingFunction function) { return Tiling(function); }
    Operator &TilingInputsDataDependency(std::initializer_list<int32_t>) { return *this; }
    Operator &InputsDataDependency(std::initializer_list<int32_t>) { return *this; }
    TILEREDUCE_IGNORED(Operator, AddConfig)
    template <typename CompileInfo> Operator &TilingParse(ge::graphStatus (*)(gert::TilingParseContext *))
    {
        return *this;
    }

    TilingFunction tiling = nullptr;
    ShapeFunction infer_shapes = nullptr;
    TypeFunction infer_types = nullptr;
    std::deque<ops::OpParamDef> inputs, outputs;
    std::deque<ops::OpAttrDef> attributes;
};

// Adds the operator if it is new.
Operator &operator_named(const char *name);
} // namespace tilereduce::check::detail

#undef TILEREDUCE_IGNORED

namespace ops
{
class OpDef
{
    using Operator = tilereduce::check::detail::Operator;

public:
    explicit OpDef(const char *name) : operator_(tilereduce::check::detail::operator_named(name)) {}

    OpParamDef &Input(const char *name) { return operator_.inputs.emplace_back(OpParamDef{name}); }
    OpParamDef &Output(const char *name) { return operator_.outputs.emplace_back(OpParamDef{name}); }
    OpAttrDef &Attr(const char *name) { return operator_.attributes.emplace_back(OpAttrDef{name}); }
    Operator &AICore() { return operator_; }

    OpDef &SetInferShape(Operator::ShapeFunction function)
    {
        operator_.InferShape(function);
        return *this;
    }

    OpDef &SetInferDataType(Operator::TypeFunction function)
    {
        operator_.InferDataType(function);
        return *this;
    }

private:
    Operator &operator_;
};
} // namespace ops

// NOLINTBEGIN(cert-err58-cpp): an operator registers itself before main
#define OP_ADD(...) TILEREDUCE_OP_ADD(__VA_ARGS__, void)
#define TILEREDUCE_OP_ADD(Class, ...) static const Class tilereduce_definition_of_##Class(#Class)
#define TILEREDUCE_IMPL_OP(part, Name)                                                                                 \
    [[maybe_unused]] static const auto &tilereduce_##part##_of_##Name =                                                \
        ::tilereduce::check::detail::operator_named(#Name)
// NOLINTEND(cert-err58-cpp)
#define IMPL_OP(Name) TILEREDUCE_IMPL_OP(parts, Name)
#define IMPL_OP_OPTILING(Name) TILEREDUCE_IMPL_OP(tiling, Name)
#define IMPL_OP_INFERSHAPE(Name) TILEREDUCE_IMPL_OP(inference, Name)

#endif
