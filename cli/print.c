#include "print.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "support/number_text.h"

/* As NumPy: past MAX_SHOWN values, EDGE of them at each end of an axis. */
enum { MAX_SHOWN = 1000, EDGE = 3, BUFFER_BYTES = 1 << 16 };

typedef struct printer {
    const cli_tensor *tensor;
    size_t item_bytes;
    bool abridged;
    int line_width; /* 0 for no wrapping */
    int number_width;
    bool measuring; /* finding number_width, and printing nothing */
    bool omitted;
    bool failed;
    size_t used;
    char *buffer;
} printer;

static void flush(printer *out)
{
    if (!out->measuring && !out->failed)
        out->failed = fwrite(out->buffer, 1, out->used, stdout) < out->used;
    out->used = 0;
}

/* Writes `indent` spaces, then the text. */
static inline void put(printer *out, int indent, const char *text, size_t length)
{
    if (out->used + (size_t)indent + length > BUFFER_BYTES)
        flush(out);
    for (; indent > 0; indent--)
        out->buffer[out->used++] = ' ';
    memcpy(out->buffer + out->used, text, length);
    out->used += length;
}

static void put_item(printer *out, int64_t index)
{
    char text[CLI_NUMBER_BYTES];
    const char *const item = (const char *)out->tensor->data + (size_t)index * out->item_bytes;
    const int length = (int)(cli_format_item(text, out->tensor->dtype, item, out->item_bytes) - text);
    if (out->measuring && length > out->number_width)
        out->number_width = length;
    put(out, length < out->number_width ? out->number_width - length : 0, text, (size_t)length);
}

static int64_t columns_per_line(const printer *out)
{
    if (!out->line_width)
        return INT64_MAX;
    const int columns = (out->line_width - 2 * out->tensor->shape.rank) / (out->number_width + 2);
    return columns > 1 ? columns : 1;
}

/* In a row that wraps, the dots fill a column, so that the others stay aligned. */
static void put_dots(printer *out, int axis)
{
    const bool wraps = axis == out->tensor->shape.rank - 1 && columns_per_line(out) <= 2 * EDGE;
    put(out, wraps && out->number_width > 3 ? out->number_width - 3 : 0, "...", 3);
    out->omitted = true;
}

/* Goes before the entry that has `shown` entries to its left. */
static void put_separator(printer *out, int axis, int64_t shown)
{
    const int rank = out->tensor->shape.rank;
    if (axis == rank - 1 && shown % columns_per_line(out) != 0) {
        put(out, 0, ", ", 2);
        return;
    }
    put(out, 0, ",\n\n", axis < rank - 2 ? 3 : 2);
    put(out, axis + 1, "", 0);
}

/* `block` counts the sub-tensors of this depth. */
static void put_block(printer *out, int axis, int64_t block)
{
    const cli_shape *const shape = &out->tensor->shape;
    if (axis == shape->rank) {
        put_item(out, block);
        return;
    }
    const int64_t size = shape->sizes[axis];
    put(out, 0, "[", 1);
    for (int64_t i = 0, shown = 0; i < size && !out->failed; i++, shown++) {
        if (i > 0)
            put_separator(out, axis, shown);
        if (out->abridged && size > 2 * EDGE && i == EDGE) {
            put_dots(out, axis);
            i = size - EDGE - 1;
        } else {
            put_block(out, axis + 1, block * size + i);
        }
    }
    put(out, 0, "]", 1);
}

static int terminal_width(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

void cli_print_tensor(const cli_tensor *tensor, bool full)
{
    static char buffer[BUFFER_BYTES];
    printer out = {.tensor = tensor, .item_bytes = tr_dtype_size(tensor->dtype), .buffer = buffer};
    const int64_t count = cli_tensor_bytes(tensor) / (int64_t)out.item_bytes;
    if (count == 0) {
        puts("[]");
        return;
    }
    if (isatty(STDOUT_FILENO)) {
        out.abridged = !full && count > MAX_SHOWN;
        out.line_width = terminal_width();
        out.measuring = true;
        put_block(&out, 0, 0);
        flush(&out);
        out.measuring = false;
    }
    put_block(&out, 0, 0);
    put(&out, 0, "\n", 1);
    flush(&out);
    if (out.omitted)
        printf("%s %s; --full prints every value\n", tr_dtype_name(tensor->dtype), cli_shape_text(&tensor->shape).text);
}
