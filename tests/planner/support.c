#include "support.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "oracle.h"

static int read_list(const char *text, int64_t *values)
{
    int count = 0;
    for (char *end = NULL; *text; text = end + (*end != '\0'))
        values[count++] = strtoll(text, &end, 10);
    return count;
}

trial trial_of(tr_ascend_chip chip, tr_dtype dtype, const char *shape, const char *axes)
{
    trial t = {.platform = tr_ascend_default_platform(chip),
               .request = {.op = TR_SUM, .dtype = dtype, .buffers = TR_ASCEND_DEFAULT_BUFFERS}};
    int64_t listed[TR_MAX_RANK] = {0};
    t.request.rank = read_list(shape, t.shape);
    t.request.axis_count = *axes ? read_list(axes, listed) : t.request.rank;
    for (int i = 0; i < t.request.axis_count; i++)
        t.axes[i] = *axes ? (int)listed[i] : i;
    return t;
}

trial for_our_kernels(trial t)
{
    t.request.buffers = (tr_ascend_buffers){0};
    return t;
}

const tr_ascend_request *request_of(trial *t)
{
    t->request.shape = t->shape;
    t->request.axes = t->axes;
    return &t->request;
}

bool is_reduced(const trial *t, int axis)
{
    for (int i = 0; i < t->request.axis_count; i++)
        if (t->axes[i] == axis || t->axes[i] + t->request.rank == axis)
            return true;
    return false;
}

tr_status try_plan(trial *t, tr_ascend_method method)
{
    t->request.method = method;
    const tr_status status = tr_ascend_make_plan(&t->platform, request_of(t), &t->plan);
    if (status == TR_OK && tr_ascend_assess(&t->platform, &t->request, &t->plan, &t->assessment) != TR_OK)
        fail_trial(t, tr_last_error());
    return status;
}

void fail_trial(const trial *t, const char *why)
{
    const tr_ascend_platform *platform = &t->platform;
    const tr_ascend_request *request = &t->request;
    print_error("%s of %s by %s, shape", tr_op_name(request->op), tr_dtype_name(request->dtype),
                tr_ascend_method_name(request->method));
    for (int axis = 0; axis < request->rank; axis++)
        print_error(" %" PRId64 "%c", t->shape[axis], is_reduced(t, axis) ? 'R' : 'A');
    char text[TR_ASCEND_TEXT_BYTES];
    tr_ascend_format(&t->plan, text, sizeof text);
    print_error(
        "\nchip %d, cores %" PRId64 ", UB %" PRId64 ", block %" PRId64 ", line %" PRId64 ", buffers %d,%d,%d\n%s\n",
        (int)platform->chip, platform->cores, platform->ub_bytes, platform->block_bytes, platform->cache_line_bytes,
        request->buffers.pre, request->buffers.pre_ext, request->buffers.post, text);
    fail_msg("%s", why);
}

trial planned(trial t, tr_ascend_method method)
{
    const char *fault = try_plan(&t, method) == TR_OK ? oracle_fault(&t) : tr_last_error();
    if (fault)
        fail_trial(&t, fault);
    return t;
}

static void assert_failed_with(const trial *t, tr_status status, const char *words)
{
    if (status == TR_OK || !strstr(tr_last_error(), words)) {
        print_error("expected a refusal with \"%s\"\n", words);
        fail_trial(t, status == TR_OK ? "accepted" : tr_last_error());
    }
}

void assert_refused(trial t, tr_ascend_method method, const char *words)
{
    assert_failed_with(&t, try_plan(&t, method), words);
}

void assert_fault(trial t, const char *words)
{
    assert_failed_with(&t, tr_ascend_verify(&t.platform, request_of(&t), &t.plan), words);
}

void assert_fields(const trial *t, const char *words)
{
    char text[TR_ASCEND_TEXT_BYTES + 2] = " ";
    text[1 + tr_ascend_format(&t->plan, text + 1, TR_ASCEND_TEXT_BYTES)] = ' ';
    while (*words) {
        const int length = (int)strcspn(words, " ");
        char word[256];
        snprintf(word, sizeof word, " %.*s ", length, words);
        if (!strstr(text, word))
            fail_trial(t, word);
        words += length + (words[length] == ' ');
    }
}

bool read_row(FILE *file, csv_row *row)
{
    if (!fgets(row->line, sizeof row->line, file))
        return false;
    row->line[strcspn(row->line, "\r\n")] = '\0';
    row->count = 0;
    for (char *rest = row->line; rest && row->count < MAX_COLUMNS;)
        row->cells[row->count++] = strsep(&rest, ",");
    return true;
}

trial trial_of_row(tr_ascend_chip chip, const csv_row *row)
{
    static const char *const names[] = {
        [TR_INT8] = "int8", [TR_FLOAT16] = "fp16", [TR_BFLOAT16] = "bf16", [TR_FLOAT32] = "fp32"};
    tr_dtype dtype = TR_NO_DTYPE;
    for (size_t i = 0; i < COUNT(names); i++)
        if (names[i] && strcmp(names[i], row->cells[0]) == 0)
            dtype = (tr_dtype)i;
    return trial_of(chip, dtype, row->cells[1], row->cells[2]);
}
