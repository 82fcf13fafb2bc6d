/* tilereduce: reduce an N-dimensional tensor over any set of axes.
 *
 * Every function may be called from many threads at once, and in a forked child. None prints or aborts, and none
 * keeps a pointer that it was given. */
#ifndef TILEREDUCE_TILEREDUCE_H
#define TILEREDUCE_TILEREDUCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef TR_API
#define TR_API __attribute__((visibility("default")))
#endif

#define TR_VERSION "0.2.0"
#define TR_MAX_RANK 64
#define TR_MAX_THREADS 1024

typedef enum tr_status {
    TR_OK = 0,
    TR_INVALID_ARGUMENT,
    TR_AXIS_OUT_OF_RANGE,
    TR_EMPTY_REDUCTION, /* an extreme of nothing, with no initial value */
    TR_TOO_LARGE,
    TR_OUT_OF_MEMORY,
    TR_UNSUPPORTED
} tr_status;

/* Why this thread's latest failed call failed, such as "axis 3 is out of range for rank 2". The text lasts until
 * the thread's next failure. */
TR_API const char *tr_last_error(void);

/* A bool is one byte, and any byte but 0 is true. */
typedef enum tr_dtype {
    TR_NO_DTYPE = 0,
    TR_BOOL,
    TR_INT8,
    TR_INT16,
    TR_INT32,
    TR_INT64,
    TR_UINT8,
    TR_UINT16,
    TR_UINT32,
    TR_UINT64,
    TR_FLOAT16,
    TR_BFLOAT16,
    TR_FLOAT32,
    TR_FLOAT64
} tr_dtype;

/* NaN spreads through every result, and is true; the operators named for it leave it out instead. max prefers +0 to
 * -0, and min the reverse. Integer sums and products wrap; an integer mean or variance comes from exact sums. Floats
 * are multiplied in float64. docs/numerics.md has the result types, and the results over no elements. */
typedef enum tr_op {
    TR_NO_OP = 0,
    TR_SUM,
    TR_MEAN,
    TR_MAX,
    TR_MIN,
    TR_PROD,
    TR_ANY,
    TR_ALL,
    TR_VAR,
    TR_STD,
    /* The lowest index of the extreme, or of a NaN, in the C-order flattening of the reduced axes; the zeros tie. The
     * index is -1 where a mask, or leaving out NaNs, leaves no element. */
    TR_ARGMAX,
    TR_ARGMIN,
    TR_COUNT_NONZERO,
    TR_VECTOR_NORM,
    TR_LOGSUMEXP,
    TR_MINMAX,   /* two outputs */
    TR_MEAN_VAR, /* two outputs */
    TR_NANSUM,
    TR_NANMEAN,
    TR_NANMAX,
    TR_NANMIN,
    TR_NANPROD,
    TR_NANVAR,
    TR_NANSTD,
    TR_NANARGMAX,
    TR_NANARGMIN,
    TR_PTP,     /* the maximum less the minimum, which never wraps */
    TR_NANCOUNT /* the number of elements that are not NaN */
} tr_op;

typedef enum tr_norm { TR_NORM_2 = 0, TR_NORM_0, TR_NORM_1, TR_NORM_INF, TR_NORM_MINUS_INF } tr_norm;

/* NumPy's name for a type or operator, or NULL if there is none. Counting up from 1 until NULL lists them all. */
TR_API const char *tr_dtype_name(tr_dtype dtype);
TR_API const char *tr_op_name(tr_op op);

/* Bytes in one element, or 0 for an unknown type. */
TR_API size_t tr_dtype_size(tr_dtype dtype);

typedef enum tr_dtype_kind { TR_BOOLEAN = 1, TR_SIGNED, TR_UNSIGNED, TR_FLOATING } tr_dtype_kind;

/* All that a front end needs to know of an element type. */
typedef struct tr_dtype_info {
    const char *name;
    tr_dtype_kind kind;
    size_t size;

    /* A float is laid out as in IEEE 754: a sign, then these two fields. Both are 0 for other kinds. */
    int exponent_bits, fraction_bits;

    /* The type itself, unless it has no kernels of its own and is cast to this wider one as it is read. */
    tr_dtype computed_as;

    const char *numpy_module; /* the Python module whose attribute `name` is this type for NumPy */
    const char *npy_code;     /* in the header of a .npy file, without the byte order: "f4", or "V2" for opaque bytes */
    int dlpack_code;          /* a DLDataTypeCode */
} tr_dtype_info;

/* The type of an operator's results, when the request has no `cast_to`. */
typedef enum tr_result_rule {
    TR_GIVES_ELEMENT = 1, /* the input's type */
    TR_GIVES_TOTAL,       /* that of a float input; otherwise uint64 for an unsigned input, and int64 for any other */
    TR_GIVES_FLOAT,       /* that of a float input; otherwise float64 */
    TR_GIVES_BOOL,
    TR_GIVES_INT64,
    TR_GIVES_DISTANCE /* the input's type; but for a signed integer, the unsigned one of its size */
} tr_result_rule;

