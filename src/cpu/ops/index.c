/* argmax, argmin and their nan forms.
 *
 * The first level finds, in each column, the largest key and the row that it came from. If that level sees all of a
 * result's elements, the row is the index. Otherwise the map `locate` joins the key and the index into one number, and
 * the later levels take plain maxima of those. Along the rows of the tensor, a search takes the first level's place. */
#include "cpu/ops/index.h"

#include "cpu/ops/extreme.h"

static bool has_rows(tr_kernel accumulator)
{
    return tr_kernels[accumulator].traits & TR_POSITIONS;
}

static tr_dtype finalize_index(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    static const tr_map of_located[TR_KERNEL_END] = {
        [K(top_32)] = M(index_32), [K(top_64)] = M(index_64), [K(top_128)] = M(index_128)};
    tr_chain_add(chain, has_rows(accumulator) ? MAP_BY_SIZE(row, tr_lane_bytes(accumulator)) : of_located[accumulator]);
    if (outlet->destination == TR_TO_OUTPUT && pass->args.positions.fill_index != -1)
        tr_chain_add(chain, M(fill_index));
    return TR_INT64;
}

/* Gives the key of each result's element, for a partial state. The outlet's cast drops any bits above the element's. */
static tr_dtype summarize_key(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    static const tr_map keys[TR_KERNEL_END] = {[K(first_f32)] = M(key_of_f32),
                                               [K(first_f64)] = M(key_of_f64),
                                               [K(top_32)] = M(key_of_32),
                                               [K(top_64)] = M(key_of_64)};
    (void)pass, (void)outlet;
    if (keys[accumulator])
        tr_chain_add(chain, keys[accumulator]);
    return tr_integer_dtype(TR_SIGNED, tr_lane_bytes(accumulator));
}

/* Returns whether a key and an index fit in `bits`, with one to spare for the rows that only pad a block. */
static bool has_room_for_index(size_t key_bytes, int64_t count, int bits)
{
    return 8 * (int)key_bytes + tr_ceil_log2(count) < bits;
}

static void plan_locating(tr_pass *pass, int64_t count)
{
    const size_t size = tr_lane_bytes(pass->kernel);
    const bool narrow = has_room_for_index(size, count, 32);
    const uint64_t all = narrow ? UINT32_MAX : UINT64_MAX;
    if (narrow)
        pass->locate = size == 1 ? M(locate_narrowly_8) : M(locate_narrowly_16);
    else
        pass->locate =
            tr_kernels[pass->kernel].traits & TR_KEYED ? MAP_BY_SIZE(locate, size) : MAP_BY_PRECISION(locate, size);
    pass->located = narrow ? K(top_32) : size < 8 ? K(top_64) : K(top_128);
    pass->state_key.limit = all >> 1;
    pass->args.positions.index_mask = size == 8 ? INT64_MAX : all >> 8 * size;
}

void tr_choose_search(tr_pass *pass, int64_t count)
{
    pass->kernel = pass->search_kernel;
    plan_locating(pass, count);
}

static tr_kernel masked_search_kernel_for(tr_dtype dtype)
{
    if (tr_is_float(dtype))
        return (tr_kernel)tr_by_float(dtype, K(masked_search_half), K(masked_search_half), K(masked_search_f32),
                                      K(masked_search_f64));
    return dtype == TR_BOOL ? K(masked_search_bool)
                            : (tr_kernel)tr_by_size(tr_dtype_size(dtype), K(masked_search_8), K(masked_search_16),
                                                    K(masked_search_32), K(masked_search_64));
}

static tr_kernel search_kernel_for(tr_dtype dtype)
{
    if (tr_is_float(dtype))
        return (tr_kernel)tr_by_float(dtype, K(search_half), K(search_half), K(search_f32), K(search_f64));
    return dtype == TR_BOOL ? K(search_bool) : KERNEL_BY_SIZE(search, tr_dtype_size(dtype));
}

