/* The kernels that add squares for the 2-norm. */
#include "cpu/kernels/norm_kernels.h"

#include "cpu/kernels/instantiate.h"

/* Few instruction sets convert 64-bit integers, but below 2^51 they fit in the low bits of this number. */
INLINE state square_as_f64(vec v)
{
    const vec carrier = vec_splat(0x4338000000000000, 8);
    const f64v x = (f64v)VEC_INT(v, +, carrier, 8) - (f64v)carrier;
    return plain((vec)(x * x));
}

#define INTEGER_SQUARE_LOADS(sign, is_signed)                                                                          \
    LOAD(square_##sign##8, square_as_f64(vec_load_widened(p, 1, 8, is_signed)))                                        \
    LOAD(square_##sign##16, square_as_f64(vec_load_widened(p, 2, 8, is_signed)))                                       \
    LOAD(square_##sign##32, square_as_f64(vec_load_widened(p, 4, 8, is_signed)))
INTEGER_SQUARE_LOADS(i, true)
INTEGER_SQUARE_LOADS(u, false)

#define SQUARE_LOAD(type, v, bytes) LOAD(square_##type, plain(square(v, bytes)))
FOR_FLOATS(SQUARE_LOAD)

TR_NORM_KERNELS(DEFINE_KERNEL)
