/* Dealing work to cores. */
#ifndef TR_CORE_SPLIT_H
#define TR_CORE_SPLIT_H

#include "core/arithmetic.h"

typedef struct tr_range {
    int64_t first, count;
} tr_range;

/* One worker's share of `items`. The first `items % workers` shares are one longer than the rest. */
static inline tr_range tr_even_split(int64_t items, int64_t workers, int64_t worker)
{
    const int64_t each = items / workers;
    const int64_t spare = items % workers;
    return (tr_range){worker * each + tr_min(worker, spare), each + (worker < spare)};
}

/* Into how many groups to cut the `r_tiles` of each of `a_tiles`, so that the tasks come near to filling `slots`
 * without passing it. 1 means that R stays whole (Base); more means Group. */
static inline int64_t tr_group_count(int64_t a_tiles, int64_t r_tiles, int64_t slots)
{
    if (a_tiles > slots / 2 || r_tiles < 2)
        return 1;
    const int64_t tiles = a_tiles * r_tiles;
    const int64_t busy = tr_ceil_div(tiles, tr_ceil_div(tiles, slots));
    return tr_round_up(busy, a_tiles) <= slots ? tr_ceil_div(busy, a_tiles) : busy / a_tiles;
}

#endif
