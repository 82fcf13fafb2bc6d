/* max, min, minmax, ptp, any, all and the nan forms. Nearly all are the maximum of a key, which tr_key describes. */
#include "cpu/ops/extreme.h"

#include <string.h>

tr_key tr_integer_key(tr_dtype dtype, bool larger)
{
    const uint64_t sign = tr_sign_bit(dtype);
    const uint64_t flip = (larger ? 0 : UINT64_MAX) ^ (tr_dtypes[dtype].kind == TR_SIGNED ? 0 : sign);
    return (tr_key){.keep = UINT64_MAX, .flip = flip, .limit = sign - 2};
}

tr_key tr_float_key(tr_dtype dtype, bool larger)
{
    const uint64_t highest = tr_sign_bit(dtype) - 1;
    return (tr_key){
        .keep = highest, .flip = larger ? 0 : UINT64_MAX, .infinity = tr_infinity_bits(dtype), .limit = highest};
}

void tr_keep_keys(tr_program *program)
{
    const tr_kernel accumulator = tr_kernels[tr_newest_pass(program)->kernel].accumulator;
    const size_t size = tr_lane_bytes(accumulator);
    assert(tr_kernels[accumulator].traits & (TR_KEYED | TR_TWIN));
    tr_keep_states(program, accumulator,
                   tr_kernels[accumulator].planes == 2 ? MAP_BY_SIZE(merge_span, size) : MAP_BY_SIZE(merge_top, size),
                   TR_NO_MAP);
}

/* any and all */

tr_dtype tr_finalize_truth(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    (void)pass;
    tr_chain_add(chain, MAP_BY_SIZE(key_truth, tr_lane_bytes(accumulator)));
    return outlet->dtype == TR_BOOL ? TR_BOOL : TR_INT8; /* The bytes are 0 or 1, so a wider type need not test them. */
}

void tr_test_truth(tr_pass *pass, const tr_spec *spec, bool all)
{
    const tr_dtype dtype = pass->staged;
    const uint64_t sign = tr_sign_bit(dtype);
    pass->kernel = KERNEL_BY_SIZE(top, tr_dtype_size(dtype));
    pass->args.key =
        (tr_key){.keep = tr_nonzero_bits(dtype), .flip = all ? ~sign : sign, .limit = all ? sign - 2 : sign};
    pass->state_key.limit = pass->args.key.limit;
    pass->outlets->finalizer = tr_finalize_truth;
    tr_stage_mask(pass, all);
    tr_set_initial(pass, spec, pass->kernel);
}

static void write_truth(tr_program *program, const tr_spec *spec, const char *purpose, bool all)
{
    tr_test_truth(tr_begin_pass(program, spec, purpose, tr_finalize_truth), spec, all);
    if (spec->partial)
        tr_keep_results(program, TR_BOOL, all ? M(merge_all) : M(merge_any));
}

void tr_write_any(tr_program *program, tr_spec spec)
{
    write_truth(program, &spec, "any", false);
}

void tr_write_all(tr_program *program, tr_spec spec)
{
    write_truth(program, &spec, "all", true);
}

/* max and min */

static tr_dtype finalize_extreme(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    (void)outlet;
    const tr_dtype dtype = pass->staged;
    const size_t size = tr_dtype_size(dtype);
    if (tr_kernels[accumulator].traits & TR_FLOAT_EXTREME)
        tr_chain_add(chain, MAP_BY_PRECISION(total, size)); /* This changes nothing but the payload of a NaN. */
    else if (tr_is_float(dtype))
        tr_chain_add(chain, MAP_BY_SIZE(unrank, size));
    else
        tr_chain_add(chain, dtype == TR_BOOL ? M(key_truth_8) : MAP_BY_SIZE(unkey, size));
    return dtype;
}

