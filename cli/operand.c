#include "operand.h"

#include "support/parse.h"
#include "support/report.h"

int cli_open_operand(const cli_arguments *given, cli_input *operand)
{
    const cli_input_options options = {.npy_for = given->weights ? "--weights" : "--labels"};
    const int status = cli_start_input(given->weights ? given->weights : given->labels, &options, operand);
    if (status != CLI_OK || cli_load_input(operand))
        return status;
    cli_close_input(operand);
    return CLI_FAILED;
}

/* Some of the input's axes, and their sizes. */
typedef struct axis_list {
    int axes[TR_MAX_RANK];
    cli_shape shape;
} axis_list;

static void add_axis(axis_list *list, const cli_tensor *input, int axis)
{
    list->axes[list->shape.rank] = axis;
    list->shape.sizes[list->shape.rank++] = input->shape.sizes[axis];
}

/* Lays the values along the listed axes if their shape fits. With `broadcast`, a size of 1 fits any axis. */
static bool lay_along(const axis_list *list, const cli_tensor *values, bool broadcast, cli_operand *operand)
{
    if (values->shape.rank != list->shape.rank)
        return false;
    int64_t strides[TR_MAX_RANK];
    cli_tensor_strides(values, strides);
    *operand = (cli_operand){.data = values->data};
    for (int i = 0; i < list->shape.rank; i++) {
        if (values->shape.sizes[i] == list->shape.sizes[i])
            operand->strides[list->axes[i]] = strides[i];
        else if (!broadcast || values->shape.sizes[i] != 1)
            return false;
    }
    return true;
}

/* As in NumPy, weights for the reduced axes alone have those axes in the order in which they were named. */
static bool add_weights(const cli_tensor *input, const cli_input *weights, cli_job *job)
{
    tr_request *const request = &job->request;
    axis_list every = {0};
    axis_list named = {0};
    for (int axis = 0; axis < input->shape.rank; axis++)
        add_axis(&every, input, axis);
    for (int i = 0; i < request->axis_count; i++)
        add_axis(&named, input, request->axes[i] + (request->axes[i] < 0 ? input->shape.rank : 0));
    const cli_tensor *const values = &weights->tensor;
    if (!lay_along(&every, values, true, &job->operand) &&
        !(request->axes && lay_along(&named, values, false, &job->operand)))
        return CLI_FAIL("--weights: %s has shape %s, but the input has shape %s%s%s", weights->source.name,
                        cli_shape_text(&values->shape).text, cli_shape_text(&input->shape).text,
                        request->axes ? " and its reduced axes " : "; name the --axes that the weights lie along",
                        request->axes ? cli_shape_text(&named.shape).text : "");
    request->weight_dtype = values->dtype;
    request->weight_strides = job->operand.strides;
    request->weights_byte_swapped = values->byte_swapped;
    return true;
}

static bool add_labels(const cli_arguments *given, const cli_tensor *input, const cli_input *labels, cli_job *job)
{
    const cli_tensor *const values = &labels->tensor;
    if (tr_describe_dtype(values->dtype)->kind == TR_FLOATING)
        return CLI_FAIL("--labels: %s holds %s, but labels are whole numbers; save them as int64", labels->source.name,
                        tr_dtype_name(values->dtype));
    axis_list reduced = {0};
    for (int axis = 0; axis < input->shape.rank; axis++)
        if (cli_job_spans(job, input, axis))
            add_axis(&reduced, input, axis);
    if (!lay_along(&reduced, values, false, &job->operand))
        return CLI_FAIL("--labels: %s has shape %s, but the input has shape %s and its reduced axes %s%s",
                        labels->source.name, cli_shape_text(&values->shape).text, cli_shape_text(&input->shape).text,
                        cli_shape_text(&reduced.shape).text,
                        given->axes ? "" : "; name the --axes that the labels lie along");
    job->groups.dtype = values->dtype;
    job->groups.byte_swapped = values->byte_swapped;
    int64_t strides[TR_MAX_RANK];
    int64_t label_strides[TR_MAX_RANK];
    const tr_request request = cli_job_request(job, input, strides);
    const tr_groups groups = cli_job_groups(job, cli_whole(input), label_strides);
    return given->groups || cli_check(tr_count_groups(&request, &groups, &job->groups.count));
}

static void default_to_leading_axes(int count, cli_job *job)
{
    for (int axis = 0; axis < count; axis++)
        job->axes[axis] = axis;
    job->request.axes = job->axes;
    job->request.axis_count = count;
}

static int check_axes(const cli_job *job, const cli_tensor *input)
{
    int64_t strides[TR_MAX_RANK];
    tr_request any = {.op = TR_ANY, .axes = job->request.axes, .axis_count = job->request.axis_count};
    cli_set_request_input(input, strides, &any);
    return cli_check_request(tr_describe_result(&any, &(tr_result_info){0}));
}

static int add_fill_value(const char *text, const cli_tensor *input, cli_job *job)
{
    if (cli_has_groups(job->kind))
        job->groups.fill_value = &job->fill_value;
    else
        job->request.fill_index = &job->fill_value;
    cli_tensor result;
    const int status = cli_job_describe(job, input, &result);
    if (status != CLI_OK)
        return status;
    cli_number number;
    if (!cli_parse_value("--fill-value", text, result.dtype, &number))
        return CLI_USAGE;
    /* The library casts a number when it is asked for the sum of that alone. */
    const bool is_real = tr_describe_dtype(result.dtype)->kind == TR_FLOATING;
    const tr_request cast = {.op = TR_SUM, .dtype = is_real ? TR_FLOAT64 : TR_INT64, .cast_to = result.dtype};
    return cli_check(tr_reduce(&cast, &number, NULL, &job->fill_value)) ? CLI_OK : CLI_FAILED;
}

int cli_complete_job(const cli_arguments *given, const cli_tensor *input, const cli_input *operand, cli_job *job)
{
    if (operand) {
        const int rank = operand->tensor.shape.rank;
        if (given->labels && !given->axes)
            default_to_leading_axes(rank < input->shape.rank ? rank : input->shape.rank, job);
        const int status = check_axes(job, input);
        if (status != CLI_OK)
            return status;
        if (!(given->weights ? add_weights(input, operand, job) : add_labels(given, input, operand, job)))
            return CLI_FAILED;
    }
    return given->fill_value ? add_fill_value(given->fill_value, input, job) : CLI_OK;
}
