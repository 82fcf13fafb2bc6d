#include "cpu/ops/parts.h"

#include <string.h>

tr_pass *tr_begin_pass(tr_program *program, const tr_spec *spec, const char *purpose, tr_finalizer *finalizer)
{
    assert(program->pass_count < TR_MAX_PASSES);
    tr_pass *pass = program->passes[program->pass_count++];
    *pass = (tr_pass){.purpose = purpose, .masked = spec->masked, .staging = spec->casts, .staged = spec->dtype};
    pass->state_key = pass->args.key = (tr_key){.keep = UINT64_MAX};
    pass->args.key.skip = spec->skips_nan ? UINT64_MAX : 0;
    pass->args.skips_nan = spec->skips_nan;
    pass->args.addend = -0.0;
    pass->args.count = (double)spec->count;
    tr_add_outlet(pass, finalizer, TR_TO_OUTPUT, spec->stored);
    return pass;
}

tr_outlet *tr_add_outlet(tr_pass *pass, tr_finalizer *finalizer, tr_destination destination, tr_dtype dtype)
{
    assert(pass->outlet_count < TR_MAX_OUTLETS);
    tr_outlet *outlet = &pass->outlets[pass->outlet_count++];
    *outlet = (tr_outlet){.finalizer = finalizer, .destination = destination, .dtype = dtype, .divisor = 1};
    return outlet;
}

void tr_send_to_shifts(tr_outlet *outlet)
{
    outlet->destination = TR_TO_SHIFTS;
    outlet->dtype = tr_working_dtype(outlet->dtype);
}

void tr_cast_input(tr_spec *spec, tr_dtype to)
{
    tr_chain_add_cast(&spec->casts, spec->dtype, to);
    spec->dtype = to;
}

void tr_stage_cast(tr_pass *pass, tr_dtype to)
{
    tr_chain_add_cast(&pass->staging, pass->staged, to);
    pass->staged = to;
}

void tr_stage_magnitude(tr_pass *pass)
{
    const size_t size = tr_dtype_size(pass->staged);
    if (tr_is_float(pass->staged)) {
        tr_chain_add(&pass->staging, MAP_BY_SIZE(unsigned, size));
    } else if (tr_dtypes[pass->staged].kind == TR_SIGNED) {
        tr_chain_add(&pass->staging, MAP_BY_SIZE(magnitude, size));
        pass->staged = tr_integer_dtype(TR_UNSIGNED, size);
    }
}

void tr_stage_mask(tr_pass *pass, uint64_t neutral)
{
    if (pass->masked)
        tr_chain_add(&pass->staging, MAP_BY_SIZE(mask, tr_dtype_size(pass->staged)));
    pass->args.input.neutral = neutral;
}

/* The kernel's lanes may be wider than an integer result. Their upper bytes stay 0, and never reach the result. */
void tr_set_initial(tr_pass *pass, const tr_spec *spec, tr_kernel kernel)
{
    if (!spec->initial || !kernel)
        return;
    pass->initial_kernel = kernel;
    for (int i = 0; i < TR_MAX_VECTOR_BYTES; i += tr_kernels[kernel].input_bytes)
        memcpy(pass->initial + i, spec->initial, tr_dtype_size(spec->result));
}

static bool goes_to_output(const tr_outlet *outlet)
{
    return outlet->destination == TR_TO_OUTPUT || outlet->destination == TR_TO_SECOND_OUTPUT;
}

/* Replaces the last pass's outlets to the output by one to the summary, or with no summarizer by none. */
static void divert_to_summary(tr_program *program, tr_finalizer *summarizer, tr_dtype dtype, int planes, tr_map merge)
{
    tr_pass *pass = tr_newest_pass(program);
    while (pass->outlet_count > 0 && goes_to_output(&pass->outlets[pass->outlet_count - 1]))
        pass->outlet_count--;
    if (summarizer)
        tr_add_outlet(pass, summarizer, TR_TO_SUMMARY, dtype);
    pass->rescues_outlets = false;
    program->format->planes = planes;
    program->format->plane_bytes = program->format->last_plane_bytes = (int)tr_dtype_size(dtype);
    program->format->merge = merge;
    program->ending->args = pass->args;
}

void tr_keep_states(tr_program *program, tr_kernel accumulator, tr_map merge, tr_map include)
{
    tr_pass *pass = tr_newest_pass(program);
    for (int i = 0; i < pass->outlet_count; i++) {
        assert(goes_to_output(&pass->outlets[i]));
        tr_outlet *outlet = &program->ending->outlets[program->ending->outlet_count++];
        *outlet = pass->outlets[i];
        tr_chain *chain = outlet->chains;
        if (include)
            tr_chain_add(chain, include);
        const tr_dtype left = outlet->finalizer(chain, pass, outlet, accumulator);
        tr_chain_add_cast(chain, left, outlet->dtype);
    }
    pass->ends_widest = pass->value_bits > 0;
    divert_to_summary(program, NULL, tr_integer_dtype(TR_SIGNED, tr_lane_bytes(accumulator)),
                      tr_kernels[accumulator].planes, merge);
}

void tr_keep_results(tr_program *program, tr_dtype dtype, tr_map merge)
{
    const tr_pass *pass = tr_newest_pass(program);
    assert(pass->outlet_count == 1);
    tr_outlet *outlet = &program->ending->outlets[program->ending->outlet_count++];
    *outlet = (tr_outlet){.dtype = pass->outlets->dtype, .divisor = 1};
    tr_chain_add_cast(outlet->chains, dtype, outlet->dtype);
    divert_to_summary(program, pass->outlets->finalizer, dtype, 1, merge);
}

void tr_keep_summary(tr_program *program, tr_finalizer *summarizer, int planes, tr_map merge)
{
    divert_to_summary(program, summarizer, TR_FLOAT64, planes, merge);
}

tr_outlet *tr_end_state(tr_program *program, const tr_spec *spec, tr_map first, tr_map second)
{
    tr_state_ending *ending = program->ending;
    assert(ending->outlet_count < TR_MAX_OUTLETS);
    tr_outlet *outlet = &ending->outlets[ending->outlet_count];
    *outlet = (tr_outlet){.destination = ending->outlet_count++ ? TR_TO_SECOND_OUTPUT : TR_TO_OUTPUT,
                          .dtype = spec->stored,
                          .divisor = 1};
    tr_chain_add(outlet->chains, first);
    if (second)
        tr_chain_add(outlet->chains, second);
    tr_chain_add_cast(outlet->chains, TR_FLOAT64, spec->stored);
    return outlet;
}
