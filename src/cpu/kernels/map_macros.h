/* How maps are written: as plain loops, which the compilers vectorise. */
#ifndef TR_CPU_KERNELS_MAP_MACROS_H
#define TR_CPU_KERNELS_MAP_MACROS_H

#include <math.h>

#include "core/arithmetic.h"
#include "cpu/kernels/map.h"
#include "cpu/kernels/map_list.h"
#include "cpu/simd/simd.h"

#define BIT_CAST(to, from, value)                                                                                      \
    ((union {                                                                                                          \
         from in;                                                                                                      \
         to out;                                                                                                       \
     }){value}                                                                                                         \
         .out)

/* Defines a map that writes one plane. `expression` sees element `x`, its index `i` and the arguments `a`. */
#define MAP(name, from, to, expression)                                                                                \
    static void name(char *restrict target, const char *restrict source, int64_t count, const tr_map_args *args)       \
    {                                                                                                                  \
        const tr_map_args a = *args;                                                                                   \
        (void)a;                                                                                                       \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            from x;                                                                                                    \
            memcpy(&x, source + i * (int64_t)sizeof x, sizeof x);                                                      \
            const to y = (to)(expression);                                                                             \
            memcpy(target + i * (int64_t)sizeof y, &y, sizeof y);                                                      \
        }                                                                                                              \
    }

/* Promises the compiler that the planes which a loop touches do not overlap. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Defines a map that writes several planes, or that merges its source into its target. The statements see the index
 * `i` and the arguments `a`. */
#define PLANES_MAP(name, ...)                                                                                          \
    static void name(char *restrict target, const char *restrict source, int64_t count, const tr_map_args *args)       \
    {                                                                                                                  \
        const tr_map_args a = *args;                                                                                   \
        INDEPENDENT                                                                                                    \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            __VA_ARGS__;                                                                                               \
        }                                                                                                              \
    }

/* Defines a map from the function name_loop, whose arguments come by value. The map calls it from two places, for
 * counts that vary and for those that do not, since gcc vectorises a long loop only if it is split like that. */
#define COUNTING_MAP(name)                                                                                             \
    static void name(char *restrict target, const char *restrict source, int64_t count, const tr_map_args *args)       \
    {                                                                                                                  \
        tr_map_args a = *args;                                                                                         \
        if (a.counts && a.divisors) {                                                                                  \
            name##_loop(target, source, count, a);                                                                     \
            return;                                                                                                    \
        }                                                                                                              \
        a.counts = a.divisors = NULL;                                                                                  \
        name##_loop(target, source, count, a);                                                                         \
    }

/* Gives a map the name by which isa_table.c finds it. An alias would do, but macOS has none. */
#define EXPORT_MAP(name)                                                                                               \
    void ISA_NAME(tr_map_##name)(char *restrict target, const char *restrict source, int64_t count,                    \
                                 const tr_map_args *args)                                                              \
    {                                                                                                                  \
        name(target, source, count, args);                                                                             \
    }

/* Element `i` of a plane of the source, and of the target. A caller's partial state may lie at any address. */
#define PLANE(type, plane) (((const unaligned_##type *)(source + (plane)*a.plane_stride))[i])
#define TARGET(type, plane) (((unaligned_##type *)(target + (plane)*a.target_plane_stride))[i])
#define UNALIGNED_TYPE(type) typedef type unaligned_##type __attribute__((aligned(1), may_alias));
#define UNALIGNED_INTEGERS(bits) UNALIGNED_TYPE(int##bits##_t) UNALIGNED_TYPE(uint##bits##_t)

#define COUNT (a.counts ? a.counts[i] : a.count)
#define DIVISOR (a.divisors ? a.divisors[i] : a.divisor)

#define SHIFT(type) (a.one_shift ? *(const type *)a.shifts : ((const type *)a.shifts)[i])
#define FOR_EACH_SIZE(MAPS) MAPS(8) MAPS(16) MAPS(32) MAPS(64)

FOR_EACH_SIZE(UNALIGNED_INTEGERS)
UNALIGNED_TYPE(float)
UNALIGNED_TYPE(double)

#endif
