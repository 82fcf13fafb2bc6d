#include "program.h"
#include "scratch.h"

#include <tiling/tiling_api.h>

using namespace tilereduce::check;
using namespace tilereduce::check::detail;

namespace
{
tr_ascend_platform host_platform()
{
    return tiling_platform ? *tiling_platform : program_platform();
}

// A shape as rows of its last axis.
struct Flat {
    explicit Flat(const ge::Shape &shape)
        : columns(shape.IsScalar() ? 1 : shape.GetDim(shape.GetDimNum() - 1)),
          rows(columns == 0 ? 0 : shape.GetShapeSize() / columns)
    {
    }

    int64_t columns, rows;
};

int64_t checked_size(int64_t bytes)
{
    require(bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8, {"no element type has ", bytes, " bytes"});
    return bytes;
}

// The least is for one repeat at a time, and the most for the whole tensor at once.
void math_sizes(Math function, tr_dtype type, bool with_scalar, int64_t count, uint32_t &most, uint32_t &least)
{
    const int64_t bytes = math_scratch(function, type, with_scalar);
    least = static_cast<uint32_t>(bytes);
    most = static_cast<uint32_t>(bytes / kRepeat * tr_max(count * size_of(type), kRepeat));
}
} // namespace

platform_ascendc::PlatformAscendC *platform_ascendc::PlatformAscendCManager::GetInstance(const char * /*model*/)
{
    const fe::PlatFormInfos infos{host_platform()};
    thread_local PlatformAscendC of_program(&infos), of_tiling(&infos);
    return tiling_platform ? &(of_tiling = PlatformAscendC(&infos)) : &of_program;
}

namespace AscendC
{
#define TILEREDUCE_DEFINE(Name, op)                                                                                    \
    void GetReduce##Name##MaxMinTmpSize(const TensorShape &shape, TensorDataType type, ReducePattern pattern,          \
                                        bool isSrcInnerPad, bool isReuseSource, uint32_t &most, uint32_t &least)       \
    {                                                                                                                  \
        const Matrix matrix{Flat(shape).rows, Flat(shape).columns, pattern == ReducePattern::AR, isSrcInnerPad,        \
                            isReuseSource};                                                                            \
        most = least = static_cast<uint32_t>(matrix_scratch(op, matrix, checked_size(ge::GetSizeByDataType(type))));   \
    }
TILEREDUCE_REDUCTIONS(TILEREDUCE_DEFINE)
#undef TILEREDUCE_DEFINE

#define TILEREDUCE_DEFINE(Name, ...)                                                                                   \
    void Get##Name##MaxMinTmpSize(const TensorShape &shape, uint32_t typeSize, bool, uint32_t &most, uint32_t &least)  \
    {                                                                                                                  \
        math_sizes(Math::Name, typeSize == 2 ? TR_FLOAT16 : TR_FLOAT32, false, shape.GetShapeSize(), most, least);     \
    }
TILEREDUCE_MATH_FUNCTIONS(TILEREDUCE_DEFINE)
#undef TILEREDUCE_DEFINE

void GetPowerMaxMinTmpSize(const TensorShape &base, const TensorShape &exponent, bool isInteger, uint32_t typeSize,
                           bool /*isReuseSource*/, uint32_t &most, uint32_t &least)
{
    const tr_dtype type = isInteger ? TR_INT32 : typeSize == 2 ? TR_FLOAT16 : TR_FLOAT32;
    const auto [fewer, more] = std::minmax({base.GetShapeSize(), exponent.GetShapeSize()});
    math_sizes(Math::Power, type, fewer == 1, more, most, least);
}

void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC &platform, const TensorShape &src,
                               const TensorShape &dst, uint32_t typeSize, bool /*isReuseSource*/, uint32_t &most,
                               uint32_t &least)
{
    const int64_t bytes =
        broadcast_scratch(src.GetShapeSize(), Flat(dst).rows, Flat(dst).columns, checked_size(typeSize));
    most = least = platform.GetCurNpuArch() == NpuArch::DAV_3510 ? 0 : static_cast<uint32_t>(bytes);
}

void GetSumMaxMinTmpSize(uint32_t n, uint32_t typeSize, bool /*isReuseSource*/, uint32_t &most, uint32_t &least)
{
    most = least = static_cast<uint32_t>(sum_scratch(n, checked_size(typeSize)));
}

uint32_t GetSoftMaxMinTmpSize(const TensorShape &shape, uint32_t typeSize, bool /*isReuseSource*/)
{
    const bool is_950 = host_platform().chip == TR_ASCEND_950;
    return static_cast<uint32_t>(
        softmax_scratch(is_950, Flat(shape).rows, Flat(shape).columns, checked_size(typeSize)));
}

uint32_t GetSoftMaxMaxTmpSize(const TensorShape &shape, uint32_t typeSize, bool isReuseSource)
{
    const int64_t all_rows = Flat(shape).rows * softmax_scratch(false, 1, Flat(shape).columns, checked_size(typeSize));
    return std::max(static_cast<uint32_t>(all_rows), GetSoftMaxMinTmpSize(shape, typeSize, isReuseSource));
}

// The tiling takes as many rows at a time as the scratch holds.
void SoftMaxTilingFunc(const TensorShape &shape, uint32_t typeSize, uint32_t scratchBytes, SoftMaxTiling &tiling)
{
    const auto rows = static_cast<uint32_t>(Flat(shape).rows), columns = static_cast<uint32_t>(Flat(shape).columns);
    const auto block = static_cast<uint32_t>(kBlock / checked_size(typeSize));
    const auto step = static_cast<uint32_t>(tr_min(rows, scratchBytes / softmax_scratch(false, 1, columns, typeSize)));
    const uint32_t steps = step == 0 ? 0 : rows / step, tail = step == 0 ? 0 : rows % step;
    tiling = {rows,           columns, rows * columns, rows,         block, rows * block, step,           columns,
              step * columns, step,    block,          step * block, steps, tail,         tail * columns, tail * block};
}
} // namespace AscendC
