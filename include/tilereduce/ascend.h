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
    TR_ASCEND_BALANCED = 0, /* a template and its sizes, chosen by a cost model */
    TR_ASCEND_BINARY,       /* the vendor's binary-base method */
    TR_ASCEND_BRANCH        /* the vendor's four AR and ARA branches, for one run of reduced axes */
} tr_ascend_method;

/* "a2", "balanced", "Group" and so on, or NULL for an unknown value. Chips count up from 1, the others from 0. */
TR_API const char *tr_ascend_chip_name(tr_ascend_chip chip);
TR_API const char *tr_ascend_method_name(tr_ascend_method method);
TR_API const char *tr_ascend_combine_name(tr_ascend_combine combine);
TR_API const char *tr_ascend_template_name(tr_ascend_template kind);

/* Takes those names in any case, and model names such as "Ascend910B3" or "950PR". */
TR_API tr_status tr_ascend_find_chip(const char *name, tr_ascend_chip *chip);

/* Whether a template reads tr_ascend_tree_tiling. */
static inline bool tr_ascend_has_tree(tr_ascend_template kind)
{
    return kind == TR_ASCEND_BASE || kind == TR_ASCEND_GROUP;
}

/* Core counts vary by model, so start from tr_ascend_find_platform, or set the count that the real platform reports. */
typedef struct tr_ascend_platform {
    tr_ascend_chip chip;            /* decides the copy limits and the cost model's figures */
    int64_t cores;                  /* vector cores: 1 to 1024 */
    int64_t ub_bytes;               /* 1 KiB to 16 MiB */
    int64_t block_bytes;            /* a power of two, 8 to 256 */
    int64_t cache_line_bytes;       /* one block to 16 KiB */
    int64_t system_workspace_bytes; /* what GetLibApiWorkSpaceSize returns: 0 to 1 GiB */
} tr_ascend_platform;

/* 40 cores for A2 and A3, which every model has, and 64 for the 950, which some lack; and the UB that is left after the
 * compiler's default reserves. For an unknown chip, a platform that every other call refuses. */
TR_API tr_ascend_platform tr_ascend_default_platform(tr_ascend_chip chip);

/* The same by name, with a model's own core count: 40 for "910B4". Positive `cores` replace that count, but may not
 * pass it. A name whose count is not known, such as the series "950PR", is refused without them. */
TR_API tr_status tr_ascend_find_platform(const char *name, int64_t cores, tr_ascend_platform *platform);

/* The vector cores of a model such as "910B4", or 0 for any other name, such as "a2". */
TR_API int64_t tr_ascend_model_cores(const char *name);

/* Succeeds if the kernels of tilereduce/kernels/reduce.h run this operator and type on this chip. */
TR_API tr_status tr_ascend_check_kernel(tr_ascend_chip chip, tr_op op, tr_dtype dtype);

/* Buffers alive at once in your own Base or Group kernel, 1 to 64 each: tiles before the reduction, partner tiles, and
 * rows of results after it. With counts, `balanced` keeps to Base, Group and Empty, and any type of 1, 2 or 4 bytes is
 * planned. All zero asks for a plan that our kernels run. `branch` takes only that or the default counts. */
typedef struct tr_ascend_buffers {
    int pre, pre_ext, post;
} tr_ascend_buffers;

#define TR_ASCEND_DEFAULT_BUFFERS                                                                                      \
    {                                                                                                                  \
        2, 1, 1                                                                                                        \
    }

/* A reduction of a dense row-major tensor. Zero the fields that you do not set. */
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

    /* Only `balanced` takes others than block and flat, and then plans the Dense template. The dynamic and steal
     * schedules need a 950. */
    tr_schedule schedule;
    tr_ascend_combine combine;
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
        tr_ascend_dense_tiling dense;
    } tiling;
} tr_ascend_plan;

/* Makes a plan that passes tr_ascend_verify, or fails and leaves `plan` untouched. Every method gives an empty tensor
 * the Empty template. */
TR_API tr_status tr_ascend_make_plan(const tr_ascend_platform *platform, const tr_ascend_request *request,
                                     tr_ascend_plan *plan);

/* Checks any plan, however it was made, and reports its first fault: in the UB budget, the tree's capacity,
 * alignment, copy limits, the launch, the workspace, or in covering every element exactly once. Buffers and the
 * workspace may be larger than they need be. The request's method, schedule and combine are ignored. */
TR_API tr_status tr_ascend_verify(const tr_ascend_platform *platform, const tr_ascend_request *request,
                                  const tr_ascend_plan *plan);

/* Room for the text of any plan. */
#define TR_ASCEND_TEXT_BYTES 1280

