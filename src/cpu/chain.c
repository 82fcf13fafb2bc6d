#include "cpu/chain.h"

#include "core/types.h"

static tr_dtype through(tr_chain *chain, tr_step step, tr_dtype reached)
{
    tr_chain_add(chain, step);
    return reached;
}

static tr_dtype step_from_float(tr_chain *chain, tr_dtype from, tr_dtype to)
{
    if (from == TR_FLOAT16 || from == TR_BFLOAT16)
        return through(chain, from == TR_FLOAT16 ? TR_STEP_f16_to_f32 : TR_STEP_bf16_to_f32, TR_FLOAT32);
    if (from == TR_FLOAT32 && (to == TR_FLOAT16 || to == TR_BFLOAT16))
        return through(chain, to == TR_FLOAT16 ? TR_STEP_f32_to_f16 : TR_STEP_f32_to_bf16, to);
    if (from == TR_FLOAT32)
        return through(chain, TR_STEP_f32_to_f64, TR_FLOAT64);
    if (tr_is_float(to))
        return through(chain, to == TR_FLOAT16 ? TR_STEP_f64_to_odd_f32 : TR_STEP_f64_to_f32, TR_FLOAT32);
    return to == TR_BOOL ? through(chain, TR_STEP_truth_f64, to) : through(chain, TR_STEP_f64_to_i64, TR_INT64);
}

static tr_dtype step_from_integer(tr_chain *chain, tr_dtype from, tr_dtype to)
{
    const size_t from_size = tr_dtype_size(from);
    const size_t integer_size = tr_is_float(to) ? 0 : tr_dtype_size(to);
    if (to == TR_BOOL || (from == TR_BOOL && integer_size == 1))
        return through(chain, (tr_step)(TR_STEP_truth_8 + __builtin_ctzl(from_size)), to);
    if (integer_size == from_size)
        return to;
    switch (from) {
    case TR_BOOL:
        return through(chain, TR_STEP_bool_to_i32, TR_INT32);
    case TR_UINT8:
        return through(chain, TR_STEP_u8_to_i32, TR_INT32);
    case TR_UINT16:
        return through(chain, TR_STEP_u16_to_i32, TR_INT32);
    case TR_INT8:
        return integer_size == 8 ? through(chain, TR_STEP_i8_to_i64, to) : through(chain, TR_STEP_i8_to_i32, TR_INT32);
    case TR_INT16:
        return integer_size == 8 ? through(chain, TR_STEP_i16_to_i64, to)
                                 : through(chain, TR_STEP_i16_to_i32, TR_INT32);
    case TR_UINT32:
        return integer_size == 1 || integer_size == 2 ? TR_INT32 : through(chain, TR_STEP_u32_to_i64, TR_INT64);
    case TR_INT32:
        if (integer_size == 0)
            return to == TR_FLOAT64 ? through(chain, TR_STEP_i32_to_f64, to)
                                    : through(chain, TR_STEP_i32_to_f32, TR_FLOAT32);
        return through(chain,
                       integer_size == 1   ? TR_STEP_i32_to_i8
                       : integer_size == 2 ? TR_STEP_i32_to_i16
                                           : TR_STEP_i32_to_i64,
                       to);
    default:
        if (integer_size > 0)
            return through(chain, TR_STEP_i64_to_i32, TR_INT32);
        if (to == TR_FLOAT64)
            return through(chain, from == TR_INT64 ? TR_STEP_i64_to_f64 : TR_STEP_u64_to_f64, to);
        return through(chain, from == TR_INT64 ? TR_STEP_i64_to_f32 : TR_STEP_u64_to_f32, TR_FLOAT32);
    }
}

void tr_chain_add_cast(tr_chain *chain, tr_dtype from, tr_dtype to)
{
    while (from != to)
        from = tr_is_float(from) ? step_from_float(chain, from, to) : step_from_integer(chain, from, to);
}

void tr_chain_run(const tr_chain *chain, const tr_isa *isa, char *target, const char *source, int64_t count,
                  const tr_step_args *args, char *scratch)
{
    for (int i = 0; i < chain->length; i++) {
        char *next = i + 1 == chain->length ? target : scratch + (ptrdiff_t)(i % 2) * TR_CHAIN_BLOCK_BYTES;
        isa->steps[chain->steps[i]](next, source, count, args);
        source = next;
    }
}
