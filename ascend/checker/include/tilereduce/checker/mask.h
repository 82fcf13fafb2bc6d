// The mask of a vector call: as an argument, and as the core's register.
#ifndef TILEREDUCE_CHECKER_MASK_H
#define TILEREDUCE_CHECKER_MASK_H

#include <tilereduce/checker/runtime.h>

namespace tilereduce::check::detail
{
// Takes either kind of mask, so that one template serves both repeat forms.
class Mask
{
public:
    template <typename T, typename = std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>>>
    Mask(T length) : length_(static_cast<uint64_t>(length))
    {
    }
    template <typename T, typename = std::enable_if_t<std::is_same_v<T, uint64_t>>> Mask(const T *bits) : bits_(bits) {}

    template <bool isSetMask = true> Extent over(int64_t repeats, size_t element_bytes) const
    {
        if (!isSetMask)
            return {Extent::MaskRegister, repeats, {}};
        return bits_ ? Extent::of_bits(bits_, repeats, element_bytes) : Extent::of(length_, repeats);
    }

private:
    uint64_t length_ = 0;
    const uint64_t *bits_ = nullptr;
};
} // namespace tilereduce::check::detail

namespace AscendC
{
enum class MaskMode : uint8_t { NORMAL, COUNTER };

constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};
constexpr uint64_t FULL_MASK = ~uint64_t{0};

inline void SetMaskCount(TILEREDUCE_SITE)
{
    checker::set_mask_mode({"SetMaskCount", site}, true);
}

inline void SetMaskNorm(TILEREDUCE_SITE)
{
    checker::set_mask_mode({"SetMaskNorm", site}, false);
}

inline void ResetMask(TILEREDUCE_SITE)
{
    checker::set_mask({"ResetMask", site}, FULL_MASK, FULL_MASK);
}

template <typename T, MaskMode mode = MaskMode::NORMAL> void SetVectorMask(uint64_t high, uint64_t low, TILEREDUCE_SITE)
{
    checker::set_mask({"SetVectorMask", site}, high, low);
}

template <typename T, MaskMode mode = MaskMode::NORMAL> void SetVectorMask(int32_t length, TILEREDUCE_SITE)
{
    if constexpr (mode == MaskMode::COUNTER)
        checker::set_mask({"SetVectorMask", site}, 0, static_cast<uint64_t>(length));
    else
        checker::set_mask_length({"SetVectorMask", site}, length, sizeof(T));
}

// An internal class of the vendor's, which its own operators call.
struct AscendCUtils {
    template <typename T> static void SetMask(int32_t length, TILEREDUCE_SITE) { SetVectorMask<T>(length, site); }
    template <typename T> static void SetMask(uint64_t high, uint64_t low, TILEREDUCE_SITE)
    {
        SetVectorMask<T>(high, low, site);
    }
    static void ResetMask(TILEREDUCE_SITE) { AscendC::ResetMask(site); }
};
} // namespace AscendC

#endif
