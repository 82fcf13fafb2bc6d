// Global memory beyond plain copies: atomics, filling, and the scalar unit's data cache.
#ifndef TILEREDUCE_CHECKER_GLOBAL_H
#define TILEREDUCE_CHECKER_GLOBAL_H

#include <tilereduce/checker/mask.h>
#include <tilereduce/checker/tensors.h>

namespace AscendC
{
#define TILEREDUCE_ATOMIC(Name)                                                                                        \
    template <typename T> void SetAtomic##Name(TILEREDUCE_SITE)                                                        \
    {                                                                                                                  \
        checker::set_atomic({"SetAtomic" #Name, site}, checker::Op::Name, checker::type_of<T>());                      \
    }                                                                                                                  \
    template <typename T> T Atomic##Name(__gm__ T *address, T value, TILEREDUCE_SITE)                                  \
    {                                                                                                                  \
        checker::atomic_scalar({"Atomic" #Name, site}, checker::Op::Name, {checker::type_of<T>(), address}, &value);   \
        return value;                                                                                                  \
    }

TILEREDUCE_ATOMIC(Add)
TILEREDUCE_ATOMIC(Max)
TILEREDUCE_ATOMIC(Min)
#undef TILEREDUCE_ATOMIC

inline void DisableDmaAtomic(TILEREDUCE_SITE)
{
    checker::end_atomic({"DisableDmaAtomic", site});
}

inline void SetAtomicNone(TILEREDUCE_SITE)
{
    DisableDmaAtomic(site);
}

inline void InitSocState(TILEREDUCE_SITE)
{
    DisableDmaAtomic(site);
    SetMaskNorm(site);
    ResetMask(site);
}

template <typename T> void Fill(const GlobalTensor<T> &dst, uint64_t count, T value, TILEREDUCE_SITE)
{
    checker::fill_global({"Fill", site}, dst.view, count, &value);
}

template <typename T> void InitGlobalMemory(const GlobalTensor<T> &dst, uint64_t count, T value, TILEREDUCE_SITE)
{
    checker::fill_global({"InitGlobalMemory", site}, dst.view, count, &value);
}

template <typename T> void InitOutput(const GlobalTensor<T> &dst, uint32_t count, T value = 0, TILEREDUCE_SITE)
{
    checker::fill_global({"InitOutput", site}, dst.view, count, &value);
}

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <typename T, CacheLine lines, DcciDst memory = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T> &tensor, TILEREDUCE_SITE)
{
    if constexpr (memory != DcciDst::CACHELINE_UB)
        checker::clean_cache({"DataCacheCleanAndInvalid", site},
                             lines == CacheLine::SINGLE_CACHE_LINE ? &tensor.view : nullptr);
}
} // namespace AscendC

#endif
