#include "cases.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/axes.h"
#include "core/types.h"

/* As NumPy's arrays are: 16 bytes off a cache line, and on huge pages when large. */
enum { MISALIGNMENT = 16, PAGE_BYTES = 4096, HUGE_FROM = 4 << 20 };

/* A "crop" leaves out one element at each end of the last axis. An "inset" leaves out this much, and so stays aligned.
 */
enum { INSET_BYTES = 16 };

static int parse_numbers(const char *text, int64_t *numbers)
{
    int count = 0;
    for (char *rest = NULL; *text && count < TR_MAX_RANK; text = rest + (*rest != '\0'))
        numbers[count++] = strtoll(text, &rest, 10);
    return count;
}

static void lay_out(bench_case *c, const char *layout, tr_axis_set reduced, const tr_result_info *result)
{
    const int rank = c->request.rank;
    const int64_t size = (int64_t)tr_dtype_size(c->request.dtype);
    const bool fortran = strcmp(layout, "F") == 0;
    int64_t stride = strcmp(layout, "step2") == 0 ? 2 * size : size;
    int64_t output_stride = (int64_t)tr_dtype_size(result->dtype);
    c->element_bytes = (size_t)size;
    c->margin_bytes = strcmp(layout, "crop") == 0 ? (size_t)size : strcmp(layout, "inset") == 0 ? INSET_BYTES : 0;
    for (int i = 0; i < rank; i++) {
        const int axis = fortran ? i : rank - 1 - i;
        c->strides[axis] = i == 0 && strcmp(layout, "reversed") == 0 ? -stride : stride;
        stride = stride * c->shape[axis] + (i == 0 ? 2 * (int64_t)c->margin_bytes : 0);
        c->element_bytes *= (size_t)c->shape[axis];
        if (!tr_has_axis(reduced, axis)) {
            c->output_strides[__builtin_popcountll(~reduced & (((tr_axis_set)1 << axis) - 1))] = output_stride;
            output_stride *= c->shape[axis];
        }
    }
    c->memory_bytes = (size_t)stride;
    c->output_bytes = (size_t)(output_stride * result->outputs);
    c->request.pair_stride = result->outputs > 1 ? output_stride : 0;
    c->request.strides = c->strides;
    c->request.output_strides = c->output_strides;
}

bool case_parse(bench_case *c, const char *row)
{
    char op[32];
    char dtype[32];
    char shape[80];
    char axes[40];
    char layout[16];
    *c = (bench_case){.request = {.shape = c->shape, .axes = c->axes}};
    if (sscanf(row, "%63[^,],%31[^,],%31[^,],%79[^,],%39[^,],%15s", c->name, op, dtype, shape, axes, layout) != 6)
        return false;
    snprintf(c->description, sizeof c->description, "%s %s %s over %s, %s", op, dtype, shape, axes, layout);
    tr_request *r = &c->request;
    for (r->op = TR_SUM; tr_op_name(r->op) && strcmp(tr_op_name(r->op), op) != 0;)
        r->op++;
    for (r->dtype = TR_BOOL; tr_dtype_name(r->dtype) && strcmp(tr_dtype_name(r->dtype), dtype) != 0;)
        r->dtype++;
    int64_t numbers[TR_MAX_RANK];
    r->rank = parse_numbers(shape, c->shape);
    r->axis_count = parse_numbers(axes, numbers);
    tr_axis_set reduced = 0;
    for (int i = 0; i < r->axis_count; i++) {
        c->axes[i] = (int)numbers[i];
        reduced |= (tr_axis_set)1 << (numbers[i] & (TR_MAX_RANK - 1));
    }
    tr_result_info result;
    if (tr_describe_result(r, &result) != TR_OK)
        return false;
    lay_out(c, layout, reduced, &result);
    return true;
}

static char *allocate(size_t bytes)
{
    char *memory = aligned_alloc(PAGE_BYTES, (bytes / PAGE_BYTES + 2) * PAGE_BYTES);
    if (!memory) {
        fprintf(stderr, "no memory for %zu bytes\n", bytes);
        exit(1);
    }
    if (bytes >= HUGE_FROM)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory + MISALIGNMENT;
}

static uint64_t ordinary_bits(tr_op op, tr_dtype dtype, uint64_t random)
{
    static const uint64_t one[] = {
        [TR_FLOAT16] = 0x3c00, [TR_BFLOAT16] = 0x3f80, [TR_FLOAT32] = 0x3f800000, [TR_FLOAT64] = 0x3ff0000000000000};
    if (op == TR_ANY || ((op == TR_MAX || op == TR_ARGMAX) && dtype == TR_BOOL))
        return 0;
    if (!tr_is_float(dtype))
        return dtype == TR_BOOL ? op == TR_SUM || op == TR_MEAN ? random & 1 : 1
                                : (random | 1) & ~(uint64_t)2; /* odd, and never the end of the range */
    return (one[dtype] + (tr_ops[op].plain == TR_PROD ? 0 : random % 100)) | (random >> 63)
                                                                                 << (8 * tr_dtype_size(dtype) - 1);
}

void case_allocate(bench_case *c)
{
    const size_t size = tr_dtype_size(c->request.dtype);
    c->memory = allocate(c->memory_bytes);
    c->input = c->memory + c->margin_bytes;
    c->output = allocate(c->output_bytes);
    for (int axis = 0; axis < c->request.rank; axis++)
        c->input -= c->strides[axis] < 0 ? c->strides[axis] * (c->shape[axis] - 1) : 0;

    uint64_t random = 1;
    size_t filled = 0;
    for (; filled < c->memory_bytes && filled < 65536; filled += size) {
        random = random * 0x5851f42d4c957f2d + 1;
        const uint64_t bits = ordinary_bits(c->request.op, c->request.dtype, random ^ random >> 32);
        memcpy(c->memory + filled, &bits, size);
    }
    for (; filled < c->memory_bytes; filled *= 2)
        memcpy(c->memory + filled, c->memory, filled < c->memory_bytes - filled ? filled : c->memory_bytes - filled);
}

void case_free(bench_case *c)
{
    free(c->memory - MISALIGNMENT);
    free(c->output - MISALIGNMENT);
}
