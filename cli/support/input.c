#include "support/input.h"

#include <inttypes.h>
#include <string.h>

#include "support/formats.h"
#include "support/npy.h"
#include "support/parse.h"
#include "support/report.h"

/* What --dtype and --shape say: TR_NO_DTYPE and NO_RANK where they are absent. One size may be UNKNOWN_SIZE. */
enum { NO_RANK = -1, UNKNOWN_SIZE = -1 };

static bool refuse_foreign(const cli_source *source)
{
    const cli_format *const format = cli_format_of_bytes(source);
    if (source->size == 0)
        return CLI_FAIL("%s is empty, not a .npy file", source->name);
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
    return CLI_FAIL("%s is %s, not raw data; to reduce its bytes all the same, redirect it with <", source->name,
                    (found ? found : named)->name);
}

/* Reads one byte more than the data, so that the caller can tell whether anything follows it. */
static bool read_data(cli_source *source, size_t offset, cli_tensor *tensor, size_t *end)
{
    const int64_t bytes = cli_tensor_bytes(tensor);
    if (bytes < 0)
        return CLI_FAIL("%s: shape %s is too large for any file", source->name, cli_shape_text(&tensor->shape).text);
    *end = offset + (size_t)bytes;
    if (!cli_source_fill(source, *end + 1))
        return false;
    if (source->size < *end)
        return CLI_FAIL("%s is truncated: %s of shape %s needs %" PRId64 " bytes of data, but there are %zu",
                        source->name, tr_dtype_name(tensor->dtype), cli_shape_text(&tensor->shape).text, bytes,
                        source->size - offset);
    tensor->data = source->bytes + offset;
    return true;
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

static bool read_npy(cli_source *source, const cli_tensor *given, cli_tensor *tensor)
{
    size_t header_bytes = 0;
    if (!cli_npy_header_bytes(source->name, source->bytes, source->size, &header_bytes) ||
        !cli_source_fill(source, header_bytes))
        return false;
    if (source->size < header_bytes)
        return CLI_FAIL("%s is truncated: its header needs %zu bytes, but there are %zu", source->name, header_bytes,
                        source->size);
    size_t end = 0;
    if (!cli_npy_parse_header(source->name, source->bytes, header_bytes, tensor) ||
        !check_agreement(source->name, given, tensor) || !read_data(source, header_bytes, tensor, &end))
        return false;
    /* NumPy can save several arrays to one file, and loads the first. */
    if (source->size > end)
        cli_report("warning: %s goes on after its first array; the rest is ignored", source->name);
    return true;
}

static bool infer_size(cli_source *source, int axis, cli_tensor *tensor)
{
    const cli_text shape = cli_shape_text(&tensor->shape);
    tensor->shape.sizes[axis] = 1;
    const int64_t step = cli_tensor_bytes(tensor);
    if (step <= 0)
        return CLI_FAIL("the -1 in shape %s cannot be worked out: the other sizes are 0 or too large", shape.text);
    if (!cli_source_fill(source, PTRDIFF_MAX))
        return false;
    if (source->size % (size_t)step != 0)
        return CLI_FAIL("%s has %zu bytes, but %s of shape %s needs a multiple of %" PRId64, source->name, source->size,
                        tr_dtype_name(tensor->dtype), shape.text, step);
    tensor->shape.sizes[axis] = (int64_t)source->size / step;
    return true;
}

static bool read_raw(cli_source *source, const cli_tensor *given, cli_tensor *tensor)
{
    *tensor = *given;
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        if (tensor->shape.sizes[axis] == UNKNOWN_SIZE && !infer_size(source, axis, tensor))
            return false;
    size_t end = 0;
    if (!read_data(source, 0, tensor, &end))
        return false;
    if (source->size > end)
        return CLI_FAIL("%s is too long: %s of shape %s needs %zu bytes, but there are %s%zu", source->name,
                        tr_dtype_name(tensor->dtype), cli_shape_text(&tensor->shape).text, end,
                        source->complete ? "" : "at least ", source->size);
    return true;
}

static int read_tensor(cli_source *source, const cli_tensor *given, cli_tensor *tensor)
{
    if (!cli_source_fill(source, CLI_NPY_PREFIX_BYTES))
        return CLI_FAILED;
    if (cli_npy_has_magic(source->bytes, source->size))
        return read_npy(source, given, tensor) ? CLI_OK : CLI_FAILED;
    if (!cli_source_fill(source, CLI_FORMAT_PREFIX_BYTES))
        return CLI_FAILED;
    const bool has_shape = given->shape.rank != NO_RANK;
    if (given->dtype && has_shape)
        return check_raw(source) && read_raw(source, given, tensor) ? CLI_OK : CLI_FAILED;
    if ((!given->dtype && !has_shape) || cli_format_of_bytes(source)) {
        refuse_foreign(source);
        return CLI_FAILED;
    }
    cli_report("%s is not a .npy file, and raw data needs %s too", source->name,
               has_shape ? "--dtype" : "--shape (-1 for one long axis)");
    return CLI_USAGE;
}

int cli_open_input(const char *path, const char *dtype, const char *shape, cli_input *input)
{
    cli_tensor given = {.shape.rank = NO_RANK};
    if ((dtype && !cli_parse_dtype("--dtype", dtype, &given.dtype, &given.byte_swapped)) ||
        (shape && !cli_parse_shape("--shape", shape, true, &given.shape)))
        return CLI_USAGE;
    const int status =
        cli_source_open(path, &input->source) ? read_tensor(&input->source, &given, &input->tensor) : CLI_FAILED;
    if (status != CLI_OK)
        cli_close_input(input);
    return status;
}

void cli_close_input(cli_input *input)
{
    cli_source_close(&input->source);
    input->tensor.data = NULL;
}
