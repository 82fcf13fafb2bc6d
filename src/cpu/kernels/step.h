/* Element-wise steps are plain loops that the compilers vectorise. */
#ifndef TR_CPU_KERNELS_STEP_H
#define TR_CPU_KERNELS_STEP_H

#include <math.h>

#include "core/arithmetic.h"
#include "cpu/kernels/kernels.h"
#include "cpu/simd/simd.h"

#define BIT_CAST(to, from, value)                                                                                      \
    ((union {                                                                                                          \
         from in;                                                                                                      \
         to out;                                                                                                       \
     }){value}                                                                                                         \
         .out)

/* `expression` sees element `x`, its index `i` and the arguments `a`. */
#define STEP(name, from, to, expression)                                                                               \
    static void name(char *restrict target, const char *restrict source, int64_t count, const tr_step_args *args)      \
    {                                                                                                                  \
        const tr_step_args a = *args;                                                                                  \
        (void)a;                                                                                                       \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            from x;                                                                                                    \
            memcpy(&x, source + i * (int64_t)sizeof x, sizeof x);                                                      \
            const to y = (to)(expression);                                                                             \
            memcpy(target + i * (int64_t)sizeof y, &y, sizeof y);                                                      \
        }                                                                                                              \
    }

/* States live in aligned scratch memory. */
#define PLANE(type, plane) (((const type *)(source + (plane)*a.plane_stride))[i])
#define COUNT (a.counts ? a.counts[i] : a.count)
#define DIVISOR (a.divisors ? a.divisors[i] : a.divisor)

#define CENTRE(type) (a.one_centre ? *(const type *)a.centres : ((const type *)a.centres)[i])
#define FOR_EACH_SIZE(STEPS) STEPS(8) STEPS(16) STEPS(32) STEPS(64)

#endif
