#include "support/input.h"

#include <inttypes.h>
#include <string.h>

#include "support/formats.h"
#include "support/npy.h"
#include "support/parse.h"
#include "support/report.h"

/* What --dtype and --shape say: TR_NO_DTYPE and NO_RANK where they are absent. One size may be UNKNOWN_SIZE. */
enum { NO_RANK = -1, UNKNOWN_SIZE = -1 };

static bool refuse_foreign(const cli_source *source, const char *npy_for)
{
    const cli_format *const format = cli_format_of_bytes(source);
    if (source->size == 0)
        return CLI_FAIL("%s is empty, not a .npy file", source->name);
    if (npy_for)
        return CLI_FAIL("%s: %s is not a .npy file; %s", npy_for, source->name,
                        cli_looks_like_text(source) ? "convert text with numpy.loadtxt and numpy.save"
                                                    : "save the values with numpy.save");
    if (format)
        return CLI_FAIL("%s is %s, not a .npy file%s%s", source->name, format->name, format->advice ? "; " : "",
                        format->advice ? format->advice : "");
    if (cli_looks_like_text(source))
        return CLI_FAIL("%s looks like text, not a .npy file; convert it with numpy.loadtxt and numpy.save, or for raw "
                        "data, give both --dtype and --shape",
                        source->name);
    return CLI_FAIL("%s is not a .npy file; for raw data, give both --dtype and --shape", source->name);
}

/* Raw data may begin with any bytes and have any name, but where both speak of another format, it is that format. Its
 * header or its digits would be taken for values. */
static bool check_raw(const cli_source *source)
{
    const cli_format *const named = cli_format_of_name(source->name);
    const cli_format *const found = cli_format_of_bytes(source);
    if (!named || named->may_be_raw || !(found || (named->is_text && cli_looks_like_text(source))))
        return true;
    return CLI_FAIL("%s is %s, not raw data; to reduce raw values inside it, give their --offset", source->name,
                    (found ? found : named)->name);
}

static bool shape_matches(const cli_shape *given, const cli_shape *found)
{
    for (int axis = 0; axis < given->rank && axis < found->rank; axis++)
        if (given->sizes[axis] != UNKNOWN_SIZE && given->sizes[axis] != found->sizes[axis])
            return false;
    return given->rank == found->rank;
}

static bool check_agreement(const char *name, const cli_tensor *given, cli_tensor *found)
{
    /* A file of opaque bytes says only how large an element is, so --dtype must say which type of that code it has. */
    const tr_dtype_info *const type = tr_describe_dtype(found->dtype);
    if (*type->npy_code == 'V') {
        if (!given->dtype || strcmp(tr_describe_dtype(given->dtype)->npy_code, type->npy_code) != 0)
            return CLI_FAIL("%s holds %zu-byte values of no stated type; if %s saved it, add --dtype %s", name,
                            type->size, type->numpy_module, type->name);
        found->dtype = given->dtype;
    }
    if (given->dtype && given->dtype != found->dtype)
        return CLI_FAIL("%s holds %s, but --dtype says %s; to convert, use --cast", name, tr_dtype_name(found->dtype),
                        tr_dtype_name(given->dtype));
    if (given->shape.rank != NO_RANK && !shape_matches(&given->shape, &found->shape))
        return CLI_FAIL("%s has shape %s, but --shape says %s", name, cli_shape_text(&found->shape).text,
                        cli_shape_text(&given->shape).text);
    return true;
}

static bool read_npy_header(const cli_input_options *options, const cli_tensor *given, cli_input *input)
{
    cli_source *const source = &input->source;
    if (!cli_npy_header_bytes(source->name, source->bytes, source->size, &input->header_bytes) ||
        !cli_source_fill(source, input->header_bytes))
        return false;
    if (source->size < input->header_bytes)
        return CLI_FAIL("%s is truncated: its header needs %zu bytes, but there are %zu", source->name,
                        input->header_bytes, source->size);
    input->is_npy = true;
    if (!cli_npy_parse_header(source->name, source->bytes, input->header_bytes, &input->tensor))
        return false;
    if (options->npy_for && *tr_describe_dtype(input->tensor.dtype)->npy_code == 'V')
        return CLI_FAIL("%s: %s holds values of no stated type; save them as float32", options->npy_for, source->name);
    return check_agreement(source->name, given, &input->tensor);
}

/* The size along `axis` stands at 1, and becomes that which accounts for `bytes`. */
static bool settle_size(cli_input *input, int axis, size_t bytes)
{
    cli_tensor *const tensor = &input->tensor;
    const int64_t step = cli_tensor_bytes(tensor);
    if (bytes % (size_t)step != 0) {
        tensor->shape.sizes[axis] = UNKNOWN_SIZE;
        return CLI_FAIL("%s has %zu bytes%s, but %s of shape %s needs a multiple of %" PRId64, input->source.name,
                        bytes, input->is_embedded ? " after the offset" : "", tr_dtype_name(tensor->dtype),
                        cli_shape_text(&tensor->shape).text, step);
    }
    tensor->shape.sizes[axis] = (int64_t)bytes / step;
    input->open_ended = false;
    return true;
}

