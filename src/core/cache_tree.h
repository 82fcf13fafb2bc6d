/* The binary cache tree: a counter whose digits are partial results.
 *
 * Leaf i is merged with rows 0 to level(i) - 1, in that order, and then stored in row level(i). After n leaves the
 * rows in use are the set bits of n, and row k holds a complete pairwise tree of 2^k leaves. */
#ifndef TR_CORE_CACHE_TREE_H
#define TR_CORE_CACHE_TREE_H

#include "core/arithmetic.h"

static inline int tr_cache_tree_level(int64_t index)
{
    return __builtin_ctzll(~(unsigned long long)index);
}

/* The rows that one or more leaves need. */
static inline int tr_cache_tree_rows(int64_t leaves)
{
    return tr_floor_log2(leaves) + 1;
}

#endif
