/* What an operator tells the engine: its passes over the input, and the format of its partial state. None of this
 * depends on the shape or the strides. */
#ifndef TR_CPU_OPS_PASS_H
#define TR_CPU_OPS_PASS_H

#include <tilereduce/tilereduce.h>

#include "cpu/kernels/chain.h"
#include "cpu/kernels/weighted/loops.h"

enum {
    TR_MAX_PASSES = 3,
    TR_MAX_OUTLETS = 2,
    TR_MAX_TIERS = 3 /* Tier 0 is a pass's own kernel, and each later tier is the rescue of the one before. */
};

/* The arrays of the input's shape that a pass can read. */
typedef enum tr_operand { TR_DATA, TR_MASK, TR_WEIGHTS, TR_OPERAND_END } tr_operand;

/* Where a pass can put one value for each result. */
typedef enum tr_destination {
    TR_TO_OUTPUT,
    TR_TO_SECOND_OUTPUT,
    TR_TO_COUNTS, /* Later outlets and passes see these doubles as the number of elements behind each result. */
    TR_TO_SHIFTS, /* A later pass subtracts these from the elements. */
    TR_TO_SUMMARY /* The summary is the partial state of one chunk, which the engine merges into the caller's. */
} tr_destination;

typedef struct tr_pass tr_pass;
typedef struct tr_outlet tr_outlet;

/* Adds to `chain` the maps that turn states of `accumulator` into an outlet's values, and returns the type that they
 * leave. The planner calls it for each tier, once it knows the accumulator of the last level, and adds any cast. */
typedef tr_dtype tr_finalizer(tr_chain *chain, const tr_pass *pass, const tr_outlet *outlet, tr_kernel accumulator);

/* One thing that a pass makes of its final states. */
struct tr_outlet {
    tr_finalizer *finalizer;
    tr_destination destination;
    tr_dtype dtype;
    int plane; /* The first plane of a partial state that the outlet writes, or that it reads. */

    /* What the maps divide by. With `by_count`, and counts that vary or that a partial state holds, it is instead each
     * count, put through `divisor_map` if there is one. */
    double divisor;
    bool by_count;
    tr_map divisor_map;

    tr_chain chains[TR_MAX_TIERS];
};

/* How a pass multiplies its elements by weights. The last map of its staging makes states of the two, so its kernel is
 * an accumulator's own. */
typedef struct tr_weighing {
    tr_chain casts; /* These make the weights the type `staged`. */

    /* In a rescue, these replace that map and that kernel. They are set only if the pass has weights. */
    tr_map rescue_map;
    tr_kernel rescue_kernel;

    /* If `element` is set, the weighted loops for that and these terms, if any, give the same states without staging.
     */
    tr_weighted_element element;
    tr_weighted_terms terms;
} tr_weighing;

/* One read of the input. */
struct tr_pass {
    const char *purpose; /* A few words for tr_explain. */

    /* The kernel reads the operand `reads`, after `staging` has made it the type `staged`. If the pass is `masked`, the
     * mask is applied by the kernel if that is TR_MASKED, or else by a staging map or the map `locate`. */
    tr_operand reads;
    bool masked;
    tr_chain staging;
    tr_dtype staged;
    tr_kernel kernel;

    /* If this is set, the staging only applies the mask, and this TR_MASKED kernel gives the same results without it.
     * The planner prefers it wherever the mask has the layout of the data. */
    tr_kernel masked_kernel;

    /* If this is set, it takes over from the accumulator once the levels have left few states. It is slower, but its
     * own states have more range, which saves many a rescue. */
    tr_kernel late_kernel;

    /* If this is set, this TR_SEARCHES kernel gives the same results. The planner prefers it along long rows. */
    tr_kernel search_kernel;

    tr_weighing weighing;

    bool samples;     /* The pass reads only the sample of each result's elements that plan/sample.h defines. */
    bool shifted;     /* The kernel or a staging map subtracts the shifts. */
    bool counts_vary; /* The maps take each result's count from the counts, and not from `args`. */
    tr_map_args args;
    tr_key state_key; /* The key for levels that read states. The one for elements is in `args`. */

    /* These floating-point flags call for a rescue if the kernels raise them, and with `rescues_outlets` if the
     * outlets' maps do. If a map finds the states inaccurate, `reshifter` gives the map that improves the shifts for
     * another try; where it gives none, or is NULL, the next tier is tried. */
    int fp_flags;
    bool rescues_outlets;
    tr_map (*reshifter)(tr_kernel accumulator);

    /* For an integer sum: each term is below 2^value_bits in magnitude, and the levels move to wider accumulators until
     * the sum fits or they reach `widest`. With `ends_widest` they reach it in any case. */
    int value_bits;
    tr_kernel widest;
    bool ends_widest;
    int64_t most_elements; /* The most that one result may have, if `widest` sets a limit. Otherwise 0. */

    /* For a TR_POSITIONS kernel: `locate` joins its keys and rows into states of the accumulator `located`. */
    tr_map locate;
    tr_kernel located;

    /* If there is an initial value, this kernel merges a vector of it into the final states. */
    tr_kernel initial_kernel;
    char initial[TR_MAX_VECTOR_BYTES];

    /* A last pass that has no outlets leaves its final states as the summary. */
    int outlet_count;
    tr_outlet outlets[TR_MAX_OUTLETS];
};

/* The layout of a partial state, and how two of them merge. */
typedef struct tr_state_format {
    /* Each plane has one number for each result. All but the last have `plane_bytes`. */
    int planes, plane_bytes, last_plane_bytes;
    tr_map merge;
    bool needs_counts;  /* Merging or finalizing it takes the number of elements behind each result. */
    bool holds_weights; /* It is that of a weighted mean. */
    bool holds_indices; /* Plane 0 holds an index into the chunk, or -1. The engine makes that an index into the whole.
                         */
    int64_t most_elements;
} tr_state_format;

static inline int tr_plane_bytes(const tr_state_format *format, int plane)
{
    return plane + 1 == format->planes ? format->last_plane_bytes : format->plane_bytes;
}

/* Returns the bytes of all the planes for one result. */
static inline int tr_planes_bytes(const tr_state_format *format)
{
    return (format->planes - 1) * format->plane_bytes + format->last_plane_bytes;
}

/* How a partial state becomes results. Each outlet has only its first chain. */
typedef struct tr_state_ending {
    tr_map_args args;
    int outlet_count;
    tr_outlet outlets[TR_MAX_OUTLETS];
} tr_state_ending;

/* What an operator writes. The caller supplies the room. */
typedef struct tr_program {
    tr_pass *passes[TR_MAX_PASSES];
    int pass_count;
    int64_t sample_count; /* The caller sets this to the elements in each result's sample, or to 0 if it has none. */

    /* The caller may set this if every result has the same weights. An operator that then needs only one sum of them
     * writes the pass for that here, and sets `has_total` in the arguments of its own. */
    tr_pass *total;

    /* If `format` is set, the last pass writes a summary and not the output. */
    tr_state_format *format;
    tr_state_ending *ending;
} tr_program;

/* Returns the type in which variances and logsumexp compute, and keep their shifts. */
static inline tr_dtype tr_working_dtype(tr_dtype result)
{
    return result == TR_FLOAT64 ? TR_FLOAT64 : TR_FLOAT32;
}

#endif
