#include "support/save.h"

#include "support/formats.h"
#include "support/npy.h"
#include "support/number_text.h"
#include "support/report.h"

enum { BUFFER_BYTES = 1 << 16 };

static cli_encoding encoding_of(const char *path)
{
    const cli_format *const format = cli_format_of_name(path);
    return format ? format->encoding : CLI_NPY;
}

bool cli_check_save(const char *path, const cli_shape *shape)
{
    if (encoding_of(path) == CLI_FOREIGN)
        return CLI_FAIL("--output: '%s' promises %s, which cannot be written; end the name in .npy, .csv, .tsv, .txt "
                        "or .bin",
                        path, cli_format_of_name(path)->name);
    if (encoding_of(path) == CLI_TABLE && shape && shape->rank > 2)
        return CLI_FAIL("--output: '%s' is a table, which has at most 2 axes, but the result has shape %s; save it as "
                        ".npy",
                        path, cli_shape_text(shape).text);
    return true;
}

bool cli_saves_text(const char *path)
{
    return encoding_of(path) == CLI_TABLE;
}

bool cli_saves_npy(const char *path)
{
    return encoding_of(path) == CLI_NPY;
}

size_t cli_make_header(const char *path, const cli_tensor *tensor, cli_text *header)
{
    return cli_saves_npy(path) ? cli_npy_format_header(tensor, header) : 0;
}

/* A vector is one column, as numpy.savetxt writes it. Bools are 0 and 1, which every reader of numbers takes. */
static bool write_table(const cli_tensor *tensor, char separator, cli_output *output)
{
    static char buffer[BUFFER_BYTES];
    const tr_dtype dtype = tensor->dtype == TR_BOOL ? TR_UINT8 : tensor->dtype;
    const size_t item_bytes = tr_dtype_size(dtype);
    const int64_t count = cli_tensor_bytes(tensor) / (int64_t)item_bytes;
    const int64_t columns = tensor->shape.rank == 2 ? tensor->shape.sizes[1] : 1;
    char *end = buffer;
    for (int64_t i = 0; i < count; i++) {
        end = cli_format_item(end, dtype, (const char *)tensor->data + (size_t)i * item_bytes, item_bytes);
        *end++ = (char)((i + 1) % columns ? separator : '\n');
        if (i + 1 < count && buffer + BUFFER_BYTES - end > CLI_NUMBER_BYTES)
            continue;
        if (!cli_output_write(output, buffer, (size_t)(end - buffer)))
            return false;
        end = buffer;
    }
    return true;
}

bool cli_write_tensor(const char *path, const cli_tensor *tensor, cli_output *output)
{
    if (cli_saves_text(path))
        return write_table(tensor, cli_format_of_name(path)->separator, output);
    cli_text header;
    const size_t header_bytes = cli_make_header(path, tensor, &header);
    return cli_output_write(output, header.text, header_bytes) &&
           cli_output_write(output, tensor->data, (size_t)cli_tensor_bytes(tensor));
}

bool cli_save(const char *path, const cli_tensor *tensor)
{
    cli_output output;
    return cli_check_save(path, &tensor->shape) && cli_output_open(path, &output) &&
           cli_output_finish(&output, cli_write_tensor(path, tensor, &output));
}
