/* prod and nanprod. Floats of every type are multiplied in float64, and integers in 64 bits. */
#include "cpu/ops/extreme.h"
#include "cpu/ops/sum.h"
#include "runtime/fp_state.h"

/* The product of about this many probabilities is too small for float64. */
enum { FACTORS_TO_UNDERFLOW = 640 };

static const tr_kernel products[TR_DTYPE_END] = {
    [TR_INT8] = K(prod_i8),     [TR_INT16] = K(prod_i16),     [TR_INT32] = K(prod_i32),   [TR_INT64] = K(mul_i64),
    [TR_UINT8] = K(prod_u8),    [TR_UINT16] = K(prod_u16),    [TR_UINT32] = K(prod_u32),  [TR_UINT64] = K(mul_i64),
    [TR_FLOAT16] = K(prod_f16), [TR_BFLOAT16] = K(prod_bf16), [TR_FLOAT32] = K(prod_f32), [TR_FLOAT64] = K(mul_f64)};

/* A product reaches a 16-bit type through float32. */
static tr_dtype round_product(tr_chain *chain, tr_dtype result)
{
    const tr_dtype dtype = tr_working_dtype(result);
    tr_chain_add(chain, dtype == TR_FLOAT32 ? M(product_f32) : M(total_f64));
    return dtype;
}

static tr_dtype finalize_floats(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    (void)pass;
    if (tr_is_rescue(accumulator))
        tr_chain_add(chain, M(join));
    return round_product(chain, outlet->dtype);
}

static tr_dtype summarize_floats(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator)
{
    (void)pass, (void)outlet;
    tr_chain_add(chain, tr_is_rescue(accumulator) ? M(summarize_split_product) : M(summarize_product));
    return TR_FLOAT64;
}

static void multiply_floats(tr_program *program, tr_pass *pass, const tr_spec *spec)
{
    const tr_dtype dtype = pass->staged;
    const uint64_t one = tr_infinity_bits(dtype) >> 1 & tr_infinity_bits(dtype);
    pass->kernel = spec->skips_nan ? KERNEL_BY_FLOAT(factor, dtype) : products[dtype];
    pass->fp_flags = TR_FP_OVERFLOW | TR_FP_UNDERFLOW;
    pass->outlets->finalizer = finalize_floats;
    if (spec->count >= FACTORS_TO_UNDERFLOW && !spec->initial)
        pass->late_kernel = K(split_f64);
    tr_stage_mask(pass, one);
    if (!spec->partial) {
        tr_set_initial(pass, spec, products[spec->result]);
        return;
    }
    tr_keep_summary(program, summarize_floats, 2, M(merge_product));
    program->ending->args.partial.initial_factor = spec->initial ? tr_float_value(spec->result, spec->initial) : 1;
    tr_end_state(program, spec, M(join_with_initial), TR_NO_MAP);
}

static void multiply_integers(tr_program *program, tr_pass *pass, const tr_spec *spec)
{
    if (pass->staged == TR_BOOL)
        tr_stage_cast(pass, TR_UINT8);
    pass->kernel = products[pass->staged];
    tr_stage_mask(pass, 1);
    if (spec->partial)
        tr_keep_integers(program, spec, K(mul_i64), M(merge_product_i64), M(times_initial));
    else
        tr_set_initial(pass, spec, K(mul_i64));
}

void tr_write_product(tr_program *program, tr_spec spec)
{
    tr_pass *pass = tr_begin_pass(program, &spec, "prod", tr_finalize_integers);
    const bool kernel_widens = tr_is_float(spec.dtype) && spec.cast_to == TR_FLOAT64;
    tr_stage_total_cast(pass, &spec, !kernel_widens, 1);
    if (spec.result == TR_BOOL || (pass->staged == TR_BOOL && !spec.initial)) {
        tr_test_truth(pass, &spec, true);
        if (spec.partial)
            tr_keep_keys(program);
    } else if (tr_is_float(pass->staged)) {
        multiply_floats(program, pass, &spec);
    } else {
        multiply_integers(program, pass, &spec);
    }
}
