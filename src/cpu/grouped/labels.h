/* Reading a caller's labels, of any integer type and layout. A position is an index into the C-order flattening of the
 * labelled axes. */
#ifndef TR_CPU_GROUPED_LABELS_H
#define TR_CPU_GROUPED_LABELS_H

#include <tilereduce/grouped.h>

#include "core/request.h"
#include "cpu/grouped/tuning.h"
#include "cpu/kernels/chain.h"
#include "cpu/kernels/grouped/loops.h"
#include "cpu/plan/layout.h"

typedef struct tr_labels {
    const tr_isa *isa;
    const char *data;
    tr_dtype dtype;
    int64_t length, groups;
    tr_chain widening; /* To int32, for a narrower type. */
    tr_layout layout;
} tr_labels;

/* Room for the labels, or the slots, of a block of positions. */
typedef int32_t tr_label_block[TR_BLOCK_ROWS + TR_MAX_VECTOR_BYTES / 4];

void tr_open_labels(tr_labels *labels, const tr_request *request, const tr_problem *problem, const tr_groups *groups,
                    const tr_isa *isa);

/* Copies from 1 to TR_BLOCK_ROWS labels. One that 32 bits cannot hold becomes -1 or INT32_MAX. */
tr_label_survey tr_read_labels(const tr_labels *labels, int64_t first, int count, int32_t *block);

/* Returns whether the runs of equal labels in a block are long enough to be taken as such. */
static inline bool tr_has_runs(tr_label_survey survey, int count, int shortest)
{
    return (survey.changes + 1) * shortest <= count;
}

/* Returns the first position of sorted labels whose label is at least `label`. */
int64_t tr_find_label(const tr_labels *labels, int64_t label);

/* Fails with a message that names the first label which is not below `limit`, the number of groups or the most that
 * there may be. */
tr_status tr_refuse_label(const tr_labels *labels, int64_t limit);

#endif
