// The host side of a custom operator: its registry, its contexts, and running its functions.
#include "program.h"

#include <ascendc/host_api/tiling/template_argument.h>
#include <register/op_def_registry.h>
#include <utils/log/asc_cpu_log.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <map>
#include <numeric>
#include <stdexcept>

namespace
{
constexpr std::pair<tr_dtype, ge::DataType> kTypes[] = {
    {TR_FLOAT32, ge::DT_FLOAT}, {TR_FLOAT16, ge::DT_FLOAT16}, {TR_BFLOAT16, ge::DT_BF16}, {TR_FLOAT64, ge::DT_DOUBLE},
    {TR_INT8, ge::DT_INT8},     {TR_INT16, ge::DT_INT16},     {TR_INT32, ge::DT_INT32},   {TR_INT64, ge::DT_INT64},
    {TR_UINT8, ge::DT_UINT8},   {TR_UINT16, ge::DT_UINT16},   {TR_UINT32, ge::DT_UINT32}, {TR_UINT64, ge::DT_UINT64},
    {TR_BOOL, ge::DT_BOOL}};

tr_dtype our_type(ge::DataType type)
{
    for (const auto &[ours, theirs] : kTypes)
        if (theirs == type)
            return ours;
    return TR_NO_DTYPE;
}

ge::DataType graph_type(tr_dtype type)
{
    for (const auto &[ours, theirs] : kTypes)
        if (ours == type)
            return theirs;
    return ge::DT_UNDEFINED;
}
} // namespace

int ge::GetSizeByDataType(DataType type)
{
    return our_type(type) == TR_NO_DTYPE ? -1 : static_cast<int>(tr_dtype_size(our_type(type)));
}

int64_t ge::Shape::GetShapeSize() const
{
    return std::accumulate(sizes_.begin(), sizes_.end(), int64_t{1}, std::multiplies<>());
}

int64_t &ge::Shape::operator[](size_t axis)
{
    sizes_.resize(std::max(sizes_.size(), axis + 1));
    return sizes_[axis];
}

gert::RuntimeAttrs::RuntimeAttrs(const std::vector<tilereduce::check::Attribute> &attributes)
{
    lists_.reserve(attributes.size());
    for (const tilereduce::check::Attribute &attribute : attributes) {
        if (const auto *list = std::get_if<std::vector<int64_t>>(&attribute))
            addresses_.push_back(&lists_.emplace_back(TypedContinuousVector<int64_t>{{list->data(), list->size()}}));
        else if (const auto *text = std::get_if<std::string>(&attribute))
            addresses_.push_back(text->c_str());
        else
            addresses_.push_back(std::visit([](const auto &value) -> const void * { return &value; }, attribute));
    }
}

