/* A checked platform and request, with the axes merged: what every method, the verifier and the model start from. */
#ifndef TR_ASCEND_JOB_H
#define TR_ASCEND_JOB_H

#include "ascend/chips.h"
#include "ascend/kernels.h"
#include "core/arithmetic.h"

/* The vendor's templates compute in float32, and reserve its size for every element in UB. */
enum { TR_ASCEND_LANE_BYTES = 4, TR_ASCEND_REPEAT_LANES = TR_ASCEND_VECTOR_BYTES / TR_ASCEND_LANE_BYTES };

/* An axis's kind is its index modulo 2. */
typedef enum tr_ascend_side { TR_SIDE_A, TR_SIDE_R } tr_ascend_side;

typedef struct tr_ascend_axis {
    int64_t size, stride;
    int64_t step;                /* a cut of this axis is a multiple of this: a block for the last axis, else 1 */
    int64_t outer;               /* positions of the axes of its kind to its left */
    int64_t inner, padded_inner; /* and to its right, without and with the last axis's padding */
} tr_ascend_axis;

typedef struct tr_ascend_job {
    tr_ascend_platform platform;
    const tr_ascend_profile *chip;
    tr_ascend_buffers buffers;
    bool own_kernel; /* the request names its buffers */
    tr_op op;
    tr_ascend_kernel kernel;
    int64_t element_bytes, block_elements;
    int64_t total[2]; /* positions of each side */
    int axis_count;   /* 0 for an empty tensor */
    tr_ascend_axis axes[TR_ASCEND_MAX_AXES];
} tr_ascend_job;

tr_status tr_ascend_prepare(const tr_ascend_platform *platform, const tr_ascend_request *request, tr_ascend_job *job);

/* The axes as a tiling lists them. */
static inline void tr_ascend_list_axes(const tr_ascend_job *job, int64_t *sizes, int64_t *strides)
{
    for (int i = 0; i < TR_ASCEND_MAX_AXES; i++) {
        sizes[i] = i < job->axis_count ? job->axes[i].size : 1;
        strides[i] = i < job->axis_count ? job->axes[i].stride : 0;
    }
}

/* Padding can take a size past 2^63. Any that reaches this cap is far too large for UB. */
static inline int64_t tr_ascend_capped_product(int64_t a, int64_t b)
{
    const int64_t cap = (int64_t)1 << 48;
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? cap : tr_min(product, cap);
}

static inline int64_t tr_ascend_whole_blocks(const tr_ascend_job *job, int64_t bytes)
{
    return (bytes + job->platform.block_bytes - 1) & -job->platform.block_bytes;
}

/* The UB bytes of one float32 row. */
static inline int64_t tr_ascend_row_bytes(const tr_ascend_job *job, int64_t lanes)
{
    return tr_ascend_whole_blocks(job, lanes * TR_ASCEND_LANE_BYTES);
}

/* The elements of a cache line, in whole blocks. */
static inline int64_t tr_ascend_line_elements(const tr_ascend_job *job)
{
    return tr_round_down(job->platform.cache_line_bytes / job->element_bytes, job->block_elements);
}

static inline tr_ascend_side tr_ascend_tail(const tr_ascend_job *job)
{
    return (tr_ascend_side)((job->axis_count - 1) % 2);
}

static inline int tr_ascend_innermost(const tr_ascend_job *job, tr_ascend_side side)
{
    return job->axis_count - (side == tr_ascend_tail(job) ? 1 : 2);
}

static inline float tr_ascend_mean_scale(const tr_ascend_job *job)
{
    return (float)(1 / (double)job->total[TR_SIDE_R]);
}

#endif
