/* vector_norm. All but the 2-norm are other operators, on the magnitudes of the elements. */
#include "cpu/ops/squares.h"

static void write_two_norm(tr_program *program, const tr_spec *spec)
{
    static const tr_kernel of_integers[TR_DTYPE_END] = {
        [TR_INT8] = K(square_i8),  [TR_INT16] = K(square_i16),  [TR_INT32] = K(square_i32),
        [TR_UINT8] = K(square_u8), [TR_UINT16] = K(square_u16), [TR_UINT32] = K(square_u32)};
    tr_pass *pass = tr_begin_squares(program, spec, true);
    if (pass->staged == TR_BOOL)
        tr_stage_cast(pass, TR_UINT8);
    if (of_integers[pass->staged]) {
        pass->kernel = of_integers[pass->staged];
        pass->fp_flags = 0;
    } else {
        if (!tr_is_float(pass->staged))
            tr_stage_cast(pass, TR_FLOAT64);
        pass->kernel = KERNEL_BY_FLOAT(square, pass->staged);
    }
    tr_stage_mask(pass, 0);
    if (spec->partial) {
        tr_keep_squares(program, spec, false);
        tr_end_squares(program, spec, true);
    }
}

void tr_write_vector_norm(tr_program *program, tr_spec spec)
{
    if (spec.cast_to)
        tr_cast_input(&spec, spec.cast_to);
    spec.cast_to = TR_NO_DTYPE;
    spec.magnitudes = true;
    switch (spec.norm) {
    case TR_NORM_0:
        tr_write_count_nonzero(program, spec);
        break;
    case TR_NORM_1:
        tr_write_sum(program, spec);
        break;
    case TR_NORM_2:
        write_two_norm(program, &spec);
        break;
    case TR_NORM_INF:
        tr_write_max(program, spec);
        break;
    case TR_NORM_MINUS_INF:
        tr_write_min(program, spec);
        break;
    }
}