/* Writes one line for a log: "tilingKey=0 blockDim=64 ... axisShape=[2048,128] ...", with every field under the
 * vendor's name. Like snprintf, it cuts the text to `size` and returns the full length. */
TR_API size_t tr_ascend_format(const tr_ascend_plan *plan, char *text, size_t size);

typedef enum tr_ascend_field_type {
    TR_ASCEND_INT32,
    TR_ASCEND_INT64,
    TR_ASCEND_PER_AXIS, /* int64_t[TR_ASCEND_MAX_AXES], of which axis_num are in use */
    TR_ASCEND_FLOAT
} tr_ascend_field_type;

typedef struct tr_ascend_field {
    const char *name;
    size_t offset; /* in tr_ascend_plan */
    tr_ascend_field_type type;
} tr_ascend_field;

/* For bindings and other formats: the fields that tr_ascend_format writes, ending at one whose name is NULL. */
TR_API const tr_ascend_field *tr_ascend_fields(tr_ascend_template kind);

/* As tr_ascend_format, for the value of one field. */
TR_API size_t tr_ascend_format_field(const tr_ascend_plan *plan, const tr_ascend_field *field, char *text, size_t size);

#define TR_ASCEND_MAX_REGIONS 8

typedef struct tr_ascend_region {
    const char *name; /* as in ascend_tiling.h */
    int count;
    int64_t bytes; /* of each */
} tr_ascend_region;

typedef struct tr_ascend_ub_map {
    int region_count;
    tr_ascend_region regions[TR_ASCEND_MAX_REGIONS];
    int64_t total_bytes;
} tr_ascend_ub_map;

/* A model's figures, for ranking plans. They are not measured times. */
typedef struct tr_ascend_cost {
    double launch_us;       /* with the barrier that publishes the counters of the dynamic and steal schedules */
    double memory_us;       /* all traffic, at the bandwidth that cores share */
    double core_us;         /* the busiest core's copies and vector work, if it had the memory to itself */
    double second_phase_us; /* combining the groups, with an assumed 2 us for each barrier */
    double total_us;        /* launch + hypot(memory, core) + second phase */
} tr_ascend_cost;

/* Figures about the input are 0 for an empty tensor. */
typedef struct tr_ascend_assessment {
    tr_ascend_ub_map ub;
    int64_t tile_bytes; /* of input in a full tile: the product of the next three */
    int64_t burst_bytes, bursts_per_copy, copies_per_tile;
    int tree_levels;
    int64_t busiest_core_bytes; /* of input */
    double balance;             /* input bytes / (the platform's cores * busiest_core_bytes): 1 is perfect */
    tr_ascend_cost cost;
    int64_t a_tiles, r_tiles; /* the input as a grid of tiles */
    int64_t groups;           /* that divide the R tiles; 1 if they stay on one core */
    int combine_rounds;       /* each after a barrier */
    bool has_kernel;          /* whether our kernels run the plan */
} tr_ascend_assessment;

/* Verifies any plan, then describes how it uses the chip. */
TR_API tr_status tr_ascend_assess(const tr_ascend_platform *platform, const tr_ascend_request *request,
                                  const tr_ascend_plan *plan, tr_ascend_assessment *result);

/* The core that takes a tile of a verified plan's grid, or -1 if there is no such tile, or the schedule decides
 * that at run time. */
TR_API int tr_ascend_core_of_tile(const tr_ascend_plan *plan, int64_t a_tile, int64_t r_tile);

typedef enum tr_ascend_activity {
    TR_ASCEND_LAUNCH,
    TR_ASCEND_COPY_IN,
    TR_ASCEND_VECTOR,
    TR_ASCEND_COPY_OUT,
    TR_ASCEND_BARRIER, /* with the wait for the last core */
    TR_ASCEND_COMBINE
} tr_ascend_activity;

/* "copy in" and so on, or NULL for an unknown value. */
TR_API const char *tr_ascend_activity_name(tr_ascend_activity activity);

typedef struct tr_ascend_span {
    int core;
    tr_ascend_activity activity;
    double start_us, end_us; /* modelled */
    int64_t tiles;           /* that a copy or vector span stands for; else 0 */
} tr_ascend_span;

/* Verifies any plan, then lays the model's cost out in time, calling `visit` for each span of each core in turn. The
 * last span ends at the model's total. A core's tiles are merged into at most 32 steps. */
TR_API tr_status tr_ascend_model_timeline(const tr_ascend_platform *platform, const tr_ascend_request *request,
                                          const tr_ascend_plan *plan,
                                          void (*visit)(const tr_ascend_span *span, void *context), void *context);

#ifdef __cplusplus
}
#endif

#endif
