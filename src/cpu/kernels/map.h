/* What a map is given. Maps are the element-wise loops that map_list.h lists. */
#ifndef TR_CPU_KERNELS_MAP_H
#define TR_CPU_KERNELS_MAP_H

#include <math.h>

#include "cpu/kernels/key.h"

/* The counts in a caller's partial state may lie at any address. */
typedef double tr_count __attribute__((aligned(1), may_alias));

/* The arguments of the maps that prepare input. */
typedef struct tr_input_args {
    const char *mask;
    uint64_t neutral; /* The bits that replace an element which the mask excludes. */
    double nan_value; /* The number that replaces a NaN before a cast to an integer type. */
} tr_input_args;

/* The arguments of the maps that correct a variance. Its shifts are rounded means, whose errors add to the squares. */
typedef struct tr_variance_args {
    double ddof;
    bool corrects;       /* Whether to take the effect of those errors out. */
    double shift_weight; /* The effect can show if the shift times this passes the root of the sum of squares. */
} tr_variance_args;

/* The arguments of the maps that turn rows into indices. */
typedef struct tr_position_args {
    const int64_t *origins; /* For each column, the index of its row 0. */
    int64_t row_distance;   /* How much the index grows from one row to the next. */
    uint64_t index_mask;    /* The bits that hold an index, in a number that has a key above them. */
    bool lowest_is_absent;  /* Whether the lowest key stands for an element that is left out. */
    int64_t fill_index;     /* The result where no element is left. */
} tr_position_args;

/* The arguments of the maps that weigh elements, and that finalize weighted sums. */
typedef struct tr_weight_args {
    const char *weights; /* One for each element, of the same type. */
    double total; /* With `has_total`, the sum of the weights of every result. The states then hold no such sum. */
    bool has_total;
    bool rescued;     /* The states are those of the rescue. */
    bool underflowed; /* Some product of this call has lost digits to underflow. */
    bool *weightless; /* A map that divides by the weights sets this if they add up to 0 for some result. */
} tr_weight_args;

/* The arguments of the maps that merge partial states, and that finalize them. */
typedef struct tr_partial_args {
    /* The number of elements behind each state of the target: `counts` if that is not NULL, and otherwise `count`. */
    double count;
    const tr_count *counts;
    int64_t index_offset;  /* This is added to the indices of the source. */
    double initial_factor; /* The initial value of a float product. */
    uint64_t initial_bits; /* The initial value of an integer sum or product. */
} tr_partial_args;

typedef struct tr_map_args {
    ptrdiff_t plane_stride, target_plane_stride;
    tr_key key;

    /* One shift for each element of the source; or with `one_shift`, a single one for them all. */
    const char *shifts;
    bool one_shift;

    bool skips_nan; /* The operator is a nan form, and the input has floats. */

    /* The number of elements behind each state of the source: `counts` if that is not NULL, and otherwise `count`. */
    double count;
    const tr_count *counts;

    /* A float result is (sum + addend) / divisor, where `divisors` overrides `divisor` if it is not NULL. An addend of
     * +0 turns a sum of -0 into +0, and one of -0 changes nothing. */
    double addend, divisor;
    const tr_count *divisors;

    bool *inaccurate; /* A map sets this if the states are not good enough for some result. */

    tr_input_args input;
    tr_variance_args variance;
    union { /* No map takes more than one of these. */
        tr_position_args positions;
        tr_weight_args weights;
        tr_partial_args partial;
    };
} tr_map_args;
_Static_assert(sizeof(tr_map_args) < 256, "gcc would copy the arguments with an instruction that is slow to start");

/* Returns what a variance divides by. */
static inline double tr_degrees_of_freedom(double count, double ddof, bool skips_nan)
{
    return count > ddof && count > 0 ? count - ddof : skips_nan || count == 0 ? (double)NAN : 0;
}

/* A map reads and writes exactly `count` elements of each plane, at any alignment. */
typedef void tr_map_fn(char *restrict target, const char *restrict source, int64_t count, const tr_map_args *args);

#endif
