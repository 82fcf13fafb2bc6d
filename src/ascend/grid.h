/* Any verified plan as a grid of tiles that is dealt to cores. */
#ifndef TR_ASCEND_GRID_H
#define TR_ASCEND_GRID_H

#include <tilereduce/ascend.h>

/* An item is one group's share of the R tiles of one A tile. Groups vary fastest. */
typedef struct tr_ascend_grid {
    int64_t a_tiles, r_tiles, groups;
    int64_t items_per_core; /* of all cores but the last; 0 if the items are split evenly */
    tr_schedule schedule;
    tr_ascend_combine combine;
} tr_ascend_grid;

tr_ascend_grid tr_ascend_grid_of(const tr_ascend_plan *plan);

/* The tiles that a core reads. Items that are claimed at run time count as if all cores were equally fast. */
int64_t tr_ascend_tiles_of_core(const tr_ascend_plan *plan, int64_t core);

#endif
