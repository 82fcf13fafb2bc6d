#include "ascend/chips.h"

#include <inttypes.h>

#include "core/status.h"

enum { KIB = 1 << 10, MIB = 1 << 20, GIB = 1 << 30 };

/* docs/ascend-tiling.md says which of these are published, which fitted and which assumed. */
static const tr_ascend_speeds speeds_a2 = {.clock_ghz = 1.85,
                                           .memory_rate = 1490,
                                           .launch_ns = 8000,
                                           .wait_ns = 115,
                                           .call_ns = 10.4,
                                           .row_step_cycles = 24,
                                           .misaligned_loss = 0.3};
static const tr_ascend_speeds speeds_950 = {.clock_ghz = 1.65,
                                            .memory_rate = 1630,
                                            .launch_ns = 3000,
                                            .wait_ns = 203,
                                            .call_ns = 23.2,
                                            .row_step_cycles = 0,
                                            .misaligned_loss = 0.01};

/* The models have 40 or 48 cores, and a plan for 48 can hang the others.
 * Of 192 KiB, the framework keeps 256 bytes, and by default the compiler keeps 8 KiB more for calls such as Select. */
#define A2_PROFILE(chip_name)                                                                                          \
    {                                                                                                                  \
        .name = (chip_name), .cores = 40, .ub_bytes = 192 * KIB - 256 - 8 * KIB, .cache_line_bytes = 512,              \
        .max_gm_gap_bytes = UINT32_MAX, .max_ub_gap_blocks = UINT32_MAX, .has_doubtful_row_sums = true,                \
        .select_uses_ub = true, .speeds = &speeds_a2                                                                   \
    }

static const tr_ascend_profile profiles[] = {
    [TR_ASCEND_A2] = A2_PROFILE("a2"),
    [TR_ASCEND_A3] = A2_PROFILE("a3"),
    [TR_ASCEND_950] = {.name = "950",
                       .cores = 64,
                       .ub_bytes = 253952,
                       .cache_line_bytes = 256,
                       .max_gm_gap_bytes = ((int64_t)1 << 40) - 1,
                       .max_ub_gap_blocks = UINT16_MAX,
                       .has_int64 = true,
                       .has_fetch_add = true,
                       .speeds = &speeds_950},
};

const tr_ascend_profile *tr_ascend_profile_of(tr_ascend_chip chip)
{
    return chip != TR_ASCEND_NO_CHIP && (unsigned)chip < sizeof profiles / sizeof *profiles ? &profiles[chip] : NULL;
}

const char *tr_ascend_chip_name(tr_ascend_chip chip)
{
    const tr_ascend_profile *profile = tr_ascend_profile_of(chip);
    return profile ? profile->name : NULL;
}

tr_ascend_platform tr_ascend_default_platform(tr_ascend_chip chip)
{
    const tr_ascend_profile *profile = tr_ascend_profile_of(chip);
    if (!profile)
        return (tr_ascend_platform){.chip = chip};
    return (tr_ascend_platform){.chip = chip,
                                .cores = profile->cores,
                                .ub_bytes = profile->ub_bytes,
                                .block_bytes = 32,
                                .cache_line_bytes = profile->cache_line_bytes,
                                .system_workspace_bytes = (int64_t)16 * MIB};
}

tr_status tr_ascend_check_platform(const tr_ascend_platform *platform)
{
    if (!platform)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the platform is NULL");
    if (!tr_ascend_profile_of(platform->chip))
        return TR_FAIL(TR_INVALID_ARGUMENT, "%d is not an Ascend chip", (int)platform->chip);
    const int64_t block = platform->block_bytes;
    const struct {
        const char *name;
        int64_t value, least, most;
    } ranges[] = {
        {"cores", platform->cores, 1, 1024},
        {"ub_bytes", platform->ub_bytes, KIB, (int64_t)16 * MIB},
        {"block_bytes", block, 8, TR_ASCEND_VECTOR_BYTES},
        {"cache_line_bytes", platform->cache_line_bytes, block, (int64_t)16 * KIB},
        {"system_workspace_bytes", platform->system_workspace_bytes, 0, GIB},
    };
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        if (ranges[i].value < ranges[i].least || ranges[i].value > ranges[i].most)
            return TR_FAIL(TR_INVALID_ARGUMENT, "%s is %" PRId64 ", but must be between %" PRId64 " and %" PRId64,
                           ranges[i].name, ranges[i].value, ranges[i].least, ranges[i].most);
    if (block & (block - 1))
        return TR_FAIL(TR_INVALID_ARGUMENT, "block_bytes is %" PRId64 ", but must be a power of two", block);
    return TR_OK;
}
