#include "cpu/plan/isa.h"

extern const tr_isa tr_isa_portable, tr_isa_avx2, tr_isa_avx512, tr_isa_neon;

#ifdef TR_BUILT_avx2
#include <cpuid.h>

/* The registers that the system must save when it switches threads, as bits of XCR0. */
enum { YMM_STATE = 0x06, ZMM_STATE = 0xe6 };

typedef struct x86_support {
    bool avx2, avx512;
} x86_support;

static bool has_all(unsigned bits, unsigned wanted)
{
    return (bits & wanted) == wanted;
}

/* This asks the CPU itself, because __builtin_cpu_supports finds nothing in a build by zig. */
static x86_support ask_cpu(void)
{
    unsigned a = 0, b = 0, c = 0, d = 0;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_F16C) ||
        !__get_cpuid_count(7, 0, &a, &b, &c, &d))
        return (x86_support){false, false};
    unsigned saved = 0;
    __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
    const bool avx2 = has_all(saved, YMM_STATE) && has_all(b, bit_AVX2 | bit_BMI | bit_BMI2);
    return (x86_support){avx2, avx2 && has_all(saved, ZMM_STATE) &&
                                   has_all(b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL)};
}
#endif

void tr_find_usable_isas(const tr_isa *usable[TR_MAX_ISAS + 1])
{
#if defined(TR_BUILT_avx2)
    const x86_support cpu = ask_cpu();
#ifdef TR_BUILT_avx512
    if (cpu.avx512)
        *usable++ = &tr_isa_avx512;
#endif
    if (cpu.avx2)
        *usable++ = &tr_isa_avx2;
#elif defined(TR_BUILT_neon)
    *usable++ = &tr_isa_neon;
#endif
    *usable++ = &tr_isa_portable;
    *usable = NULL;
}