/* Each of the next two chooses the kernel and the key, and returns the bits of an element that can never win. */
static uint64_t compare_floats(tr_pass *pass, const tr_spec *spec, bool larger)
{
    const size_t size = tr_dtype_size(pass->staged);
    const uint64_t sign = tr_sign_bit(pass->staged);
    tr_key *key = &pass->args.key;
    *key = tr_float_key(pass->staged, larger);
    if (spec->magnitudes && larger) {
        /* Without their signs, floats order as unsigned integers do, with the NaNs on top. */
        key->flip = sign;
        pass->kernel = KERNEL_BY_SIZE(top, size);
        return 0;
    }
    const uint64_t nans = sign - 1 - key->infinity;
    key->turn = spec->skips_nan ? nans : -nans;
    if (size == 2 || spec->skips_nan || spec->partial)
        pass->kernel = KERNEL_BY_WIDE_SIZE(rank, size);
    else
        pass->kernel = larger ? KERNEL_BY_PRECISION(max, size) : KERNEL_BY_PRECISION(min, size);
    return key->infinity | (larger ? sign : 0);
}

static uint64_t compare_integers(tr_pass *pass, bool larger)
{
    pass->kernel = KERNEL_BY_SIZE(top, tr_dtype_size(pass->staged));
    pass->args.key = tr_integer_key(pass->staged, larger);
    return pass->args.key.flip ^ tr_sign_bit(pass->staged);
}

static void write_extreme(tr_program *program, const tr_spec *spec, const char *purpose, bool larger)
{
    if (spec->dtype == TR_BOOL) {
        write_truth(program, spec, purpose, !larger);
        return;
    }
    tr_pass *pass = tr_begin_pass(program, spec, purpose, finalize_extreme);
    if (spec->magnitudes && !(larger && tr_is_float(spec->dtype)))
        tr_stage_magnitude(pass);
    uint64_t loser = tr_is_float(pass->staged) ? compare_floats(pass, spec, larger) : compare_integers(pass, larger);
    if (spec->initial)
        memcpy(&loser, spec->initial, tr_dtype_size(pass->staged));
    pass->state_key.limit = pass->args.key.limit;
    tr_stage_mask(pass, loser);
    tr_set_initial(pass, spec, pass->kernel);
    if (spec->partial)
        tr_keep_keys(program);
}

void tr_write_max(tr_program *program, tr_spec spec)
{
    write_extreme(program, &spec, "max", true);
}

void tr_write_min(tr_program *program, tr_spec spec)
{
    write_extreme(program, &spec, "min", false);
}

/* minmax and ptp */

static tr_dtype finalize_low_end(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    tr_chain_add(chain, MAP_BY_SIZE(low_end, tr_lane_bytes(accumulator)));
    return finalize_extreme(chain, pass, outlet, accumulator);
}

static tr_dtype finalize_high_end(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    if (tr_is_float(pass->staged))
        tr_chain_add(chain, MAP_BY_SIZE(high_end, tr_lane_bytes(accumulator)));
    return finalize_extreme(chain, pass, outlet, accumulator);
}

static tr_dtype finalize_extent(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    const tr_dtype dtype = pass->staged;
    if (!tr_is_float(dtype)) {
        tr_chain_add(chain, dtype == TR_BOOL ? M(extent_bool) : MAP_BY_SIZE(extent, tr_lane_bytes(accumulator)));
        return outlet->dtype;
    }
    tr_chain_add(chain, (tr_map)tr_by_float(dtype, M(extent_f16), M(extent_bf16), M(extent_f32), M(extent_f64)));
    return tr_working_dtype(dtype);
}

static tr_pass *add_span(tr_program *program, const tr_spec *spec, const char *purpose, tr_finalizer *finalizer)
{
    const tr_dtype dtype = spec->dtype;
    tr_pass *pass = tr_begin_pass(program, spec, purpose, finalizer);
    pass->kernel = KERNEL_BY_SIZE(ends, tr_dtype_size(dtype));
    pass->args.key =
        tr_is_float(dtype) ? tr_float_key(dtype, true) : (tr_key){.flip = tr_integer_key(dtype, true).flip};
    return pass;
}

void tr_write_minmax(tr_program *program, tr_spec spec)
{
    tr_pass *pass = add_span(program, &spec, "minmax", finalize_low_end);
    tr_add_outlet(pass, finalize_high_end, TR_TO_SECOND_OUTPUT, spec.stored);
    if (spec.partial)
        tr_keep_keys(program);
}

void tr_write_ptp(tr_program *program, tr_spec spec)
{
    add_span(program, &spec, "ptp", finalize_extent);
    if (spec.partial)
        tr_keep_keys(program);
}
