/* Option values as people type them. `option`, such as "--cores", names the value in the message of a failure, which
 * is always a usage error. */
#ifndef TR_CLI_PARSE_H
#define TR_CLI_PARSE_H

#include <tilereduce/quantile.h>

#include "support/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* 48, +48, 1_024 or 0x30. */
bool cli_parse_integer(const char *option, const char *text, int64_t least, int64_t most, int64_t *value);

/* As an integer, or with a unit: 192K, 192KB, 192 KiB, 2M. A K is 1024 however it is spelled. */
bool cli_parse_bytes(const char *option, const char *text, int64_t least, int64_t most, int64_t *value);

/* A finite number: 1, -0.5 or 1e3. */
bool cli_parse_real(const char *option, const char *text, double *value);

/* A value for a type, in the widest type of its kind: an int64 within its range, or any float64, nan and inf too. */
typedef union cli_number {
    int64_t integer;
    double real;
} cli_number;

bool cli_parse_value(const char *option, const char *text, tr_dtype dtype, cli_number *value);

/* Up to `capacity` quantiles, from 0 to 1: 0.9 or 0.1,0.9 or [0.1, 0.9] or 10%,90%. With `percent`, every number is a
 * percentage. `is_list` is false for one number with no brackets. */
bool cli_parse_quantiles(const char *option, const char *text, bool percent, int capacity, double *values, int *count,
                         bool *is_list);

/* linear, median_unbiased, Median-Unbiased and so on. */
bool cli_parse_quantile_method(const char *option, const char *text, tr_quantile_method *method);

/* 0, 1, 2, inf or -inf; also 2.0, L2, Infinity and np.inf. */
bool cli_parse_norm(const char *option, const char *text, tr_norm *norm);

/* Up to `capacity` integers: 2,3 or 2x3 or (2, 3) or [2 3] or torch.Size([2, 3]). The empty list is (). */
bool cli_parse_list(const char *option, const char *text, int capacity, int64_t *values, int *count);

/* A list of sizes. With `allow_unknown`, one of them may be -1. */
bool cli_parse_shape(const char *option, const char *text, bool allow_unknown, cli_shape *shape);

/* A list of axes, or "all". Sets the request's `axes`, pointing into `storage`, and its `axis_count`. */
bool cli_parse_axes(const char *option, const char *text, int storage[TR_MAX_RANK], tr_request *request);

/* float16, Float16, fp16, half, torch.float16, DT_FLOAT16, <f2, e. With `byte_swapped`, which may be NULL, also >f2. */
bool cli_parse_dtype(const char *option, const char *text, tr_dtype *dtype, bool *byte_swapped);

/* sum, Sum, ReduceSum, reduce_sum; also amax, avg, product and the like. */
bool cli_parse_op(const char *option, const char *text, tr_op *op);

/* block, cyclic, dynamic, steal or default. */
bool cli_parse_schedule(const char *option, const char *text, tr_schedule *schedule);

/* As cli_parse_op, but silent: TR_NO_OP if there is none. */
tr_op cli_find_op(const char *text);

/* Whether a word is a name, apart from case, underscores and a library's prefix. */
bool cli_is_name(const char *text, const char *name);

/* "sum, mean, max, ..." and "bool, int8, ...", for help and messages. */
cli_text cli_op_names(unsigned traits); /* of the operators that have all of `traits` */
cli_text cli_dtype_names(void);

#ifdef __cplusplus
}
#endif

#endif
