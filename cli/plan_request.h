/* What `tilereduce plan` was asked, which every kind of chip reads and prints. */
#ifndef TR_CLI_PLAN_REQUEST_H
#define TR_CLI_PLAN_REQUEST_H

#include <tilereduce/tilereduce.h>

#include "support/text.h"

/* As typed, or NULL. */
typedef struct plan_options {
    const char *chip, *op, *dtype, *shape, *axes;
    const char *method, *schedule, *combine, *cores, *ub_bytes, *block_bytes, *cache_line_bytes, *buffers;
    const char *trace, *svg;
    bool json, compare, help;
} plan_options;

/* For a request whose axes are valid, these print the line "sum of float32 (2, 3) over axis 1", and the same facts as
 * members of a JSON object. */
void plan_print_request(const tr_request *request);
void plan_print_request_fields(const tr_request *request);

/* That line without its newline. It holds only numbers and the names of an operator and a type. */
cli_text plan_request_text(const tr_request *request);

#endif
