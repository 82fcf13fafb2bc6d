// The two 16-bit floating types that the Ascend C compiler builds in.
#ifndef TILEREDUCE_CHECKER_FLOATS_H
#define TILEREDUCE_CHECKER_FLOATS_H

#include <stdint.h>

#include <type_traits>

namespace tilereduce::check::detail
{
template <typename To, typename From> constexpr To bit_cast(From from)
{
    return __builtin_bit_cast(To, from);
}

// Rounds to the nearest, and ties to even.
constexpr uint16_t half_bits(float value)
{
    const auto bits = bit_cast<uint32_t>(value);
    const uint32_t magnitude = bits & 0x7fffffff, least_normal = 113U << 23;
    const uint32_t normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    // The last bit of 0.5f is worth one subnormal half, so the addition does the rounding.
    const auto small = bit_cast<float>(magnitude < least_normal ? magnitude : 0);
    const uint32_t subnormal = bit_cast<uint32_t>(small + 0.5f) - bit_cast<uint32_t>(0.5f);
    const uint32_t finite = magnitude < least_normal ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
    return static_cast<uint16_t>((bits >> 16 & 0x8000) | (magnitude > 0x7f800000 ? 0x7e00 : finite));
}

constexpr float half_value(uint16_t bits)
{
    const uint32_t magnitude = bits & 0x7fffU;
    const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
    const auto subnormal = bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24f);
    return bit_cast<float>((bits & 0x8000U) << 16 | (magnitude < 0x400 ? subnormal : normal));
}

// Rounds to the nearest, and ties to even.
constexpr uint16_t bfloat16_bits(float value)
{
    const auto bits = bit_cast<uint32_t>(value);
    return static_cast<uint16_t>(value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

constexpr float bfloat16_value(uint16_t bits)
{
    return bit_cast<float>(static_cast<uint32_t>(bits) << 16);
}

template <typename T> using IfNumber = std::enable_if_t<std::is_arithmetic_v<T>>;
} // namespace tilereduce::check::detail

struct half {
    half() = default;
    template <typename T, typename = tilereduce::check::detail::IfNumber<T>>
    constexpr half(T value) : bits(tilereduce::check::detail::half_bits(static_cast<float>(value)))
    {
    }
    constexpr operator float() const { return tilereduce::check::detail::half_value(bits); }

    constexpr half operator-() const { return -static_cast<float>(*this); }
    half &operator+=(float other) { return *this = *this + other; }
    half &operator-=(float other) { return *this = *this - other; }
    half &operator*=(float other) { return *this = *this * other; }
    half &operator/=(float other) { return *this = *this / other; }

    uint16_t bits;
};

// The device compiler has no scalar cast from this type to float, so neither has this one. AscendC::ToFloat does it.
struct bfloat16_t {
    bfloat16_t() = default;
    template <typename T, typename = tilereduce::check::detail::IfNumber<T>>
    constexpr bfloat16_t(T value) : bits(tilereduce::check::detail::bfloat16_bits(static_cast<float>(value)))
    {
    }

    uint16_t bits;
};

using float16_t = half;
using float32_t = float;

#endif
