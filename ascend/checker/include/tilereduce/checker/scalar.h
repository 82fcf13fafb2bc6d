// What a kernel does on the scalar unit: arithmetic helpers, type traits, assertions and printing.
#ifndef TILEREDUCE_CHECKER_SCALAR_H
#define TILEREDUCE_CHECKER_SCALAR_H

#include <tilereduce/checker/tensors.h>

#include <assert.h>
#include <float.h>
#include <limits.h>
#include <stdio.h>

#include <cmath>
#include <limits>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define __bf16 bfloat16_t

// A device build drops these three, so their conditions need not even compile.
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#define KERNEL_LOG(...)

#define ascendc_assert(condition, ...)                                                                                 \
    ((condition) ? void() : ::AscendC::checker::trap({"ascendc_assert", {__FILE__, __LINE__}}, #condition))

using std::abs;
using std::sqrt;

// The empty pack lets any other min or max that the program declares win over these.
template <typename A, typename B, typename... None> constexpr std::common_type_t<A, B> min(A a, B b, None...)
{
    return a < b ? a : b;
}

template <typename A, typename B, typename... None> constexpr std::common_type_t<A, B> max(A a, B b, None...)
{
    return a > b ? a : b;
}

namespace tilereduce::check::detail
{
template <typename T> auto printable(T value)
{
    if constexpr (std::is_same_v<T, half>)
        return half_value(value.bits);
    else if constexpr (std::is_same_v<T, bfloat16_t>)
        return bfloat16_value(value.bits);
    else
        return value;
}
} // namespace tilereduce::check::detail

namespace AscendC
{
namespace Std
{
using ::max, ::min, std::abs, std::sqrt;
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t;
using std::false_type, std::integral_constant, std::true_type;
using std::is_floating_point, std::is_integral, std::is_same, std::is_same_v;
} // namespace Std

template <typename T, typename U> using IsSameType = std::is_same<T, U>;
template <bool condition, typename T, typename U> using Conditional = std::conditional<condition, T, U>;
template <typename T> using PrimT = T;

template <typename T, typename... Supported> constexpr bool SupportType()
{
    return (std::is_same_v<T, Supported> || ...);
}

constexpr uint32_t DivCeil(uint32_t a, uint32_t b)
{
    return (a + b - 1) / b;
}

constexpr uint32_t Ceil(uint32_t a, uint32_t b)
{
    return DivCeil(a, b);
}

constexpr uint32_t AlignUp(uint32_t a, uint32_t b)
{
    return DivCeil(a, b) * b;
}

constexpr int32_t CeilDivision(int32_t a, int32_t b)
{
    return b == 0 ? 0 : (a + b - 1) / b;
}

constexpr int16_t GetDataBlockSizeInBytes()
{
    return ONE_BLK_SIZE;
}

inline float ToFloat(const bfloat16_t &value)
{
    return checker::bfloat16_value(value.bits);
}

inline bfloat16_t ToBfloat16(const float &value)
{
    return value;
}

// The checker keeps no time: this counts the core's calls, so that it never goes back.
inline int64_t GetSystemCycle()
{
    return checker::calls_issued();
}

inline void Trap(TILEREDUCE_SITE)
{
    checker::trap({"Trap", site}, nullptr);
}

template <typename... Values> void printf(const char *format, Values... values)
{
    checker::print(format, checker::printable(values)...);
}

template <typename... Values> void PRINTF(const char *format, Values... values)
{
    AscendC::printf(format, values...);
}

template <typename T> void DumpTensor(const LocalTensor<T> &tensor, uint32_t label, uint32_t count, TILEREDUCE_SITE)
{
    checker::dump({"DumpTensor", site}, tensor.view, label, count);
}

template <typename T> void DumpTensor(const GlobalTensor<T> &tensor, uint32_t label, uint32_t count, TILEREDUCE_SITE)
{
    checker::dump({"DumpTensor", site}, tensor.view, label, count);
}
} // namespace AscendC

#endif
