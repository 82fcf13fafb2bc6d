/* Plans reductions for Huawei Ascend chips. Needs no chip and no CANN.
 *
 * Nothing here allocates, prints or keeps a pointer. On failure, tr_last_error() gives the cause with its numbers. */
#ifndef TILEREDUCE_ASCEND_H
#define TILEREDUCE_ASCEND_H

#include <tilereduce/ascend_tiling.h>
#include <tilereduce/tilereduce.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tr_ascend_chip { TR_ASCEND_NO_CHIP = 0, TR_ASCEND_A2, TR_ASCEND_A3, TR_ASCEND_950 } tr_ascend_chip;

typedef enum tr_ascend_method {
    TR_ASCEND_BALANCED = 0, /* the kernel of `binary`, with factors and groups chosen by a cost model */
    TR_ASCEND_BINARY,       /* the vendor's binary-base method */
    TR_ASCEND_BRANCH        /* the vendor's four AR and ARA branches, for one run of reduced axes */
} tr_ascend_method;

/* "a2", "balanced", "Group" and so on, or NULL for an unknown value. Chips count up from 1 and methods from 0. */
TR_API const char *tr_ascend_chip_name(tr_ascend_chip chip);
TR_API const char *tr_ascend_method_name(tr_ascend_method method);
TR_API const char *tr_ascend_template_name(tr_ascend_template kind);

/* Start from tr_ascend_default_platform, then set what the real platform reports: core counts vary by model. */
typedef struct tr_ascend_platform {
    tr_ascend_chip chip;            /* decides the copy limits and the cost model's figures */
    int64_t cores;                  /* vector cores: 1 to 1024 */
    int64_t ub_bytes;               /* 1 KiB to 16 MiB */
    int64_t block_bytes;            /* a power of two, 8 to 256 */
    int64_t cache_line_bytes;       /* one block to 16 KiB */
    int64_t system_workspace_bytes; /* what GetLibApiWorkSpaceSize returns: 0 to 1 GiB */
} tr_ascend_platform;

/* For an unknown chip, a platform that every other call refuses. */
TR_API tr_ascend_platform tr_ascend_default_platform(tr_ascend_chip chip);

/* Buffers alive at once in a Base or Group kernel, 1 to 64 each: tiles before the reduction, partner tiles, and rows
 * of results after it. All zero means 2, 1, 1, which our kernels need and the only counts that `branch` takes. */
typedef struct tr_ascend_buffers {
    int pre, pre_ext, post;
} tr_ascend_buffers;

/* A reduction of a dense row-major tensor whose elements have 1, 2 or 4 bytes. Zero the fields that you do not set. */
typedef struct tr_ascend_request {
    tr_op op;
    tr_dtype dtype;
    int rank;
    const int64_t *shape;

    /* As in tr_request: NULL reduces every axis, and a list with a count of 0 reduces none. If an empty list means
     * every axis to your operator, pass NULL for it. */
    const int *axes;
    int axis_count;

    tr_ascend_method method;
    tr_ascend_buffers buffers;
} tr_ascend_request;

typedef struct tr_ascend_plan {
    tr_ascend_template tiling_key;
    int32_t block_dim;            /* cores to launch: never 0 */
    int32_t schedule_mode;        /* 1 if they must all run at once */
    int64_t a_total;              /* outputs */
    int64_t user_workspace_bytes; /* the kernel's own */
    int64_t workspace_bytes;      /* with the system's part: the size to request */
    union {
        tr_ascend_tree_tiling tree;
        tr_ascend_empty_tiling empty;
        tr_ascend_branch_tiling branch;
    } tiling;
} tr_ascend_plan;

/* Makes a plan that passes tr_ascend_verify, or fails and leaves `plan` untouched. Every method gives an empty tensor
 * the Empty template. */
TR_API tr_status tr_ascend_make_plan(const tr_ascend_platform *platform, const tr_ascend_request *request,
                                     tr_ascend_plan *plan);

/* Checks any plan, however it was made, and reports its first fault: in the UB budget, the tree's capacity,
 * alignment, copy limits, the launch, the workspace, or in covering every element exactly once. Buffers and the
 * workspace may be larger than they need be. The request's method is ignored. */
TR_API tr_status tr_ascend_verify(const tr_ascend_platform *platform, const tr_ascend_request *request,
                                  const tr_ascend_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
