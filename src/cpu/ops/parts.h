/* The parts that the files of the operators build their passes from. */
#ifndef TR_CPU_OPS_PARTS_H
#define TR_CPU_OPS_PARTS_H

#include "core/arithmetic.h"
#include "cpu/ops/casts.h"
#include "cpu/ops/choose.h"
#include "cpu/ops/kernel_facts.h"
#include "cpu/ops/pass.h"

/* An exact sum of this many 64-bit integers is below 2^106, so it converts to float64 with one rounding. The sums of
 * this many 16-bit integers, and of the squares of 8-bit ones, fit in 64 bits. */
#define TR_MOST_EXACT_ELEMENTS ((int64_t)1 << 41)

/* A request, as an operator sees it. An operator that is built from another changes its copy, and passes that on. */
typedef struct tr_spec {
    tr_dtype dtype; /* The type of the elements, once they have been through `casts`. */
    tr_chain casts;
    tr_dtype cast_to;
    tr_dtype result, stored; /* The results are computed as the first type, and stored as the second. */
    int64_t count;           /* The elements behind each result, before any are left out. */
    double ddof;
    tr_norm norm;
    const void *initial; /* It has the type `result`. */
    const int64_t *fill_index;
    tr_dtype weight_dtype; /* This is TR_NO_DTYPE if there are no weights. */
    bool gives_weight_sums;
    bool means_given;
    bool masked;
    bool skips_nan;  /* This is set only for floats. */
    bool magnitudes; /* Each element counts as its absolute value. */
    bool partial;    /* The operator must also call one of the tr_keep functions. */
} tr_spec;

/* Each operator has a writer, which adds its passes to the program. */
typedef void tr_writer(tr_program *program, tr_spec spec);
#define TR_DECLARE_WRITER(id, name, plain, passes, ...) tr_writer tr_write_##passes;
TR_OPERATOR_TABLE(TR_DECLARE_WRITER) // NOLINT(readability-redundant-declaration): a nan form shares its writer

/* Starts a pass that reads the data, and has one outlet, to the output. The caller must choose its kernel. */
tr_pass *tr_begin_pass(tr_program *program, const tr_spec *spec, const char *purpose, tr_finalizer *finalizer);

tr_outlet *tr_add_outlet(tr_pass *pass, tr_finalizer *finalizer, tr_destination destination, tr_dtype dtype);

/* Makes an outlet give the shifts of a later pass. */
void tr_send_to_shifts(tr_outlet *outlet);

/* Makes every pass that is begun from now on cast its elements first. */
void tr_cast_input(tr_spec *spec, tr_dtype to);

/* Each of these adds to a pass's staging. tr_stage_mask puts the bits `neutral` in place of excluded elements, and does
 * nothing if there is no mask. */
void tr_stage_cast(tr_pass *pass, tr_dtype to);
void tr_stage_magnitude(tr_pass *pass);
void tr_stage_mask(tr_pass *pass, uint64_t neutral);

/* Has `kernel` merge the initial value, if there is one, into every result. */
void tr_set_initial(tr_pass *pass, const tr_spec *spec, tr_kernel kernel);

/* Makes the partial state simply the final states of the last pass, which must be those of `accumulator` at every
 * tier. The pass's outlets then finalize that state. `include`, if there is one, first adds the initial value to it. */
void tr_keep_states(tr_program *program, tr_kernel accumulator, tr_map merge, tr_map include);

/* Makes the partial state simply the last pass's one output, in the type `dtype`. */
void tr_keep_results(tr_program *program, tr_dtype dtype, tr_map merge);

/* Makes the partial state what `summarizer` writes: `planes` planes of 8 bytes. This replaces the last pass's outlets
 * to the output, and the caller must say with tr_end_state how the state becomes results. */
void tr_keep_summary(tr_program *program, tr_finalizer *summarizer, int planes, tr_map merge);

/* Adds an output of a partial state: what one or two maps make of it, which must be doubles. */
tr_outlet *tr_end_state(tr_program *program, const tr_spec *spec, tr_map first, tr_map second);

static inline tr_pass *tr_newest_pass(const tr_program *program)
{
    return program->passes[program->pass_count - 1];
}

static inline uint64_t tr_sign_bit(tr_dtype dtype)
{
    return (uint64_t)1 << (8 * tr_dtypes[dtype].size - 1);
}

/* Returns 0 for an integer type. */
static inline uint64_t tr_infinity_bits(tr_dtype dtype)
{
    return (((uint64_t)1 << tr_dtypes[dtype].exponent_bits) - 1) << tr_dtypes[dtype].fraction_bits;
}

/* Returns the bits of an element that make it true if any is set. */
static inline uint64_t tr_nonzero_bits(tr_dtype dtype)
{
    return tr_is_float(dtype) ? tr_sign_bit(dtype) - 1 : UINT64_MAX;
}

static inline int tr_value_bits(tr_dtype dtype)
{
    return dtype == TR_BOOL ? 1 : 8 * (int)tr_dtypes[dtype].size;
}

static inline size_t tr_lane_bytes(tr_kernel kernel)
{
    return (size_t)tr_kernels[kernel].lane_bytes;
}

/* Returns the type of the lanes of an accumulator that adds floats. */
static inline tr_dtype tr_float_lanes(tr_kernel accumulator)
{
    return tr_lane_bytes(accumulator) == 4 ? TR_FLOAT32 : TR_FLOAT64;
}

#endif
