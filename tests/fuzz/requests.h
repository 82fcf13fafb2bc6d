/* Requests of every kind, most of them valid. */
#ifndef TESTS_FUZZ_REQUESTS_H
#define TESTS_FUZZ_REQUESTS_H

#include <tilereduce/tilereduce.h>

#include "choices.h"

/* Sizes are mostly below 2^bits. Each array is a block of just its size, so that ASan sees any overrun. */
tr_request choose_request(choices *c, int bits);
void choose_weights(choices *c, int bits, tr_request *request);
void free_request(const tr_request *request);

/* Sets an instruction set that this CPU runs. */
void choose_isa(choices *c);

/* Passes on whether a call succeeded. A failure must have a known status and a new message. */
bool succeeded(tr_status status);

#endif
