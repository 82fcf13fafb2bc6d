/* The element-wise work on either side of the first level. Both may write up to a vector past their `count`. */
#ifndef TR_CPU_STAGE_H
#define TR_CPU_STAGE_H

#include "cpu/produce.h"

/* Copies a range of the input into dense memory: packed, cast, measured from its centres and masked. */
void tr_stage(const tr_producer *producer, int64_t first, int64_t count, char *target);

/* Turns the keys and rows that the first level of an index has left in its own buffer into that level's outputs. */
void tr_locate(tr_producer *producer, int64_t first, int64_t count, tr_states target);

/* The centres of these outputs of the first level, then zeros. */
const char *tr_stage_centres(const tr_producer *producer, int64_t first, int64_t count);

#endif
