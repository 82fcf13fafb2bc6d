/* The loops over labels. All but the last are left to the compiler's vectoriser. */
#include "cpu/kernels/grouped/loops.h"
#include "cpu/kernels/map_macros.h"
#include "cpu/simd/search.h"

static bool narrow(int32_t *restrict target, const char *restrict source, int count)
{
    uint64_t biased = 0;
    for (int i = 0; i < count; i++) {
        const uint64_t label = ((const unaligned_uint64_t *)source)[i];
        target[i] = (int32_t)label;
        biased |= label + ((uint64_t)1 << 31);
    }
    return biased >> 32 == 0;
}

static tr_label_survey survey(const int32_t *labels, int count)
{
    int32_t lowest = labels[0];
    int32_t highest = labels[0];
    int32_t repeats = 0;
    int32_t descents = 0;
    for (int i = 1; i < count; i++) {
        lowest = labels[i] < lowest ? labels[i] : lowest;
        highest = labels[i] > highest ? labels[i] : highest;
        repeats += labels[i] == labels[i - 1];
        descents += labels[i] < labels[i - 1];
    }
    return (tr_label_survey){lowest, highest, count - 1 - repeats, descents > 0};
}

static int place(int32_t *labels, int count, int32_t first, int32_t groups)
{
    int placed = 0;
    for (int i = 0; i < count; i++) {
        const bool inside = (labels[i] >= first) & (labels[i] < first + groups);
        labels[i] = inside ? (int32_t)((uint32_t)labels[i] - (uint32_t)first) : groups + (i & (TR_SPARE_SLOTS - 1));
        placed += inside;
    }
    return placed;
}

static int find_runs(const int32_t *labels, int count, int32_t *run_labels, int32_t *ends)
{
    enum { LANES = VEC_BYTES / 4, BITS_PER_LANE = 4 / BYTES_PER_BIT(4) };
    const uint64_t lane_bits = (((uint64_t)1 << LANES * BITS_PER_LANE) - 1) / ((1U << BITS_PER_LANE) - 1);
    int runs = 0;
    int i = 0;
    for (; i + LANES < count; i += LANES) {
        const lane_set same = lanes_equal(vec_load(labels + i), vec_load(labels + i + 1), 4, false);
        for (uint64_t changes = ~lanes_as_bits(same) & lane_bits; changes; changes &= changes - 1) {
            const int last = i + __builtin_ctzll(changes) / BITS_PER_LANE;
            run_labels[runs] = labels[last];
            ends[runs++] = last + 1;
        }
    }
    for (; i < count; i++) {
        run_labels[runs] = labels[i];
        ends[runs] = i + 1;
        runs += i + 1 == count || labels[i] != labels[i + 1];
    }
    return runs;
}

const tr_label_loops ISA_NAME(tr_labels) = {narrow, survey, place, find_runs};