/* The bits of tr_op_info's `traits`. */
enum {
    /* The optional fields of a request that the operator accepts. */
    TR_TAKES_MASK = 1 << 0,
    TR_TAKES_CAST = 1 << 1,
    TR_TAKES_INITIAL = 1 << 2,
    TR_TAKES_DDOF = 1 << 3, /* which marks the variances */
    TR_TAKES_MEANS = 1 << 4,
    TR_TAKES_NORM = 1 << 5,

    TR_CASTS_TO_FLOAT = 1 << 6, /* `cast_to` must be a float type */
    TR_NEEDS_ELEMENTS = 1 << 7, /* an axis of size 0 is an error, unless there is an initial value */
    TR_SKIPS_NAN = 1 << 8,
    TR_ADDS = 1 << 9,      /* it is linear, so the parts of complex numbers can be reduced separately */
    TR_AVERAGES = 1 << 10, /* it divides by the number of elements */
    TR_ROOTS = 1 << 11,    /* it is the square root of a variance */
    TR_INDEXES = 1 << 12,  /* each result is the position of an element */

    /* The targets besides the CPU that have the operator. */
    TR_ON_CUDA = 1 << 13,
    TR_ON_ASCEND = 1 << 14,

    /* More optional fields. */
    TR_TAKES_WEIGHTS = 1 << 15,
    TR_TAKES_FILL_INDEX = 1 << 16
};

/* All that a front end needs to know of an operator. */
typedef struct tr_op_info {
    const char *name;
    const char *summary;       /* a phrase for help texts, such as "Arithmetic mean" */
    const char *signature;     /* the names of its parameters in Python, such as "a, axis, *, keepdims" */
    const char *pair_names[2]; /* of its two outputs, such as "min" and "max"; both NULL if it has one */
    tr_op plain;               /* the operator itself, or for a nan form the one that lets NaN spread */
    tr_result_rule result;
    unsigned traits;
} tr_op_info;

/* A row of the library's tables, which lasts for good, or NULL if there is none. Counting up from 1 until NULL lists
 * them all. */
TR_API const tr_dtype_info *tr_describe_dtype(tr_dtype dtype);
TR_API const tr_op_info *tr_describe_op(tr_op op);

/* How tasks reach threads. No schedule changes a bit of any result. */
typedef enum tr_schedule {
    TR_DEFAULT_SCHEDULE = 0,
    TR_BLOCK,   /* each thread has one range of tasks */
    TR_CYCLIC,  /* thread k of n has tasks k, k + n, k + 2n, ... */
    TR_DYNAMIC, /* all threads take from one queue */
    TR_STEAL    /* each thread starts on its range, then takes what slower ones have not started */
} tr_schedule;

/* As tr_op_name. */
TR_API const char *tr_schedule_name(tr_schedule schedule);

/* A reduction, without its data. Zero the structure and set the first four fields; the others are optional.
 * Strides are in bytes. Those of the input and the mask may be negative or zero, and nothing need be aligned. */
typedef struct tr_request {
    tr_op op;
    tr_dtype dtype;
    int rank;
    const int64_t *shape;

    /* The axes to reduce, in any order; negative ones count from the end. NULL reduces every axis, and a list
     * with a count of 0 reduces none. */
    const int *axes;
    int axis_count;

    /* One per axis, or NULL for dense C order. Gaps between elements may be read, but never change a result. */
    const int64_t *strides;

    /* The input's byte order is not the machine's. */
    bool byte_swapped;

    /* One per kept axis, or NULL for dense C order. No two results may share a byte. */
    const int64_t *output_strides;

    /* For an operator with two outputs: from each result of the first to that of the second. 0 means that the second
     * follows the first, both being dense. */
    int64_t pair_stride;

    /* For sums, means, products, variances and norms: cast each element to this type first, and return this type
     * (NumPy's `dtype`). A variance, a norm and a nanmean of floats need a float type. */
    tr_dtype cast_to;

    /* For sum, prod, max, min and their nan forms: one value of the result's type, included once in every result. */
    const void *initial;

    /* Setting this selects elements by a mask of bools (NumPy's `where`): one stride per input axis, 0 along the
     * axes that the mask is broadcast over. A masked max or min needs `initial`; minmax takes no mask. */
    const int64_t *mask_strides;

    /* A variance divides by the count less this. If that is not above 0 it divides by 0, and a nan form is NaN. */
    double ddof;

    /* For var, std and their nan forms: the output holds the means to measure from when the call begins.
     * They are used as they are, with no correction for their rounding. */
    bool means_given;

    /* For vector_norm. */
    tr_norm norm;

    /* The most threads to use, or 0 for tr_get_num_threads(). No result depends on it. */
    int threads;

    /* Or 0 for tr_get_schedule(). */
    tr_schedule schedule;

    /* For sum, mean and their nan forms: setting this multiplies each element by a weight of this type, and makes a
     * mean divide by the sum of the weights. The results have the smallest float type that holds both the input's type
     * and this one, or float64 for integer input, unless `cast_to` names a float type to cast both to. There can be no
     * `initial`. Only tr_reduce_weighted, tr_plan_execute_weighted and partial states can be given the weights. */
    tr_dtype weight_dtype;

    /* One per input axis, 0 along the axes that the weights are broadcast over; or NULL for dense C order. */
    const int64_t *weight_strides;
    bool weights_byte_swapped;

    /* For a weighted mean: add a second output, the sum of the weights behind each result. */
    bool gives_weight_sums;

    /* For nanargmax and nanargmin: the result, in place of -1, where no element is left. */
    const int64_t *fill_index;
} tr_request;

