#include "result.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "print.h"
#include "support/npy.h"
#include "support/report.h"

/* A result this large is computed straight into its file, so that it too may exceed memory. */
enum { MAPPED_BYTES = 64 << 20 };

static bool allocate_image(cli_result *result)
{
    result->image_is_file =
        !result->printed && cli_output_is_file(&result->output) && result->image_bytes >= MAPPED_BYTES;
    if (result->image_is_file) {
        result->image = cli_output_map(&result->output, result->image_bytes);
        return result->image;
    }
    result->image = mmap(NULL, result->image_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (result->image == MAP_FAILED)
        return CLI_FAIL("out of memory for a result of shape %s", cli_shape_text(&result->tensor.shape).text);
    madvise(result->image, result->image_bytes, MADV_HUGEPAGE);
    return true;
}

static const char *const *pair_labels(tr_op op)
{
    static const char *const extremes[] = {"min", "max"};
    static const char *const moments[] = {"mean", "var"};
    if (op == TR_MINMAX)
        return extremes;
    return op == TR_MEAN_VAR ? moments : NULL;
}

static void print(const cli_result *result)
{
    if (!result->labels) {
        cli_print_tensor(&result->tensor, result->print_all);
        return;
    }
    cli_tensor half = result->tensor;
    half.shape.rank--;
    memmove(half.shape.sizes, half.shape.sizes + 1, (size_t)half.shape.rank * sizeof *half.shape.sizes);
    for (int i = 0; i < 2; i++) {
        printf("%s:%c", result->labels[i], half.shape.rank ? '\n' : ' ');
        half.data = (const char *)result->tensor.data + i * cli_tensor_bytes(&half);
        cli_print_tensor(&half, result->print_all);
    }
}

bool cli_result_open(const cli_tensor *layout, tr_op op, const char *path, bool print_all, cli_result *result)
{
    const int64_t value_bytes = cli_tensor_bytes(layout);
    if (value_bytes < 0)
        return CLI_FAIL("a result of shape %s is too large", cli_shape_text(&layout->shape).text);
    cli_text header;
    const size_t header_bytes = cli_npy_format_header(layout, &header);
    *result = (cli_result){.tensor = *layout,
                           .labels = pair_labels(op),
                           .printed = !path,
                           .print_all = print_all,
                           .image_bytes = header_bytes + (size_t)value_bytes};
    if (path && !cli_output_open(path, &result->output))
        return false;
    if (!allocate_image(result)) {
        if (path)
            cli_output_finish(&result->output, false);
        return false;
    }
    memcpy(result->image, header.text, header_bytes);
    result->tensor.data = result->values = result->image + header_bytes;
    return true;
}

bool cli_result_finish(cli_result *result, bool computed)
{
    bool sound = computed;
    if (sound && result->printed)
        print(result);
    else if (sound && !result->image_is_file)
        sound = cli_output_write(&result->output, result->image, result->image_bytes);
    munmap(result->image, result->image_bytes);
    return result->printed ? sound : cli_output_finish(&result->output, sound);
}
