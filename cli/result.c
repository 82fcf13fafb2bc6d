#include "result.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "print.h"
#include "support/report.h"
#include "system/machine.h"

/* A result this large is computed straight into its file, so that it too may exceed memory. */
enum { MAPPED_BYTES = 64 << 20 };

static bool map_file(cli_result *result, size_t value_bytes)
{
    cli_text header;
    const size_t header_bytes = cli_make_header(result->path, &result->tensor, &header);
    result->memory_bytes = header_bytes + value_bytes;
    result->memory = cli_output_map(&result->output, result->memory_bytes);
    if (!result->memory)
        return false;
    memcpy(result->memory, header.text, header_bytes);
    result->values = result->memory + header_bytes;
    return true;
}

static bool allocate(cli_result *result, size_t value_bytes)
{
    result->memory_bytes = value_bytes ? value_bytes : 1; /* a mapping cannot be empty */
    result->memory = mmap(NULL, result->memory_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (result->memory == MAP_FAILED)
        return CLI_FAIL("out of memory for a result of shape %s", cli_shape_text(&result->tensor.shape).text);
    tr_ask_for_huge_pages(result->memory, result->memory_bytes);
    result->values = result->memory;
    return true;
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

bool cli_result_open(tr_op op, const char *path, bool print_all, cli_result *result)
{
    const tr_op_info *const info = tr_describe_op(op);
    *result = (cli_result){
        .labels = info && info->pair_names[0] ? info->pair_names : NULL, .path = path, .print_all = print_all};
    return !path || cli_output_open(path, &result->output);
}

bool cli_result_reserve(cli_result *result, const cli_tensor *layout)
{
    const int64_t value_bytes = cli_tensor_bytes(layout);
    if (value_bytes < 0)
        return CLI_FAIL("a result of shape %s is too large", cli_shape_text(&layout->shape).text);
    result->tensor = *layout;
    result->memory_is_file = result->path && value_bytes >= MAPPED_BYTES && cli_output_is_file(&result->output) &&
                             !cli_saves_text(result->path);
    if (!(result->memory_is_file ? map_file : allocate)(result, (size_t)value_bytes))
        return false;
    result->tensor.data = result->values;
    return true;
}

bool cli_result_finish(cli_result *result, bool computed)
{
    bool sound = computed;
    if (sound && !result->path)
        print(result);
    else if (sound && !result->memory_is_file)
        sound = cli_write_tensor(result->path, &result->tensor, &result->output);
    if (result->values)
        munmap(result->memory, result->memory_bytes);
    return result->path ? cli_output_finish(&result->output, sound) : sound;
}
