// The host's half of the high-level calls: their scratch sizes in bytes, and their tiling structures.
#ifndef TILEREDUCE_TILING_API_H
#define TILEREDUCE_TILING_API_H

#include <graph/types.h>
#include <tiling/platform/platform_ascendc.h>

namespace AscendC
{
using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

enum class ReducePattern : uint32_t { AR, RA };

#define TILEREDUCE_REDUCTIONS(X)                                                                                       \
    X(Sum, TR_SUM) X(Mean, TR_MEAN) X(Max, TR_MAX) X(Min, TR_MIN) X(Any, TR_ANY) X(All, TR_ALL) X(Prod, TR_PROD)

#define TILEREDUCE_DECLARE(Name, ...)                                                                                  \
    void GetReduce##Name##MaxMinTmpSize(const TensorShape &shape, TensorDataType type, ReducePattern pattern,          \
                                        bool isSrcInnerPad, bool isReuseSource, uint32_t &most, uint32_t &least);
TILEREDUCE_REDUCTIONS(TILEREDUCE_DECLARE)
#undef TILEREDUCE_DECLARE

#define TILEREDUCE_DECLARE(Name, ...)                                                                                  \
    void Get##Name##MaxMinTmpSize(const TensorShape &shape, uint32_t typeSize, bool isReuseSource, uint32_t &most,     \
                                  uint32_t &least);
TILEREDUCE_MATH_FUNCTIONS(TILEREDUCE_DECLARE)
#undef TILEREDUCE_DECLARE

void GetPowerMaxMinTmpSize(const TensorShape &base, const TensorShape &exponent, bool isInteger, uint32_t typeSize,
                           bool isReuseSource, uint32_t &most, uint32_t &least);
void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC &platform, const TensorShape &src,
                               const TensorShape &dst, uint32_t typeSize, bool isReuseSource, uint32_t &most,
                               uint32_t &least);

void GetSumMaxMinTmpSize(uint32_t n, uint32_t typeSize, bool isReuseSource, uint32_t &most, uint32_t &least);

uint32_t GetSoftMaxMinTmpSize(const TensorShape &shape, uint32_t typeSize, bool isReuseSource);
uint32_t GetSoftMaxMaxTmpSize(const TensorShape &shape, uint32_t typeSize, bool isReuseSource);
void SoftMaxTilingFunc(const TensorShape &shape, uint32_t typeSize, uint32_t scratchBytes, SoftMaxTiling &tiling);
} // namespace AscendC

#endif
