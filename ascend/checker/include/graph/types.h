// The graph engine's element types, formats and shapes.
#ifndef TILEREDUCE_GRAPH_TYPES_H
#define TILEREDUCE_GRAPH_TYPES_H

#include <stddef.h>
#include <stdint.h>

#include <initializer_list>
#include <utility>
#include <vector>

// A kernel's build has these names as macros, for tests such as `#if ORIG_DTYPE_X == DT_FLOAT`.
#undef DT_FLOAT
#undef DT_FLOAT16
#undef DT_INT8
#undef DT_INT32
#undef DT_UINT8
#undef DT_INT16
#undef DT_UINT16
#undef DT_UINT32
#undef DT_INT64
#undef DT_UINT64
#undef DT_DOUBLE
#undef DT_BOOL
#undef DT_BF16

namespace ge
{
using graphStatus = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xffffffff, GRAPH_PARAM_INVALID = 50331649;

enum DataType {
    DT_FLOAT,
    DT_FLOAT16,
    DT_INT8,
    DT_INT32,
    DT_UINT8,
    DT_INT16 = 6,
    DT_UINT16,
    DT_UINT32,
    DT_INT64,
    DT_UINT64,
    DT_DOUBLE,
    DT_BOOL,
    DT_COMPLEX64 = 16,
    DT_BF16 = 27,
    DT_UNDEFINED,
    DT_COMPLEX32 = 33
};

enum Format { FORMAT_NCHW, FORMAT_NHWC, FORMAT_ND };

// -1 for a type that the checker lacks.
int GetSizeByDataType(DataType type);

struct TypeUtils {
    static bool GetDataTypeLength(DataType type, uint32_t &bytes)
    {
        bytes = static_cast<uint32_t>(GetSizeByDataType(type));
        return GetSizeByDataType(type) > 0;
    }
};

class Shape
{
public:
    Shape() = default;
    Shape(std::initializer_list<int64_t> sizes) : sizes_(sizes) {}
    explicit Shape(std::vector<int64_t> sizes) : sizes_(std::move(sizes)) {}

    size_t GetDimNum() const { return sizes_.size(); }
    bool IsScalar() const { return sizes_.empty(); }
    std::vector<int64_t> GetDims() const { return sizes_; }
    int64_t GetDim(size_t axis) const { return axis < sizes_.size() ? sizes_[axis] : 0; }
    int64_t operator[](size_t axis) const { return GetDim(axis); }
    bool operator==(const Shape &other) const { return sizes_ == other.sizes_; }
    bool operator!=(const Shape &other) const { return sizes_ != other.sizes_; }
    int64_t GetShapeSize() const;

    void SetDimNum(size_t rank) { sizes_.resize(rank); }
    void SetDim(size_t axis, int64_t size) { (*this)[axis] = size; }
    int64_t &operator[](size_t axis); // adds axes up to this one
    Shape &AppendDim(int64_t size)
    {
        sizes_.push_back(size);
        return *this;
    }

private:
    std::vector<int64_t> sizes_;
};
} // namespace ge

#endif
