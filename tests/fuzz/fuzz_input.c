/* Any bytes are refused, or give a tensor that lies inside them and whose header reads back the same. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "choices.h"
#include "support/input.h"
#include "support/npy.h"
#include "support/report.h"

static void check_header_round_trip(const cli_tensor *tensor)
{
    cli_text header;
    const size_t bytes = cli_npy_format_header(tensor, &header);
    size_t claimed = 0;
    cli_tensor back;
    REQUIRE(cli_npy_header_bytes("header", header.text, bytes, &claimed) && claimed == bytes);
    REQUIRE(cli_npy_parse_header("header", header.text, bytes, &back) && back.dtype == tensor->dtype);
    REQUIRE(back.fortran_order == tensor->fortran_order && back.byte_swapped == tensor->byte_swapped);
    REQUIRE(strcmp(cli_shape_text(&back.shape).text, cli_shape_text(&tensor->shape).text) == 0);
}

static void read_file(const void *bytes, size_t size, const char *dtype, const char *shape)
{
    const int descriptor = memfd_create("input", 0);
    REQUIRE(write(descriptor, bytes, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    cli_input input;
    if (cli_open_input(path, dtype, shape, &input) == CLI_OK) {
        const int64_t data_bytes = cli_tensor_bytes(&input.tensor);
        REQUIRE(data_bytes >= 0 && (const char *)input.tensor.data + data_bytes <= input.source.bytes + size);
        check_header_round_trip(&input.tensor);
        int64_t strides[TR_MAX_RANK];
        tr_request request = {.op = TR_SUM};
        cli_set_request_input(&input.tensor, strides, &request);
        cli_tensor result;
        cli_describe_result(&request, true, &result);
        cli_close_input(&input);
    }
    close(descriptor);
}

/* The bytes as a header's dictionary, in a block of just that size so that ASan sees any overrun. */
static void read_as_dictionary(const uint8_t *bytes, size_t size)
{
    const uint8_t prefix[] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, size & 0xff, size >> 8 & 0xff};
    char *const file = malloc(sizeof prefix + size);
    memcpy(file, prefix, sizeof prefix);
    memcpy(file + sizeof prefix, bytes, size);
    cli_tensor tensor;
    if (cli_npy_parse_header("header", file, sizeof prefix + size, &tensor)) {
        check_header_round_trip(&tensor);
        read_file(file, sizeof prefix + size, NULL, NULL);
    }
    free(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    read_file(bytes, size, NULL, NULL);
    read_as_dictionary(bytes, size);
    char *const shape = strndup((const char *)bytes, size);
    read_file(bytes, size, "bfloat16", shape);
    free(shape);
    return 0;
}
