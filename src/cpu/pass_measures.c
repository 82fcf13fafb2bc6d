/* Sums of squares and of exponentials. */
#include "cpu/pass_parts.h"
#include "runtime/fp_state.h"

/* A kernel can subtract the centre itself, but not ahead of a mask. Those for integers have no rescue, which only a
 * caller's own means could call for. */
static void sum_of_squares(tr_recipe *recipe, const tr_pass *pass, tr_dtype work)
{
    static const tr_family of_integers[TR_DTYPE_END] = {
        [TR_INT8] = F(spread_i8),  [TR_INT16] = F(spread_i16),  [TR_INT32] = F(spread_i32),
        [TR_UINT8] = F(spread_u8), [TR_UINT16] = F(spread_u16), [TR_UINT32] = F(spread_u32)};
    const bool staged_deviation = recipe->centred && pass->masked;
    if (recipe->staged == TR_BOOL)
        stage_cast(recipe, TR_UINT8);
    if (of_integers[recipe->staged] && !staged_deviation && !pass->means_given) {
        recipe->family = of_integers[recipe->staged];
        return;
    }
    if (staged_deviation || !tr_is_float(recipe->staged))
        stage_cast(recipe, work);
    if (staged_deviation) {
        tr_chain_add_float(&recipe->staging, TR_STEP_deviation_f32, work);
        recipe->args.key.skip = 0;
    }
    recipe->family = for_float(recipe->centred && !staged_deviation ? F(spread_f16) : F(square_f16), recipe->staged);
    recipe->fp_flags = TR_FP_OVERFLOW | TR_FP_UNDERFLOW;
}

void tr_pass_measure(tr_recipe *recipe, const tr_pass *pass)
{
    const tr_op op = pass->op;
    const tr_dtype work = tr_working_dtype(pass->result);
    begin(recipe, pass, op == TR_LOGSUMEXP ? "sum of exponentials" : "sum of squares",
          op == TR_LOGSUMEXP ? TR_END_LOGSUMEXP : TR_END_TOTAL);
    recipe->centred = op != TR_VECTOR_NORM;
    recipe->args.zero = 0.0;
    if (tr_ops[op].traits & TR_TAKES_DDOF) {
        recipe->is_variance = true;
        recipe->divisors_vary = pass->masked || pass->skips_nan;
        recipe->args.ddof = pass->ddof;
        recipe->args.divisor = tr_degrees_of_freedom((double)pass->count, pass->ddof, false);
        recipe->args.scale = 1 / recipe->args.divisor;
    }
    recipe->args.root = op == TR_STD || op == TR_VECTOR_NORM;

    if (pass->cast_to && (tr_is_float(pass->dtype) || pass->cast_to != TR_FLOAT64))
        stage_cast(recipe, pass->cast_to);
    if (op == TR_LOGSUMEXP) {
        stage_cast(recipe, work);
        tr_chain_add_float(&recipe->staging, TR_STEP_exp_f32, work);
        recipe->family = for_size(F(add_f32), work);
    } else {
        sum_of_squares(recipe, pass, work);
    }
    stage_mask(recipe, 0);
}
