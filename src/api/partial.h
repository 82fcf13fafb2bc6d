/* What the partial states of groups share with the plain ones. */
#ifndef TR_API_PARTIAL_H
#define TR_API_PARTIAL_H

#include <tilereduce/partial.h>

#include "api/state_header.h"
#include "cpu/run/summary.h"

/* Works out how the chunk's indices become the whole tensor's, and how many elements that has for each result. */
tr_status tr_place_chunk(const tr_state_kind *kind, const tr_chunk *chunk, tr_placement *placement, int64_t *whole);

#endif
