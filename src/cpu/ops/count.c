/* count_nonzero, nancount, and the counts that means and variances divide by. */
#include "cpu/ops/count.h"

/* The count is in the lanes already, and needs only the outlet's cast. */
static tr_dtype finalize_count(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    (void)chain, (void)pass, (void)outlet;
    return tr_integer_dtype(TR_SIGNED, tr_lane_bytes(accumulator));
}

tr_dtype tr_finalize_term_count(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    (void)pass, (void)outlet;
    tr_chain_add(chain, MAP_BY_PRECISION(count, tr_lane_bytes(accumulator)));
    return TR_FLOAT64;
}

/* Counts the elements that are not zero; or if NaNs are left out, those that are not NaN. */
static tr_pass *add_count(tr_program *program, const tr_spec *spec)
{
    tr_pass *pass = tr_begin_pass(program, spec, "count", finalize_count);
    if (spec->skips_nan) {
        tr_stage_cast(pass, TR_FLOAT32);
        tr_chain_add(&pass->staging, M(is_number));
        pass->staged = TR_BOOL;
    }
    const size_t size = tr_dtype_size(pass->staged);
    pass->kernel = size == 1 ? K(sum_bool) : KERNEL_BY_WIDE_SIZE(nonzero, size);
    pass->args.key.keep = tr_nonzero_bits(pass->staged);
    pass->value_bits = 1;
    pass->widest = K(add_i64);
    tr_stage_mask(pass, 0);
    return pass;
}

void tr_add_counts(tr_program *program, tr_spec spec)
{
    if (!spec.masked && !spec.skips_nan)
        return;
    spec.stored = TR_FLOAT64;
    const bool of_mask = !spec.skips_nan;
    if (of_mask) {
        spec.dtype = TR_BOOL;
        spec.casts = (tr_chain){0};
        spec.masked = false;
    }
    tr_pass *pass = add_count(program, &spec);
    pass->reads = of_mask ? TR_MASK : TR_DATA;
    pass->outlets->destination = TR_TO_COUNTS;
}

void tr_write_count_nonzero(tr_program *program, tr_spec spec)
{
    add_count(program, &spec);
    if (spec.partial)
        tr_keep_states(program, K(add_i64), M(merge_sum_i64), TR_NO_MAP);
}

void tr_write_nancount(tr_program *program, tr_spec spec)
{
    if (spec.skips_nan && tr_can_count_terms(spec.dtype, spec.count)) {
        tr_pass *pass = tr_begin_pass(program, &spec, "count", tr_finalize_term_count);
        pass->kernel = KERNEL_BY_FLOAT(counted, spec.dtype);
        tr_stage_mask(pass, tr_sign_bit(spec.dtype) - 1);
    } else {
        if (!spec.skips_nan) {
            tr_chain_add(&spec.casts, M(always));
            spec.dtype = TR_BOOL;
        }
        add_count(program, &spec);
    }
    if (spec.partial)
        tr_keep_results(program, TR_INT64, M(merge_sum_i64));
}
