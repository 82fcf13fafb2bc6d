/* A plan's fields by name: one list for the formatter, the command's JSON and Python. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/arithmetic.h"
#include <tilereduce/ascend.h>

#define FIELD(name, member)                                                                                            \
    {                                                                                                                  \
        name, offsetof(tr_ascend_plan, member),                                                                        \
            _Generic(((tr_ascend_plan *)0)->member, int64_t                                                            \
                     : TR_ASCEND_INT64, int64_t *                                                                      \
                     : TR_ASCEND_PER_AXIS, float                                                                       \
                     : TR_ASCEND_FLOAT, default                                                                        \
                     : TR_ASCEND_INT32)                                                                                \
    }

#define LAUNCH_FIELDS                                                                                                  \
    FIELD("tilingKey", tiling_key), FIELD("blockDim", block_dim), FIELD("scheduleMode", schedule_mode),                \
        FIELD("userWorkspace", user_workspace_bytes), FIELD("workspace", workspace_bytes), FIELD("aTotal", a_total)

_Static_assert(sizeof(tr_ascend_template) == sizeof(int32_t), "tilingKey is listed as 32 bits");

static const tr_ascend_field tree_fields[] = {
    LAUNCH_FIELDS,
    FIELD("axisNum", tiling.tree.axis_num),
    FIELD("axisShape", tiling.tree.axis_shape),
    FIELD("axisStride", tiling.tree.axis_stride),
    FIELD("aLoopCntTotal", tiling.tree.a_loop_cnt_total),
    FIELD("aSplitChunkCnt", tiling.tree.a_split_chunk_cnt),
    FIELD("aBigCoreLoopCnt", tiling.tree.a_big_core_loop_cnt),
    FIELD("aSmallCoreLoopCnt", tiling.tree.a_small_core_loop_cnt),
    FIELD("aBigCoreCnt", tiling.tree.a_big_core_cnt),
    FIELD("usedCoreNum", tiling.tree.used_core_num),
    FIELD("aSplitIdx", tiling.tree.a_split_idx),
    FIELD("rSplitIdx", tiling.tree.r_split_idx),
    FIELD("aUbFactor", tiling.tree.a_ub_factor),
    FIELD("rUbFactor", tiling.tree.r_ub_factor),
    FIELD("rUbFactorAlign", tiling.tree.r_ub_factor_align),
    FIELD("innerAProdAlign", tiling.tree.inner_a_prod_align),
    FIELD("innerRProdAlign", tiling.tree.inner_r_prod_align),
    FIELD("rLoopCntTotal", tiling.tree.r_loop_cnt_total),
    FIELD("preBufSize", tiling.tree.pre_buf_size),
    FIELD("postBufSize", tiling.tree.post_buf_size),
    FIELD("cacheBufUbSize", tiling.tree.cache_buf_ub_size),
    FIELD("rGroupCnt", tiling.tree.r_group_cnt),
    FIELD("invRTotal", tiling.tree.inv_r_total),
    {0},
};

/* The tiling's own a_total repeats the plan's. */
static const tr_ascend_field empty_fields[] = {
    LAUNCH_FIELDS,
    FIELD("usedCoreNum", tiling.empty.used_core_num),
    FIELD("aUbFactor", tiling.empty.a_ub_factor),
    FIELD("aBigCoreCnt", tiling.empty.a_big_core_cnt),
    FIELD("aBigCoreLoopCnt", tiling.empty.a_big_core_loop_cnt),
    FIELD("aSmallCoreLoopCnt", tiling.empty.a_small_core_loop_cnt),
    FIELD("postBufSize", tiling.empty.post_buf_size),
    {0},
};

static const tr_ascend_field branch_fields[] = {
    LAUNCH_FIELDS,
    FIELD("a1", tiling.branch.a1),
    FIELD("r", tiling.branch.r),
    FIELD("a0", tiling.branch.a0),
    FIELD("rChunk", tiling.branch.r_chunk),
    FIELD("rChunkCnt", tiling.branch.r_chunk_cnt),
    FIELD("tileA0Len", tiling.branch.tile_a0_len),
    FIELD("a0TileCnt", tiling.branch.a0_tile_cnt),
    FIELD("itemCnt", tiling.branch.item_cnt),
    FIELD("itemsPerCore", tiling.branch.items_per_core),
    FIELD("lastCoreItems", tiling.branch.last_core_items),
    FIELD("usedCoreNum", tiling.branch.used_core_num),
    FIELD("invRTotal", tiling.branch.inv_r_total),
    FIELD("inBufSize", tiling.branch.in_buf_size),
    FIELD("halfBufSize", tiling.branch.half_buf_size),
    FIELD("floatBufSize", tiling.branch.float_buf_size),
    FIELD("runningBufSize", tiling.branch.running_buf_size),
    FIELD("chunkBufSize", tiling.branch.chunk_buf_size),
    FIELD("outBufSize", tiling.branch.out_buf_size),
    FIELD("tmpBufSize", tiling.branch.tmp_buf_size),
    FIELD("itemsPerCopy", tiling.branch.items_per_copy),
    {0},
};

