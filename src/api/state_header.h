/* The bytes of a partial state: a header that says whose state it is, and then the arrays.
 *
 *   header | one size for each axis | padding to 64 bytes | counts, if they vary | plane 0 | plane 1 | ... */
#ifndef TR_API_STATE_HEADER_H
#define TR_API_STATE_HEADER_H

#include "core/request.h"
#include "cpu/run/partial.h"

/* What every state of one request has in common. */
typedef struct tr_state_kind {
    const tr_request *request;
    tr_problem problem; /* That of a chunk with one element for each result. */
    tr_state_format format;
    tr_state_ending ending;
} tr_state_kind;

/* A state whose header has been checked. */
typedef struct tr_state {
    char *bytes;
    bool takes_masks;
    int64_t whole_elements; /* If its chunks had origins, the elements of the whole tensor for each result; else 0. */
    tr_partials partials;
} tr_state;

/* Checks all of a request but the fields that describe one chunk. */
tr_status tr_find_state_kind(const tr_request *request, tr_state_kind *kind);

size_t tr_state_size(const tr_state_kind *kind, bool takes_masks);

/* Checks that `bytes` holds a state of this kind, and trusts nothing in it. `name` is for the error message. */
tr_status tr_open_state(const tr_state_kind *kind, const char *name, const void *bytes, size_t size, tr_state *state);

void tr_write_header(const tr_state_kind *kind, const tr_state *state);

#endif
