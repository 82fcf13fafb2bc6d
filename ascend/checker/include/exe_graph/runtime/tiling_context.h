// What a custom operator's tiling and inference functions are given. tilereduce/check_operator.h calls them.
#ifndef TILEREDUCE_TILING_CONTEXT_H
#define TILEREDUCE_TILING_CONTEXT_H

#include <graph/types.h>
#include <tilereduce/check_operator.h>
#include <tiling/platform/platform_ascendc.h>

namespace gert
{
using ge::Shape;

struct StorageShape {
    const Shape &GetStorageShape() const { return shape; }
    const Shape &GetOriginShape() const { return shape; }

    Shape shape;
};

// CANN has a class for each of these three views.
struct Tensor : StorageShape {
    ge::DataType GetDataType() const { return type; }
    ge::Format GetStorageFormat() const { return ge::FORMAT_ND; }
    ge::Format GetOriginFormat() const { return ge::FORMAT_ND; }
    int64_t GetShapeSize() const { return shape.GetShapeSize(); }
    size_t GetSize() const { return GetShapeSize() * ge::GetSizeByDataType(type); }
    template <typename T> const T *GetData() const { return static_cast<const T *>(data); }

    ge::DataType type = ge::DT_UNDEFINED;
    const void *data = nullptr;
};
using CompileTimeTensorDesc = Tensor;

struct ContinuousVector {
    size_t GetSize() const { return size; }
    const void *GetData() const { return data; }

    const void *data;
    size_t size;
};

template <typename T> struct TypedContinuousVector : ContinuousVector {
    const T *GetData() const { return static_cast<const T *>(data); }
};

// Each getter returns null if there is no such attribute.
class RuntimeAttrs
{
public:
    explicit RuntimeAttrs(const std::vector<tilereduce::check::Attribute> &attributes);
    RuntimeAttrs(const RuntimeAttrs &) = delete;
    RuntimeAttrs &operator=(const RuntimeAttrs &) = delete;

    size_t GetAttrNum() const { return addresses_.size(); }
    template <typename T> const T *GetAttrPointer(size_t i) const
    {
        return i < GetAttrNum() ? static_cast<const T *>(addresses_[i]) : nullptr;
    }
    const int64_t *GetInt(size_t i) const { return GetAttrPointer<int64_t>(i); }
    const float *GetFloat(size_t i) const { return GetAttrPointer<float>(i); }
    const bool *GetBool(size_t i) const { return GetAttrPointer<bool>(i); }
    const char *GetStr(size_t i) const { return GetAttrPointer<char>(i); }
    const TypedContinuousVector<int64_t> *GetListInt(size_t i) const
    {
        return GetAttrPointer<TypedContinuousVector<int64_t>>(i);
    }

private:
    std::vector<TypedContinuousVector<int64_t>> lists_;
    std::vector<const void *> addresses_;
};

class TilingData
{
public:
    void *GetData() { return words_.data(); }
    size_t GetCapacity() const { return words_.size() * sizeof words_[0]; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t bytes) { size_ = bytes; }

private:
    std::vector<uint64_t> words_ = std::vector<uint64_t>(8192);
    size_t size_ = 0;
};

// The operands and attributes of one call, which the three contexts share.
struct Node {
    const char *name;
    std::vector<Tensor> inputs, outputs;
    const RuntimeAttrs &attributes;
};

class NodeContext
{
public:
    explicit NodeContext(Node &node) : node_(node) {}