namespace tilereduce::check
{
using namespace detail;

namespace
{
std::map<std::string, Operator> &registry()
{
    static std::map<std::string, Operator> operators;
    return operators;
}

std::vector<gert::Tensor> graph_tensors(const std::vector<TensorInfo> &tensors)
{
    std::vector<gert::Tensor> converted;
    converted.reserve(tensors.size());
    for (const TensorInfo &tensor : tensors)
        converted.push_back({{ge::Shape(tensor.shape)}, graph_type(tensor.type), tensor.data});
    return converted;
}

void check_inputs(const Operator &op, const OperatorCall &call)
{
    for (size_t i = 0; i < op.inputs.size(); i++) {
        const ops::OpParamDef &input = op.inputs[i];
        const tr_dtype type = i < call.inputs.size() ? call.inputs[i].type : TR_NO_DTYPE;
        if (type == TR_NO_DTYPE)
            require(!input.required, {call.name, " needs its input ", input.name});
        else
            require(input.types.empty() || std::count(input.types.begin(), input.types.end(), graph_type(type)) > 0,
                    {"the input ", input.name, " of ", call.name, " cannot be ", tr_dtype_name(type)});
    }
}

std::vector<Attribute> complete_attributes(const Operator &op, const OperatorCall &call)
{
    static constexpr const char *kKinds[] = {"a bool", "an int64_t", "a float", "a string", "a list of int64_t"};
    std::vector<Attribute> attributes = call.attributes;
    for (size_t i = 0; i < op.attributes.size(); i++) {
        const ops::OpAttrDef &defined = op.attributes[i];
        require(i < attributes.size() || !defined.required, {call.name, " needs its attribute ", defined.name});
        if (i == attributes.size())
            attributes.push_back(defined.usual);
        require(attributes[i].index() == defined.usual.index(),
                {"the attribute ", defined.name, " of ", call.name, " is ", kKinds[defined.usual.index()], ", not ",
                 kKinds[attributes[i].index()]});
    }
    return attributes;
}

// Without a function for the types, each output has the type that the definition pairs with the first input's.
void infer_outputs(const Operator &op, gert::Node &node)
{
    if (!op.infer_shapes || op.outputs.empty())
        throw std::invalid_argument(join({node.name, " infers no outputs here, so the call must give them"}));
    node.outputs.resize(op.outputs.size());
    gert::InferShapeContext shapes(node);
    require(op.infer_shapes(&shapes) == ge::GRAPH_SUCCESS, {node.name, " fails to infer its shapes"});
    gert::InferDataTypeContext types(node);
    if (op.infer_types)
        return require(op.infer_types(&types) == ge::GRAPH_SUCCESS, {node.name, " fails to infer its types"});
    for (size_t i = 0; i < op.outputs.size() && !op.inputs.empty(); i++) {
        const std::vector<ge::DataType> &accepted = op.inputs[0].types, &made = op.outputs[i].types;
        const size_t column = std::find(accepted.begin(), accepted.end(), types.GetInputDataType(0)) - accepted.begin();
        node.outputs[i].type = column < made.size() ? made[column] : ge::DT_UNDEFINED;
    }
}

// The values of an unsigned template parameter, in their order.
std::vector<uint64_t> declared_values(const TemplateParameter &parameter)
{
    const uint64_t *next = parameter.values.begin(), *end = parameter.values.end();
    std::vector<uint64_t> values;
    uint64_t ranges = *next++ != ASCENDC_TPL_UI_LIST && next < end ? *next++ : 0;
    for (; ranges > 0 && end - next >= 2; ranges--, next += 2)
        for (uint64_t value = next[0]; value <= next[1]; value++)
            values.push_back(value);
    values.insert(values.end(), next, end);
    return values;
}
} // namespace

Tiling run_tiling(const tr_ascend_platform &platform, const OperatorCall &call)
{
    const auto found = registry().find(call.name);
    require(found != registry().end() && found->second.tiling,
            {"no operator named '", call.name, "' with a tiling function is linked into this program"});
    const Operator &op = found->second;
    check_inputs(op, call);
    const std::vector<Attribute> values = complete_attributes(op, call);
    const gert::RuntimeAttrs attributes(values);
    gert::Node node{call.name.c_str(), graph_tensors(call.inputs), graph_tensors(call.outputs), attributes};
    if (node.outputs.empty())
        infer_outputs(op, node);

    gert::TilingContext context(node, platform);
    tiling_platform = &platform;
    const std::unique_ptr<const tr_ascend_platform *, void (*)(const tr_ascend_platform **)> forget(
        &tiling_platform, [](const tr_ascend_platform **current) { *current = nullptr; });
    require(op.tiling(&context) == ge::GRAPH_SUCCESS, {"the tiling function of ", call.name, " fails"});
    gert::TilingData &data = *context.GetRawTilingData();
    require(data.GetDataSize() <= data.GetCapacity(),
            {call.name, " has ", data.GetDataSize(), " bytes of tiling data"});
    Tiling tiling = context.result;
    tiling.data.assign(static_cast<uint8_t *>(data.GetData()),
                       static_cast<uint8_t *>(data.GetData()) + data.GetDataSize());
    for (const gert::Tensor &output : node.outputs)
        tiling.outputs.push_back({our_type(output.type), output.shape.GetDims()});
    return tiling;
}

namespace detail
{
Operator &operator_named(const char *name)
{
    return registry()[name];
}

void save_tiling(void *buffer, size_t capacity, const void *tiling, size_t bytes)
{
    // The vendor's structure has no padding at its end, so a buffer that was sized by hand may lack it.
    require(buffer && capacity + sizeof(uint64_t) > bytes,
            {"SaveToBuffer is given ", buffer ? capacity : 0, " bytes for a tiling structure of ", bytes});
    std::memcpy(buffer, tiling, std::min(bytes, capacity));
}

uint64_t encode_tiling_key(const TemplateParameter *parameters, size_t count, std::initializer_list<uint64_t> values)
{
    uint64_t key = 0;
    int shift = 0;
    for (size_t i = 0; i < std::min(count, values.size()); shift += parameters[i++].bits) {
        uint64_t code = values.begin()[i];
        if (parameters[i].values.size() > 0) {
            const std::vector<uint64_t> declared = declared_values(parameters[i]);
            code = std::find(declared.begin(), declared.end(), code) - declared.begin();
            if (code == declared.size())
                return UINT64_MAX;
        }
        if (shift >= 64)
            return UINT64_MAX;
        key |= code << shift;
    }
    return key;
}

void host_log(int level, const char *format, ...) // NOLINT(cert-dcl50-cpp): the vendor's macros take a format
{
    static constexpr const char *kLevels[] = {"DEBUG", "INFO", "WARNING", "ERROR"};
    const char *least = std::getenv("ASCEND_GLOBAL_LOG_LEVEL");
    if (level < (least ? std::strtol(least, nullptr, 10) : 3))
        return;
    va_list values;
    va_start(values, format);
    std::fprintf(stderr, "[%s] ", kLevels[level]);
    std::vfprintf(stderr, format, values);
    std::fputc('\n', stderr);
    va_end(values);
}
} // namespace detail
} // namespace tilereduce::check
