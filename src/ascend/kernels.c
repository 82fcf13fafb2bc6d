#include "ascend/kernels.h"

#include <stdio.h>

#include "ascend/chips.h"
#include "core/status.h"

static bool exists(const tr_ascend_profile *chip, tr_op op, tr_dtype dtype)
{
    const bool logical = op == TR_ANY || op == TR_ALL;
    const bool exact = !logical && op != TR_MEAN && op != TR_PROD;
    if (!(tr_describe_op(op)->traits & TR_ON_ASCEND))
        return false;
    switch (dtype) {
    case TR_BOOL:
        return logical;
    case TR_FLOAT16:
    case TR_BFLOAT16:
    case TR_FLOAT32:
        return !logical;
    case TR_INT8:
    case TR_UINT8:
    case TR_INT16:
    case TR_INT32:
        return exact;
    case TR_INT64:
        return exact && chip->has_int64;
    default:
        return false;
    }
}

tr_ascend_kernel tr_ascend_kernel_for(tr_ascend_chip chip, tr_op op, tr_dtype dtype)
{
    const tr_dtype_kind kind = tr_describe_dtype(dtype)->kind;
    const bool integer = kind == TR_SIGNED || kind == TR_UNSIGNED;
    const bool indexes = tr_describe_op(op)->traits & TR_INDEXES;
    const int64_t bytes = (int64_t)tr_dtype_size(dtype);
    const bool digits = integer && op == TR_SUM && bytes < 8;
    return (tr_ascend_kernel){.exists = exists(tr_ascend_profile_of(chip), op, dtype),
                              .dense_only = integer || indexes,
                              .arithmetic = indexes  ? TR_ASCEND_INDEXED
                                            : digits ? TR_ASCEND_DIGITS
                                                     : TR_ASCEND_PLAIN,
                              .tile_planes = indexes || (digits && bytes == 4) ? 2 : 1,
                              .folded_planes = digits && bytes == 4 ? 2 : 1,
                              .planes = indexes  ? 2
                                        : digits ? 3
                                                 : 1,
                              .casts = bytes >= 4              ? 0
                                       : bytes == 1 || integer ? 2
                                                               : 1,
                              .number_bytes = bytes == 8 ? 8 : 4,
                              .result_bytes = indexes || digits ? 8 : bytes};
}

typedef struct name_list {
    char text[256];
    size_t length;
} name_list;

static void add_name(name_list *list, const char *name)
{
    if (list->length < sizeof list->text)
        list->length += (size_t)snprintf(list->text + list->length, sizeof list->text - list->length, "%s%s",
                                         list->length ? ", " : "", name);
}

tr_status tr_ascend_check_kernel(tr_ascend_chip chip, tr_op op, tr_dtype dtype)
{
    const tr_ascend_profile *profile = tr_ascend_profile_of(chip);
    if (!profile || !tr_op_name(op) || !tr_dtype_name(dtype))
        return TR_FAIL(TR_INVALID_ARGUMENT, "one of chip %d, operator %d and type %d is unknown", (int)chip, (int)op,
                       (int)dtype);
    if (exists(profile, op, dtype))
        return TR_OK;
    name_list names = {"", 0};
    if (!(tr_describe_op(op)->traits & TR_ON_ASCEND)) {
        for (tr_op other = TR_NO_OP + 1; tr_op_name(other); other++)
            if (tr_describe_op(other)->traits & TR_ON_ASCEND)
                add_name(&names, tr_op_name(other));
        return TR_FAIL(TR_UNSUPPORTED, "%s is not supported on Ascend, which has only %s", tr_op_name(op), names.text);
    }
    for (tr_dtype other = TR_NO_DTYPE + 1; tr_dtype_name(other); other++)
        if (exists(profile, op, other))
            add_name(&names, tr_dtype_name(other));
    return TR_FAIL(TR_UNSUPPORTED, "there is no kernel for %s of %s on chip %s, only for %s", tr_op_name(op),
                   tr_dtype_name(dtype), profile->name, names.text);
}
