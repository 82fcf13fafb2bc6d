// What the Ascend C compiler builds in: qualifiers, scalar types and enumerations.
#ifndef TILEREDUCE_CHECKER_LANGUAGE_H
#define TILEREDUCE_CHECKER_LANGUAGE_H

#include <stddef.h>
#include <stdint.h>

#include <type_traits>

#define TILEREDUCE_CHECKER 1

#define __aicore__
#define __global__
#define __gm__
#define __vector__
#define __mix__(cube, vector)
#define __schedmode__(mode)
#define GM_ADDR __gm__ uint8_t *
#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#define KERNEL_TASK_TYPE_DEFAULT(type)

namespace tilereduce::check::detail
{
// Both round to the nearest, and ties to even.
uint16_t half_bits(float value);
uint16_t bfloat16_bits(float value);
float half_value(uint16_t bits);
float bfloat16_value(uint16_t bits);

template <typename T> using IfNumber = std::enable_if_t<std::is_arithmetic_v<T>>;
} // namespace tilereduce::check::detail

struct half {
    half() = default;
    template <typename T, typename = tilereduce::check::detail::IfNumber<T>>
    half(T value) : bits(tilereduce::check::detail::half_bits(static_cast<float>(value)))
    {
    }
    operator float() const { return tilereduce::check::detail::half_value(bits); }

    uint16_t bits;
};

// The device compiler has no scalar cast from this type to float, so neither has this one. AscendC::ToFloat does it.
struct bfloat16_t {
    bfloat16_t() = default;
    template <typename T, typename = tilereduce::check::detail::IfNumber<T>>
    bfloat16_t(T value) : bits(tilereduce::check::detail::bfloat16_bits(static_cast<float>(value)))
    {
    }

    uint16_t bits;
};

enum pipe_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_ALL };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace AscendC
{
enum class TPosition : uint8_t { VECIN, VECOUT, VECCALC, LCM = VECCALC };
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
enum class PaddingMode : uint8_t { Normal, Compact };
enum class ReduceType : uint8_t { SUM, MAX, MIN };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

constexpr int32_t ONE_BLK_SIZE = 32;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = 256;
constexpr int32_t MAX_REPEAT_TIMES = 255;
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr int32_t DEFAULT_REPEAT_STRIDE = 8;

template <typename T, typename U> using IsSameType = std::is_same<T, U>;

constexpr uint32_t DivCeil(uint32_t a, uint32_t b)
{
    return (a + b - 1) / b;
}

constexpr uint32_t AlignUp(uint32_t a, uint32_t b)
{
    return DivCeil(a, b) * b;
}

// Resets the mask and atomic modes, which no call that the checker models can change.
inline void InitSocState() {}

inline float ToFloat(const bfloat16_t &value)
{
    return tilereduce::check::detail::bfloat16_value(value.bits);
}

inline bfloat16_t ToBfloat16(const float &value)
{
    return value;
}
} // namespace AscendC

#endif
