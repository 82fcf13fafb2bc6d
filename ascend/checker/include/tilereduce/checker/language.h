// What the Ascend C compiler builds in: qualifiers, scalar types and enumerations.
#ifndef TILEREDUCE_CHECKER_LANGUAGE_H
#define TILEREDUCE_CHECKER_LANGUAGE_H

#include <tilereduce/checker/floats.h>

#include <stddef.h>

#define TILEREDUCE_CHECKER 1

#define __aicore__
#define __global__
#define __gm__
#define __ubuf__
#define __host__
#define __host_aicore__
#define __forceinline__ inline
#define __vector__
#define __mix__(cube, vector)
#define __schedmode__(mode)
#define GM_ADDR __gm__ uint8_t *
#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#define KERNEL_TASK_TYPE_DEFAULT(type)
#define KERNEL_TASK_TYPE(key, type)

// The running core's number, and the launch's count of blocks.
inline thread_local int64_t block_idx = 0, block_num = 0;

enum pipe_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_ALL };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace AscendC
{
enum class TPosition : uint8_t { VECIN, VECOUT, VECCALC, GM, LCM = VECCALC };
using QuePosition = TPosition;

// Each value is 4 * the pipe that sets the flag + the pipe that waits for it.
enum class HardEvent : uint8_t {
    S_V = 1,
    S_MTE2,
    S_MTE3,
    V_S,
    V_V,
    V_MTE2,
    V_MTE3,
    MTE2_S,
    MTE2_V,
    MTE2_MTE3 = 11,
    MTE3_S,
    MTE3_V,
    MTE3_MTE2
};
using TEventID = int8_t;

enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class DataFormat : uint8_t { ND };
enum class Hardware : uint8_t { UB };
enum class PaddingMode : uint8_t { Normal, Compact };
enum class ReduceType : uint8_t { SUM, MAX, MIN };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

constexpr int32_t ONE_BLK_SIZE = 32;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = 256;
constexpr int32_t MAX_REPEAT_TIMES = 255;
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr int32_t DEFAULT_REPEAT_STRIDE = 8;
constexpr int32_t DEFAULT_BLK_NUM = 8, DEFAULT_BLOCK_SIZE = 256, DEFAULT_C0_SIZE = 32, ONE_BYTE_BIT_SIZE = 8;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0;
constexpr uint8_t B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64, ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8;
constexpr uint32_t F32_INF = 0x7f800000, F32_NEG_INF = 0xff800000, F32_NAN = 0x7fc00000;

constexpr int32_t MIX = 0, AIC = 1, AIV = 2;

struct ShapeInfo {
    static constexpr int kMaxRank = 8;

    ShapeInfo() = default;
    ShapeInfo(uint8_t rank, const uint32_t *sizes, DataFormat format = DataFormat::ND)
        : ShapeInfo(rank, sizes, rank, sizes, format)
    {
    }
    ShapeInfo(uint8_t rank, const uint32_t *sizes, uint8_t originalRank, const uint32_t *originalSizes,
              DataFormat format)
        : shapeDim(rank), originalShapeDim(originalRank), dataFormat(format)
    {
        for (int i = 0; i < kMaxRank; i++) {
            shape[i] = i < rank ? sizes[i] : 0;
            originalShape[i] = i < originalRank ? originalSizes[i] : 0;
        }
    }

    uint32_t shape[kMaxRank] = {}, originalShape[kMaxRank] = {};
    uint8_t shapeDim = 0, originalShapeDim = 0;
    DataFormat dataFormat = DataFormat::ND;
};

// One axis of a sliced copy, innermost first. All are in elements but burstLen, which is in 32-byte blocks.
struct SliceInfo {
    SliceInfo() = default;
    SliceInfo(uint32_t first, uint32_t last, uint32_t gap, uint32_t burst, uint32_t size = 0)
        : startIndex(first), endIndex(last), stride(gap), burstLen(burst), shapeValue(size)
    {
    }

    uint32_t startIndex = 0, endIndex = ONE_BLK_SIZE - 1, stride = 0, burstLen = ONE_BLK_SIZE, shapeValue = 0;
};

// A count of rows, their padded length, and their true length.
struct SumParams {
    uint32_t outter = 1, inner, n;
};
using MeanParams = SumParams;

struct SoftMaxShapeInfo {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};

struct GatherMaskParams {
    GatherMaskParams() = default;
    GatherMaskParams(uint8_t block, uint16_t repeats, uint16_t sourceRepeat, uint8_t patternRepeat)
        : src0BlockStride(block), repeatTimes(repeats), src0RepeatStride(sourceRepeat), src1RepeatStride(patternRepeat)
    {
    }

    uint8_t src0BlockStride = 1;
    uint16_t repeatTimes = 0, src0RepeatStride = 8;
    uint8_t src1RepeatStride = 8;
};
} // namespace AscendC

constexpr int32_t g_coreType = AscendC::AIV;

#endif
