/* What differs between chips, beyond the values that a platform reports at run time. */
#ifndef TR_ASCEND_CHIPS_H
#define TR_ASCEND_CHIPS_H

#include <tilereduce/ascend.h>

/* The same on every chip. */
enum {
    TR_ASCEND_VECTOR_BYTES = 256,
    TR_ASCEND_MAX_REPEATS = 255,
    TR_ASCEND_MAX_BURSTS = 4095,
    TR_ASCEND_MAX_BURST_BYTES = (1 << 21) - 1
};

/* The cost model's figures. A rate in bytes per nanosecond is also one in GB/s. */
typedef struct tr_ascend_speeds {
    double clock_ghz;
    double memory_rate; /* shared by all cores */
    double launch_ns;
    double wait_ns;         /* from asking for a tile to its first byte */
    double call_ns;         /* least time between two copy calls */
    double row_step_cycles; /* start-up for each further vector of a row: a call on A2, a register loop on 950 */
    double misaligned_loss; /* extra share of time for a short burst that starts off its boundary */
} tr_ascend_speeds;

typedef struct tr_ascend_profile {
    const char *name;
    int64_t cores, ub_bytes, cache_line_bytes;
    int64_t max_gm_gap_bytes, max_ub_gap_blocks;
    bool has_doubtful_row_sums; /* see tr_ascend_row_sum_is_doubtful */
    bool has_int64;             /* in vector calls */
    bool has_fetch_add;         /* an atomic addition that returns the old value */
    bool select_uses_ub;        /* Select keeps data in the reserve above ub_bytes */
    const tr_ascend_speeds *speeds;
} tr_ascend_profile;

/* NULL for an unknown chip. */
const tr_ascend_profile *tr_ascend_profile_of(tr_ascend_chip chip);

tr_status tr_ascend_check_platform(const tr_ascend_platform *platform);

/* One DataCopyPad call. */
typedef struct tr_ascend_copy {
    int64_t bursts, burst_bytes, gm_gap_bytes, ub_gap_blocks;
} tr_ascend_copy;

static inline bool tr_ascend_copy_is_legal(const tr_ascend_profile *chip, const tr_ascend_copy *copy)
{
    return copy->bursts <= TR_ASCEND_MAX_BURSTS && copy->burst_bytes <= TR_ASCEND_MAX_BURST_BYTES &&
           copy->gm_gap_bytes <= chip->max_gm_gap_bytes && copy->ub_gap_blocks <= chip->max_ub_gap_blocks;
}

#endif