typedef struct tr_result_info {
    tr_dtype dtype;
    int rank;
    int64_t shape[TR_MAX_RANK]; /* the kept axes, in the input's order */
    int64_t count;              /* their product */
    int outputs;                /* 1, or 2 for a pair: each has this type and shape */
} tr_result_info;

/* Checks a request and describes its result, so that the caller can allocate it. */
TR_API tr_status tr_describe_result(const tr_request *request, tr_result_info *result);

/* Reduces in one call. `input`, `mask` and `output` point at the element whose indices are all 0; `mask` is NULL
 * unless the request has mask strides. The output must not overlap the other two, and is untouched on failure.
 * Each calling thread keeps its last eight plans and a workspace, until it ends. */
TR_API tr_status tr_reduce(const tr_request *request, const void *input, const void *mask, void *output);

/* As tr_reduce, and finds empty slices at no cost. For an operator with the trait TR_AVERAGES, `fewest` receives the
 * smallest number of elements behind any result, after the mask and leaving out NaNs. For any other operator it
 * receives the product of the reduced axes' sizes, and if there are no results, INT64_MAX. It may be NULL. */
TR_API tr_status tr_reduce_counting(const tr_request *request, const void *input, const void *mask, void *output,
                                    int64_t *fewest);

/* As tr_reduce_counting, for a request that has a `weight_dtype`; for any other, `weights` is NULL. An element that is
 * masked, or a NaN that is left out, takes its weight with it. Weights may be negative. A mean whose weights add up to
 * 0 is NaN, and `fewest` then receives 0; otherwise it receives the product of the reduced axes' sizes. */
TR_API tr_status tr_reduce_weighted(const tr_request *request, const void *input, const void *weights, const void *mask,
                                    void *output, int64_t *fewest);

/* A plan repeats one request on new data without allocating. It never changes, so threads may share it, each with
 * its own workspace. Making a plan starts the worker threads it needs. */
typedef struct tr_plan tr_plan;

TR_API tr_status tr_plan_create(const tr_request *request, tr_plan **plan);

/* Bounded by tile sizes and the thread count, however large the input is. */
TR_API size_t tr_plan_workspace_bytes(const tr_plan *plan);

/* As tr_reduce. The workspace needs no alignment and no clearing. */
TR_API tr_status tr_plan_execute(const tr_plan *plan, const void *input, const void *mask, void *output,
                                 void *workspace, size_t workspace_bytes);

/* Hears of work done: `done` of `total` steps. Called on the executing thread only. */
typedef void tr_progress_fn(void *context, int64_t done, int64_t total);

/* As tr_plan_execute, reporting to `progress` between tiles. */
TR_API tr_status tr_plan_execute_with_progress(const tr_plan *plan, const void *input, const void *mask, void *output,
                                               void *workspace, size_t workspace_bytes, tr_progress_fn *progress,
                                               void *context);

/* As tr_plan_execute_with_progress, with `weights` and `fewest` as for tr_reduce_weighted. `progress` may be NULL. */
TR_API tr_status tr_plan_execute_weighted(const tr_plan *plan, const void *input, const void *weights, const void *mask,
                                          void *output, int64_t *fewest, void *workspace, size_t workspace_bytes,
                                          tr_progress_fn *progress, void *context);

/* Accepts NULL. */
TR_API void tr_plan_free(tr_plan *plan);

/* The process-wide thread count, 1 to TR_MAX_THREADS. Setting 0 restores the default: TILEREDUCE_NUM_THREADS, or
 * else OMP_NUM_THREADS, or else the cores that CPU affinity and the container's quota allow. */
TR_API tr_status tr_set_num_threads(int threads);
TR_API int tr_get_num_threads(void);

/* The process-wide schedule. Setting 0 restores the default, TR_STEAL. */
TR_API tr_status tr_set_schedule(tr_schedule schedule);
TR_API tr_schedule tr_get_schedule(void);

/* The instruction set of plans made from now on: "portable", "avx2", "avx512" or "neon". Setting NULL restores the
 * default: TILEREDUCE_ISA, or else the best that this CPU has. A bad value in either TILEREDUCE_ variable fails
 * every request that relies on it. */
TR_API tr_status tr_set_isa(const char *name);
TR_API const char *tr_get_isa(void);

#ifdef __cplusplus
}
#endif

#endif