    const char *GetNodeName() const { return node_.name; }
    const char *GetNodeType() const { return node_.name; }
    const RuntimeAttrs *GetAttrs() const { return &node_.attributes; }
    size_t GetComputeNodeInputNum() const { return node_.inputs.size(); }
    const Tensor *GetInputDesc(size_t i) const { return present(node_.inputs, i); }
    const Tensor *GetOptionalInputDesc(size_t i) const { return GetInputDesc(i); }
    const Tensor *GetInputTensor(size_t i) const { return GetInputDesc(i); }
    const Tensor *GetOptionalInputTensor(size_t i) const { return GetInputDesc(i); }
    const Tensor *GetOutputDesc(size_t i) const { return i < node_.outputs.size() ? &node_.outputs[i] : nullptr; }

protected:
    static const Tensor *present(const std::vector<Tensor> &tensors, size_t i)
    {
        return i < tensors.size() && tensors[i].type != ge::DT_UNDEFINED ? &tensors[i] : nullptr;
    }

    Node &node_;
};

struct InferShapeContext : NodeContext {
    using NodeContext::NodeContext;
    const Shape *GetInputShape(size_t i) const { return GetInputDesc(i) ? &GetInputDesc(i)->shape : nullptr; }
    const Shape *GetOptionalInputShape(size_t i) const { return GetInputShape(i); }
    Shape *GetOutputShape(size_t i) { return GetOutputDesc(i) ? &node_.outputs[i].shape : nullptr; }
};

struct InferDataTypeContext : NodeContext {
    using NodeContext::NodeContext;
    ge::DataType GetInputDataType(size_t i) const { return GetInputDesc(i) ? GetInputDesc(i)->type : ge::DT_UNDEFINED; }
    ge::graphStatus SetOutputDataType(size_t i, ge::DataType type)
    {
        if (!GetOutputDesc(i))
            return ge::GRAPH_FAILED;
        node_.outputs[i].type = type;
        return ge::GRAPH_SUCCESS;
    }
};

// The checker runs no parse function, so a tiling function gets no compile information.
struct TilingParseContext : NodeContext {
    fe::PlatFormInfos *GetPlatformInfo() const { return nullptr; }
    template <typename T> T *GetCompiledInfo() const { return nullptr; }
};

class TilingContext : public NodeContext
{
public:
    TilingContext(Node &node, const tr_ascend_platform &platform) : NodeContext(node), infos_{platform} {}

    fe::PlatFormInfos *GetPlatformInfo() const { return &infos_; }
    template <typename T = void> const T *GetCompileInfo() const { return nullptr; }
    const StorageShape *GetInputShape(size_t i) const { return GetInputDesc(i); }
    const StorageShape *GetOptionalInputShape(size_t i) const { return GetInputDesc(i); }
    const StorageShape *GetOutputShape(size_t i) const { return GetOutputDesc(i); }

    TilingData *GetRawTilingData() { return &data_; }
    template <typename T> T *GetTilingData()
    {
        data_.SetDataSize(sizeof(T));
        return sizeof(T) <= data_.GetCapacity() ? static_cast<T *>(data_.GetData()) : nullptr;
    }

    size_t *GetWorkspaceSizes(size_t count) { return count <= 1 ? &result.workspace_bytes : nullptr; }
    size_t GetWorkspaceNum() const { return 1; }
    uint32_t GetBlockDim() const { return static_cast<uint32_t>(result.blocks); }
    uint64_t GetTilingKey() const { return result.key; }
    ge::graphStatus SetBlockDim(uint32_t blocks) { return set(result.blocks, blocks); }
    ge::graphStatus SetSimdNumBlocks(uint32_t blocks) { return SetBlockDim(blocks); }
    ge::graphStatus SetTilingKey(uint64_t key) { return set(result.key, key); }
    ge::graphStatus SetScheduleMode(uint32_t mode) { return set(result.schedule_mode, mode); }
    ge::graphStatus SetNeedAtomic(bool needed) { return set(result.needs_zeroed_outputs, needed); }

    tilereduce::check::Tiling result;

private:
    template <typename Field, typename Value> static ge::graphStatus set(Field &field, Value value)
    {
        field = value;
        return ge::GRAPH_SUCCESS;
    }

    mutable fe::PlatFormInfos infos_;
    TilingData data_;
};
} // namespace gert

#endif
