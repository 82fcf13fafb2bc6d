/* What a read of the labels alone can tell. Each function that can fail refuses a label that is too large. */
#ifndef TR_CPU_GROUPED_CENSUS_H
#define TR_CPU_GROUPED_CENSUS_H

#include "cpu/grouped/labels.h"
#include "cpu/plan/plan.h"

/* Gives one more than the largest label, or 0. The labels must be below `limit`. */
tr_status tr_least_groups(const tr_labels *labels, const tr_machine *machine, int64_t limit, int64_t *groups);

/* Returns whether no label is below the one before it, or too large. */
bool tr_labels_ascend(const tr_labels *labels, const tr_machine *machine);

/* Adds a block of labels to the sizes of their groups, which TR_SPARE_SLOTS more follow. It may change negative labels.
 */
void tr_tally_labels(const tr_isa *isa, int32_t *block, int count, tr_label_survey survey, int32_t groups,
                     int64_t *sizes);

/* Gives the size of each group, in an array that the caller frees. */
tr_status tr_size_groups(const tr_labels *labels, const tr_machine *machine, int64_t **sizes);

/* Returns true if the first few labels show that no group is empty, and false if they leave that open. */
bool tr_all_groups_show_early(const tr_labels *labels);

/* The positions of each group, in order. Group g has members[starts[g]] up to members[starts[g + 1]], or if `members`
 * is NULL, those positions themselves. */
typedef struct tr_roster {
    int64_t *starts, *members;
    int64_t *sizes;
} tr_roster;

/* Fills in a roster that is all NULL. Free it even after a failure. */
tr_status tr_make_roster(const tr_labels *labels, tr_roster *roster);
void tr_free_roster(tr_roster *roster);

#endif
