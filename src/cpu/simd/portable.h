/* Any little-endian CPU: no intrinsics. Included by simd.h, which describes these functions. */

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the kernels assume a little-endian CPU");

#ifdef __clang__
#define VEC_SHUFFLE(type, a, b, ...) (vec) __builtin_shufflevector((type)(a), (type)(b), __VA_ARGS__)
#else
#define VEC_SHUFFLE(type, a, b, ...) (vec) __builtin_shuffle((type)(a), (type)(b), (type){__VA_ARGS__})
#endif

/* Each doubling interleaves the lanes with their sign, or with zero. */
INLINE vec vec_load_widened(const void *p, int from, int to, bool is_signed)
{
    long long low = 0;
    memcpy(&low, p, (size_t)(VEC_BYTES * from / to));
    vec v = {low, 0};
    const vec extend = vec_splat(is_signed ? UINT64_MAX : 0, 8);
    if (from == 1)
        v = VEC_SHUFFLE(i8v, v, (vec)((i8v)v < 0) & extend, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    if (from <= 2 && to >= 4)
        v = VEC_SHUFFLE(i16v, v, (vec)((i16v)v < 0) & extend, 0, 8, 1, 9, 2, 10, 3, 11);
    if (to == 8)
        v = VEC_SHUFFLE(i32v, v, (vec)((i32v)v < 0) & extend, 0, 4, 1, 5);
    return v;
}

INLINE vec vec_load_f16(const void *p)
{
    const i32v half = (i32v)vec_load_widened(p, 2, 4, false);
    const i32v magnitude = half & 0x7fff;
    const i32v normal = ((magnitude << 13) + (112 << 23)) | ((magnitude >= 0x7c00) & 0x7f800000);
    const f32v subnormal = __builtin_convertvector(magnitude, f32v) * 0x1p-24F;
    return vec_select((vec)(magnitude < 0x400), (vec)subnormal, (vec)normal) | (vec)((u32v)(half ^ magnitude) << 16);
}

/* Adding 0.5 leaves a subnormal's bits, correctly rounded, at the bottom of the sum. */
INLINE void vec_store_f16(void *p, vec v)
{
    const u32v magnitude = (u32v)v & 0x7fffffff;
    const u32v normal = (magnitude - (112 << 23) + 0xfff + ((magnitude >> 13) & 1)) >> 13;
    const u32v subnormal = (u32v)((f32v)magnitude + 0.5F) & 0x7ff;
    const u32v beyond = 0x7c00 | ((u32v)(magnitude > 0x7f800000) & 0x200);
    vec half = vec_select((vec)(magnitude < 0x38800000), (vec)subnormal, (vec)normal);
    half = vec_select((vec)(magnitude >= 0x47800000), (vec)beyond, half) | (vec)(((u32v)v ^ magnitude) >> 16);
    half = VEC_SHUFFLE(i16v, half, half, 0, 2, 4, 6, 0, 2, 4, 6);
    memcpy(p, &half, VEC_BYTES / 2);
}

INLINE vec vec_load_f32_as_f64(const void *p)
{
    float narrow[2];
    memcpy(narrow, p, sizeof narrow);
    return (vec)(f64v){narrow[0], narrow[1]};
}

INLINE vec vec_load_bf16(const void *p)
{
    return (vec)((u32v)vec_load_widened(p, 2, 4, false) << 16);
}

INLINE vec vec_load_f16_as_f64(const void *p)
{
    uint16_t padded[4] = {0};
    memcpy(padded, p, 2 * sizeof *padded);
    const vec singles = vec_load_f16(padded);
    return vec_load_f32_as_f64(&singles);
}

INLINE vec vec_load_bf16_as_f64(const void *p)
{
    uint16_t padded[4] = {0};
    memcpy(padded, p, 2 * sizeof *padded);
    const vec singles = vec_load_bf16(padded);
    return vec_load_f32_as_f64(&singles);
}

INLINE vec vec_max_int(vec a, vec b, int bytes)
{
    return vec_select(vec_greater(a, b, bytes), a, b);
}

INLINE vec vec_multiply_halves(vec a, vec b, bool is_signed)
{
    if (is_signed)
        return (vec){(long long)(int32_t)a[0] * (int32_t)b[0], (long long)(int32_t)a[1] * (int32_t)b[1]};
    return (vec)(((u64v)a & UINT32_MAX) * ((u64v)b & UINT32_MAX));
}

INLINE vec vec_min_u8(vec a, vec b)
{
    return vec_select((vec)((u8v)a < (u8v)b), a, b);
}

/* Dropping whichever operand is beaten leaves both for NaNs and equal zeros; together they keep a NaN and a minus
 * sign. The maximum negates around that. */
INLINE vec vec_extreme_float(vec a, vec b, int bytes, bool larger)
{
    const vec flip = vec_splat((uint64_t)larger << (8 * bytes - 1), bytes);
    a ^= flip;
    b ^= flip;
    return ((a & ~VEC_FLOAT(b, <, a, bytes)) | (b & ~VEC_FLOAT(a, <, b, bytes))) ^ flip;
}

INLINE bool vec_any(vec v)
{
    return (v[0] | v[1]) != 0;
}

typedef u8v vec_picker;

INLINE vec_picker vec_picker_load(const uint8_t *table, int bytes)
{
    (void)bytes;
    return (u8v)vec_load(table);
}

/* Too slow to use: the planner keeps to other kernels. */
INLINE vec vec_pick(vec a, vec b, vec_picker picker, int bytes)
{
    (void)bytes;
    u8v picked = {0};
    for (int i = 0; i < VEC_BYTES; i++)
        picked[i] = ((u8v)(picker[i] < VEC_BYTES ? a : b))[picker[i] % VEC_BYTES];
    return (vec)picked;
}

typedef vec_picker vec_permuter;

INLINE vec_permuter vec_permuter_load(const uint8_t *table, int bytes)
{
    return vec_picker_load(table, bytes);
}

INLINE vec vec_permute(vec v, vec_permuter permuter, int bytes)
{
    return vec_pick(v, v, permuter, bytes);
}

INLINE vec vec_transpose(vec a, vec b, int bytes, bool odd)
{
    return bytes == 8 ? (vec){a[odd], b[odd]} : vec_transpose_by_shifts(a, b, bytes, odd);
}