static void compare_floats(tr_pass *pass, const tr_spec *spec, bool larger)
{
    const tr_dtype dtype = pass->staged;
    const size_t size = tr_dtype_size(dtype);
    tr_key *key = &pass->args.key;
    if (size >= 4 && !spec->skips_nan && !spec->masked) {
        pass->kernel = KERNEL_BY_PRECISION(first, size);
        *key =
            (tr_key){.keep = UINT64_MAX, .flip = larger ? 0 : tr_sign_bit(dtype), .infinity = tr_infinity_bits(dtype)};
        return;
    }
    pass->kernel = spec->masked ? KERNEL_BY_WIDE_SIZE(masked_contender, size) : KERNEL_BY_WIDE_SIZE(contender, size);
    *key = tr_float_key(dtype, larger);
    key->skip = spec->skips_nan ? UINT64_MAX : 0;
    key->limit--;
}

static void compare_integers(tr_pass *pass, const tr_spec *spec, bool larger)
{
    const size_t size = tr_dtype_size(pass->staged);
    tr_key *key = &pass->args.key;
    if (pass->staged == TR_BOOL) {
        pass->kernel = spec->masked ? K(masked_contender_bool) : K(contender_bool);
        *key = (tr_key){.flip = larger ? 0 : 1};
        return;
    }
    *key = tr_integer_key(pass->staged, larger);
    pass->kernel = KERNEL_BY_SIZE(first, size);

    /* A kernel that reads the mask needs lanes twice as wide. Without one, `locate` masks each element by itself. */
    if (spec->masked && (size == 4 || has_room_for_index(2 * size, spec->count, 64))) {
        pass->kernel = (tr_kernel)tr_by_size(size, K(masked_key_8), K(masked_key_16), K(masked_key_32), 0);
        const uint64_t sign = tr_sign_bit(pass->staged);
        key->flip = key->flip & sign ? key->flip | -sign : key->flip & (sign - 1); /* The load extends the sign too. */
    }
}

/* The state is the index, then the key in the size of an element. */
static void keep_index(tr_program *program, const tr_spec *spec)
{
    const size_t size = tr_dtype_size(spec->dtype);
    tr_keep_summary(program, finalize_index, 2, MAP_BY_SIZE(merge_index, size));
    tr_pass *pass = tr_newest_pass(program);
    pass->outlets->dtype = TR_INT64;
    tr_add_outlet(pass, summarize_key, TR_TO_SUMMARY, tr_integer_dtype(TR_SIGNED, size))->plane = 1;
    program->format->last_plane_bytes = (int)size;
    program->format->holds_indices = true;
    tr_outlet *result = &program->ending->outlets[program->ending->outlet_count++];
    *result = (tr_outlet){.dtype = TR_INT64, .divisor = 1};
    if (pass->args.positions.fill_index != -1)
        tr_chain_add(result->chains, M(fill_index));
}

static void write_index(tr_program *program, const tr_spec *spec, const char *purpose, bool larger)
{
    tr_pass *pass = tr_begin_pass(program, spec, purpose, finalize_index);
    const size_t size = tr_dtype_size(spec->dtype);
    if (size < 8 && !has_room_for_index(size, spec->count, 64))
        tr_stage_cast(pass, TR_FLOAT64);
    (tr_is_float(pass->staged) ? compare_floats : compare_integers)(pass, spec, larger);
    pass->args.positions.lowest_is_absent = spec->skips_nan || tr_kernels[pass->kernel].traits & TR_MASKED;
    pass->args.positions.fill_index = spec->fill_index ? *spec->fill_index : -1;
    plan_locating(pass, spec->count);
    if (!spec->masked)
        pass->search_kernel = search_kernel_for(pass->staged);
    else if (tr_kernels[pass->kernel].traits & TR_MASKED || size == 8)
        pass->search_kernel = masked_search_kernel_for(pass->staged);

    /* The keys of a chunk so long that it had to be cast would not compare with those of other chunks. */
    if (spec->partial && pass->staged == spec->dtype)
        keep_index(program, spec);
}

void tr_write_argmax(tr_program *program, tr_spec spec)
{
    write_index(program, &spec, "argmax", true);
}

void tr_write_argmin(tr_program *program, tr_spec spec)
{
    write_index(program, &spec, "argmin", false);
}
