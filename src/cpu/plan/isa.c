#include "cpu/plan/isa.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

extern const tr_isa tr_isa_portable, tr_isa_avx2, tr_isa_avx512, tr_isa_neon;

const tr_isa *tr_usable_isa(int index)
{
#if defined(TR_BUILT_avx2)
    unsigned a = 0, b = 0, c = 0, d = 0;
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                      __builtin_cpu_supports("bmi2") && __get_cpuid(1, &a, &b, &c, &d) && c & bit_F16C;
#ifdef TR_BUILT_avx512
    const bool avx512 = avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512vl");
    if (avx512 && index-- == 0)
        return &tr_isa_avx512;
#endif
    if (avx2 && index-- == 0)
        return &tr_isa_avx2;
#elif defined(TR_BUILT_neon)
    if (index-- == 0)
        return &tr_isa_neon;
#endif
    return index == 0 ? &tr_isa_portable : NULL;
}
