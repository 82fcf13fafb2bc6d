/* What `tilereduce plan` was asked, which every kind of chip reads and prints. */
#ifndef TR_CLI_PLAN_REQUEST_H
#define TR_CLI_PLAN_REQUEST_H

#include <tilereduce/tilereduce.h>

/* As typed, or NULL. */
typedef struct plan_options {
    const char *chip, *op, *dtype, *shape, *axes;
    const char *method, *schedule, *cores, *ub_bytes, *block_bytes, *cache_line_bytes, *buffers;
    bool json, compare, help;
} plan_options;

/* For a request whose axes are valid, these print the line "sum of float32 (2, 3) over axis 1", and the same facts as
 * members of a JSON object. */
void plan_print_request(const tr_request *request);
void plan_print_request_fields(const tr_request *request);

#endif
