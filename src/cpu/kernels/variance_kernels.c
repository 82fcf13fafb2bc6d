/* The kernels that add the deviations of floats from their shifts, and the squares of those deviations. */
#include "cpu/kernels/variance_kernels.h"

#include "cpu/kernels/deviations.h"
#include "cpu/kernels/instantiate.h"

/* The square, the deviation, and -1 for a number. That is the outcome of the comparison itself, where 1 would take
 * another instruction. */
INLINE state counted_moments(vec v, key k, int bytes)
{
    const lane_set numbers = lanes_of_numbers(v, bytes);
    state s = moments(vec_blend(numbers, VEC_FLOAT(v, -, k.shift, bytes), (vec){0}, bytes), bytes);
    s.plane[2] = vec_blend(numbers, ~(vec){0}, (vec){0}, bytes);
    return s;
}

/* The state of a rescue: that of counted_moments, then the square scaled up, and the square and the deviation scaled
 * down. Scaling down precedes the subtraction, which could itself overflow. */
INLINE state scaled_moments(vec v, key k, int bytes)
{
    const state own = nanmoments(v, k, bytes);
    const vec up = times(own.plane[1], 0x1p90F, 0x1p600, bytes);
    const vec shrunk = times(v, 0x1p-90F, 0x1p-600, bytes);
    const vec shift = times(k.shift, 0x1p-90F, 0x1p-600, bytes);
    const vec down = unless_left_out(v, VEC_FLOAT(shrunk, -, shift, bytes), (vec){0}, k, bytes);
    const vec count = unless_left_out(v, ~(vec){0}, (vec){0}, k, bytes);
    return (state){{own.plane[0], own.plane[1], count, square(up, bytes), square(down, bytes), down}};
}

#define DEVIATION_LOADS(type, v, bytes)                                                                                \
    LOAD(spread_##type, plain(square(VEC_FLOAT(v, -, k.shift, bytes), bytes)))                                         \
    LOAD(moments_##type, moments(VEC_FLOAT(v, -, k.shift, bytes), bytes))                                              \
    LOAD(nanmoments_##type, nanmoments(v, k, bytes))                                                                   \
    LOAD(scaled_moments_##type, scaled_moments(v, k, bytes))
FOR_FLOATS(DEVIATION_LOADS)

#define NAN_LOADS(type, bytes)                                                                                         \
    LOAD(nanspread_##type, plain(nanmoments(vec_load(p), k, bytes).plane[0]))                                          \
    LOAD(counted_moments_##type, counted_moments(vec_load(p), k, bytes))
NAN_LOADS(f32, 4)
NAN_LOADS(f64, 8)

TR_VARIANCE_KERNELS(DEFINE_KERNEL)