static bool infer_size(cli_input *input, int axis)
{
    cli_source *const source = &input->source;
    const cli_text shape = cli_shape_text(&input->tensor.shape);
    input->tensor.shape.sizes[axis] = 1;
    if (cli_tensor_bytes(&input->tensor) <= 0)
        return CLI_FAIL("the -1 in shape %s cannot be worked out: the other sizes are 0 or too large", shape.text);
    if (source->file_size)
        return settle_size(input, axis, source->file_size);
    /* Where an inner size is unknown, no element has a known place until the end. */
    if (!cli_source_fill(source, axis == 0 ? CLI_HELD_BYTES + 1 : PTRDIFF_MAX))
        return false;
    input->open_ended = !source->complete;
    return input->open_ended || settle_size(input, axis, source->size);
}

static bool start_raw(const cli_tensor *given, cli_input *input)
{
    input->tensor = *given;
    for (int axis = 0; axis < given->shape.rank; axis++)
        if (given->shape.sizes[axis] == UNKNOWN_SIZE)
            return infer_size(input, axis);
    return true;
}

static int read_description(const cli_input_options *options, const cli_tensor *given, cli_input *input)
{
    cli_source *const source = &input->source;
    if (!cli_source_fill(source, CLI_NPY_PREFIX_BYTES))
        return CLI_FAILED;
    if (cli_npy_has_magic(source->bytes, source->size))
        return read_npy_header(options, given, input) ? CLI_OK : CLI_FAILED;
    if (!cli_source_fill(source, CLI_FORMAT_PREFIX_BYTES))
        return CLI_FAILED;
    const bool has_shape = given->shape.rank != NO_RANK;
    if (given->dtype && has_shape)
        return (options->offset || check_raw(source)) && start_raw(given, input) ? CLI_OK : CLI_FAILED;
    if (!options->offset && ((!given->dtype && !has_shape) || cli_format_of_bytes(source))) {
        refuse_foreign(source, options->npy_for);
        return CLI_FAILED;
    }
    cli_report("%s is not a .npy file%s, and raw data needs %s%s%s", source->name,
               options->offset ? " at that offset" : "", given->dtype ? "" : "--dtype",
               given->dtype || has_shape ? "" : " and ", has_shape ? " too" : "--shape (-1 for one long axis) too");
    return CLI_USAGE;
}

/* A file's length is known at once. */
static bool check_size(cli_input *input)
{
    const cli_source *const source = &input->source;
    if (cli_tensor_bytes(&input->tensor) < 0)
        return CLI_FAIL("%s: shape %s is too large for any file", source->name,
                        cli_shape_text(&input->tensor.shape).text);
    return !source->file_size || cli_check_input_length(input, source->file_size - input->header_bytes, true);
}

int cli_start_input(const char *path, const cli_input_options *options, cli_input *input)
{
    cli_tensor given = {.shape.rank = NO_RANK};
    int64_t offset = 0;
    if ((options->dtype && !cli_parse_dtype("--dtype", options->dtype, &given.dtype, &given.byte_swapped)) ||
        (options->shape && !cli_parse_shape("--shape", options->shape, true, &given.shape)) ||
        (options->offset && !cli_parse_bytes("--offset", options->offset, 0, PTRDIFF_MAX / 2, &offset)))
        return CLI_USAGE;
    *input = (cli_input){.is_embedded = options->offset != NULL};
    int status = cli_source_open(path, offset, &input->source) ? read_description(options, &given, input) : CLI_FAILED;
    if (status == CLI_OK && !check_size(input))
        status = CLI_FAILED;
    if (status != CLI_OK)
        cli_close_input(input);
    return status;
}

bool cli_check_input_length(cli_input *input, size_t bytes, bool reach_the_end)
{
    if (input->open_ended)
        return settle_size(input, 0, bytes);
    const char *const name = input->source.name;
    const char *const type = tr_dtype_name(input->tensor.dtype);
    const size_t needed = (size_t)cli_tensor_bytes(&input->tensor);
    if (bytes < needed)
        return CLI_FAIL("%s is truncated: %s of shape %s needs %zu bytes of data, but there are %zu", name, type,
                        cli_shape_text(&input->tensor.shape).text, needed, bytes);
    if (bytes == needed || input->is_embedded)
        return true;
    if (!input->is_npy)
        return CLI_FAIL("%s is too long: %s of shape %s needs %zu bytes, but there are %s%zu", name, type,
                        cli_shape_text(&input->tensor.shape).text, needed, reach_the_end ? "" : "at least ", bytes);
    /* NumPy can save several arrays to one file, and loads the first. */
    cli_report("warning: %s goes on after its first array; the rest is ignored", name);
    return true;
}

bool cli_load_input(cli_input *input)
{
    cli_source *const source = &input->source;
    /* One byte more than the data tells whether anything follows it. A large file is always mapped. */
    const size_t end = input->header_bytes + (size_t)cli_tensor_bytes(&input->tensor);
    if (!cli_source_fill(source, input->open_ended || source->file_size ? PTRDIFF_MAX : end + 1) ||
        (!source->file_size && !cli_check_input_length(input, source->size - input->header_bytes, source->complete)))
        return false;
    input->tensor.data = source->bytes + input->header_bytes;
    return true;
}

int cli_open_input(const char *path, const char *dtype, const char *shape, cli_input *input)
{
    const int status = cli_start_input(path, &(cli_input_options){.dtype = dtype, .shape = shape}, input);
    if (status != CLI_OK || cli_load_input(input))
        return status;
    cli_close_input(input);
    return CLI_FAILED;
}

void cli_close_input(cli_input *input)
{
    cli_source_close(&input->source);
    input->tensor.data = NULL;
}
