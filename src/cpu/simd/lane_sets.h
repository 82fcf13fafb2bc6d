/* Sets of lanes as vectors, all ones in each member. Included by simd.h, which describes these functions. */

typedef vec lane_set;

INLINE lane_set lanes_greater(vec a, vec b, int bytes)
{
    return vec_greater(a, b, bytes);
}

INLINE lane_set lanes_included(const void *mask, int bytes)
{
    if (bytes == 1)
        return VEC_INT(vec_load(mask), !=, (vec){0}, 1);
    return vec_greater(vec_load_widened(mask, 1, bytes, false), (vec){0}, bytes);
}

INLINE lane_set lanes_of_numbers(vec v, int bytes)
{
    return VEC_FLOAT(v, ==, v, bytes);
}

INLINE lane_set lanes_not_at_most(lane_set among, vec a, vec b, int bytes)
{
    return among & ~VEC_FLOAT(a, <=, b, bytes);
}

INLINE vec vec_blend(lane_set lanes, vec if_in, vec if_out, int bytes)
{
    (void)bytes;
    return vec_select(lanes, if_in, if_out);
}