_Static_assert(offsetof(tr_ascend_plan, tiling.dense.axis_num) == offsetof(tr_ascend_plan, tiling.tree.axis_num),
               "a list's length is read from one place");

static const tr_ascend_field dense_fields[] = {
    LAUNCH_FIELDS,
    FIELD("axisNum", tiling.dense.axis_num),
    FIELD("axisShape", tiling.dense.axis_shape),
    FIELD("axisStride", tiling.dense.axis_stride),
    FIELD("usedCoreNum", tiling.dense.used_core_num),
    FIELD("rowAxis", tiling.dense.row_axis),
    FIELD("rowCnt", tiling.dense.row_cnt),
    FIELD("rowFactor", tiling.dense.row_factor),
    FIELD("rowPitch", tiling.dense.row_pitch),
    FIELD("foldLen", tiling.dense.fold_len),
    FIELD("aLoopCntTotal", tiling.dense.a_loop_cnt_total),
    FIELD("rLoopCntTotal", tiling.dense.r_loop_cnt_total),
    FIELD("rGroupCnt", tiling.dense.r_group_cnt),
    FIELD("stripLen", tiling.dense.strip_len),
    FIELD("schedule", tiling.dense.schedule),
    FIELD("combine", tiling.dense.combine),
    FIELD("invRTotal", tiling.dense.inv_r_total),
    FIELD("inBufSize", tiling.dense.in_buf_size),
    FIELD("tileBufSize", tiling.dense.tile_buf_size),
    FIELD("spreadBufSize", tiling.dense.spread_buf_size),
    FIELD("offsetBufSize", tiling.dense.offset_buf_size),
    FIELD("indexBufSize", tiling.dense.index_buf_size),
    FIELD("spareBufSize", tiling.dense.spare_buf_size),
    FIELD("treeBufSize", tiling.dense.tree_buf_size),
    FIELD("outBufSize", tiling.dense.out_buf_size),
    {0},
};

static const tr_ascend_field launch_fields[] = {LAUNCH_FIELDS, {0}};

const tr_ascend_field *tr_ascend_fields(tr_ascend_template kind)
{
    if (!tr_ascend_template_name(kind))
        return launch_fields;
    if (kind == TR_ASCEND_EMPTY)
        return empty_fields;
    if (kind == TR_ASCEND_DENSE)
        return dense_fields;
    return tr_ascend_has_tree(kind) ? tree_fields : branch_fields;
}

/* Counts what does not fit, as snprintf does. */
typedef struct writer {
    char *text;
    size_t size, length;
} writer;

__attribute__((format(printf, 2, 3))) static void append(writer *out, const char *format, ...)
{
    const size_t room = out->length < out->size ? out->size - out->length : 0;
    va_list arguments;
    va_start(arguments, format);
    out->length += (size_t)vsnprintf(room ? out->text + out->length : NULL, room, format, arguments);
    va_end(arguments);
}

static void append_value(writer *out, const tr_ascend_plan *plan, const tr_ascend_field *field)
{
    const void *value = (const char *)plan + field->offset;
    if (field->type == TR_ASCEND_INT32) {
        int32_t narrow = 0;
        memcpy(&narrow, value, sizeof narrow);
        append(out, "%" PRId32, narrow);
    } else if (field->type == TR_ASCEND_INT64) {
        append(out, "%" PRId64, *(const int64_t *)value);
    } else if (field->type == TR_ASCEND_FLOAT) {
        append(out, "%.9g", (double)*(const float *)value);
    } else {
        append(out, "[");
        for (int i = 0; i < tr_min(plan->tiling.tree.axis_num, TR_ASCEND_MAX_AXES); i++)
            append(out, "%s%" PRId64, i ? "," : "", ((const int64_t *)value)[i]);
        append(out, "]");
    }
}

size_t tr_ascend_format_field(const tr_ascend_plan *plan, const tr_ascend_field *field, char *text, size_t size)
{
    writer out = {text, size, 0};
    append_value(&out, plan, field);
    return out.length;
}

size_t tr_ascend_format(const tr_ascend_plan *plan, char *text, size_t size)
{
    writer out = {text, size, 0};
    for (const tr_ascend_field *field = tr_ascend_fields(plan->tiling_key); field->name; field++) {
        append(&out, "%s%s=", out.length ? " " : "", field->name);
        append_value(&out, plan, field);
    }
    return out.length;
}
