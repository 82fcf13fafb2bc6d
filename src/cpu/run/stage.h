/* Copying the first level's input into scratch memory. Each function may write up to a vector past its `count`. */
#ifndef TR_CPU_RUN_STAGE_H
#define TR_CPU_RUN_STAGE_H

#include "cpu/run/worker.h"

/* Packs a range of the input, and puts it through the pass's staging maps. */
void tr_stage(const tr_worker *worker, int64_t first, int64_t count, char *target);

/* Returns the shifts of these outputs of the first level. Two vectors of zeros follow them. */
const char *tr_stage_shifts(const tr_worker *worker, int64_t first, int64_t count);

/* Returns the mask bytes of up to TR_MAP_LENGTH elements, side by side. */
const char *tr_stage_mask_bytes(const tr_worker *worker, int64_t first, int64_t count);

#endif
