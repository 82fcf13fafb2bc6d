/* Prints a digest of the results of every operator and family, on the same data wherever it runs. Two builds give the
 * same bits, and find the same instruction set, if they print the same lines. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <tilereduce/grouped.h>
#include <tilereduce/quantile.h>
#include <tilereduce/scan.h>

enum { PLANES = 21, ROWS = 37, COLUMNS = 1031, COUNT = PLANES * ROWS * COLUMNS, GROUPS = 5 };
enum { PLAIN, WEIGHTED, GROUPED, MOVING, RUNNING, QUANTILE, FAMILIES };

static const char *const family_names[] = {"plain", "weighted", "grouped", "moving", "running", "quantile"};
static uint64_t input[COUNT], output[2 * COUNT];
static float weights[COUNT];
static int8_t labels[COLUMNS];

static uint64_t scrambled(uint64_t x)
{
    x *= 0x9e3779b97f4a7c15;
    return x ^ x >> 29;
}

/* A float has any sign and fraction, and the exponent of 1 or of 0.5. */
static void fill_input(tr_dtype dtype)
{
    const int fraction_bits = dtype == TR_FLOAT64 ? 52 : dtype == TR_FLOAT32 ? 23 : dtype == TR_FLOAT16 ? 10 : 7;
    const size_t size = tr_dtype_size(dtype);
    const uint64_t second_bit = (uint64_t)1 << (8 * size - 2);
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t bits = scrambled(scrambled(i + 1));
        if (dtype == TR_BOOL)
            bits = bits % 64 != 0;
        else if (strstr(tr_dtype_name(dtype), "float"))
            bits = (bits & ~second_bit) | (second_bit - ((uint64_t)2 << fraction_bits));
        memcpy((char *)input + i * size, &bits, size);
    }
}

static tr_status run(int family, tr_request request, tr_result_info *result)
{
    const tr_groups groups = {.labels = labels, .dtype = TR_INT8, .count = GROUPS};
    const tr_window window = {.length = 9};
    const tr_quantiles quantiles = {.q = &(const double){0.37}, .count = 1};
    tr_status status = TR_OK;
    switch (family) {
    case GROUPED:
        status = tr_describe_grouped(&request, &groups, result);
        return status ? status : tr_grouped(&request, &groups, input, NULL, output);
    case MOVING:
        status = tr_describe_moving(&request, &window, result);
        return status ? status : tr_moving(&request, &window, input, output);
    case RUNNING:
        status = tr_describe_cumsum(&request, result);
        return status ? status : tr_cumsum(&request, input, output);
    case QUANTILE:
        request.op = TR_NO_OP;
        status = tr_describe_quantiles(&request, &quantiles, result);
        return status ? status : tr_quantile(&request, &quantiles, input, NULL, output, NULL);
    default:
        request.weight_dtype = family == WEIGHTED ? TR_FLOAT32 : TR_NO_DTYPE;
        status = tr_describe_result(&request, result);
        return status ? status
                      : tr_reduce_weighted(&request, input, family == WEIGHTED ? weights : NULL, NULL, output, NULL);
    }
}

/* Returns whether the family has the operator. */
static bool print_digest(int family, tr_op op, tr_dtype dtype)
{
    uint64_t digest = 0;
    for (int axis = 0; axis < 3; axis++) {
        const tr_request request = {.op = op,
                                    .dtype = dtype,
                                    .rank = 3,
                                    .shape = (const int64_t[]){PLANES, ROWS, COLUMNS},
                                    .axes = &axis,
                                    .axis_count = 1};
        tr_result_info result;
        if (run(family, request, &result) != TR_OK)
            return false;
        const size_t bytes = (size_t)result.count * tr_dtype_size(result.dtype);
        memset((char *)output + bytes, 0, sizeof *output);
        for (size_t i = 0; i * sizeof *output < bytes; i++)
            digest = scrambled(digest + output[i]);
    }
    printf("%s %s %s %016" PRIx64 "\n", family_names[family], tr_op_name(op), tr_dtype_name(dtype), digest);
    return true;
}

int main(void)
{
    puts(tr_get_isa());
    for (int i = 0; i < COUNT; i++)
        weights[i] = (float)(scrambled((uint64_t)i) % 1000 + 1) / 7;
    for (int i = 0; i < COLUMNS; i++)
        labels[i] = (int8_t)(i * i / 3 % 7 % GROUPS);
    for (tr_dtype dtype = TR_NO_DTYPE + 1; tr_dtype_name(dtype); dtype++) {
        fill_input(dtype);
        for (int family = 0; family < FAMILIES; family++) {
            int printed = 0;
            for (tr_op op = TR_NO_OP + 1; tr_op_name(op) && !(family == QUANTILE && printed); op++)
                printed += print_digest(family, op, dtype);
            if (printed == 0) {
                (void)fprintf(stderr, "nothing %s ran: %s\n", family_names[family], tr_last_error());
                return 1;
            }
        }
    }
    return 0;
}
