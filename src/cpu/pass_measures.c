/* Sums of squares for the 2-norm, and of exponentials for logsumexp. */
#include "cpu/pass_parts.h"
#include "runtime/fp_state.h"

void tr_pass_squares(tr_recipe *recipe, const tr_pass *pass)
{
    static const tr_family of_integers[TR_DTYPE_END] = {
        [TR_INT8] = F(square_i8),  [TR_INT16] = F(square_i16),  [TR_INT32] = F(square_i32),
        [TR_UINT8] = F(square_u8), [TR_UINT16] = F(square_u16), [TR_UINT32] = F(square_u32)};
    begin(recipe, pass, "sum of squares", TR_END_TOTAL);
    recipe->args.zero = 0.0;
    recipe->args.root = true;
    if (recipe->staged == TR_BOOL)
        stage_cast(recipe, TR_UINT8);
    recipe->family = of_integers[recipe->staged];
    if (!recipe->family) {
        if (!tr_is_float(recipe->staged))
            stage_cast(recipe, TR_FLOAT64);
        recipe->family = for_float(F(square_f16), recipe->staged);
        recipe->fp_flags = TR_FP_OVERFLOW | TR_FP_UNDERFLOW;
    }
    stage_mask(recipe, 0);
}

void tr_pass_exponentials(tr_recipe *recipe, const tr_pass *pass)
{
    const tr_dtype work = tr_working_dtype(pass->result);
    begin(recipe, pass, "sum of exponentials", TR_END_LOGSUMEXP);
    recipe->centred = true;
    stage_cast(recipe, work);
    tr_chain_add_float(&recipe->staging, TR_STEP_exp_f32, work);
    recipe->family = for_size(F(terms_f32), work);
    stage_mask(recipe, 0);
}
