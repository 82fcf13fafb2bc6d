/* The loops over labels. Those that use no vectors are left to the compiler's vectoriser. */
#include "cpu/kernels/grouped/loops.h"
#include "cpu/simd/halves.h"
#include "cpu/simd/search.h"

enum { LANES = VEC_BYTES / 4, SAMPLE = 32 };

INLINE int count_changes(const int32_t *labels, int count)
{
    int changes = 0;
    for (int i = 1; i < count; i++)
        changes += labels[i] != labels[i - 1];
    return changes;
}

/* The first few labels are enough to show that they are scattered. */
INLINE int estimate_changes(const int32_t *labels, int count)
{
    const int spare = (count - 1) % SAMPLE;
    if (count > SAMPLE && count_changes(labels, SAMPLE + 1) > SAMPLE / 4)
        return count / 2;
    return count > 8 * SAMPLE ? count_changes(labels, count - spare) : count_changes(labels, count);
}

/* A 64-bit label fits if adding 2^31 leaves its upper half 0. */
INLINE tr_label_survey read_labels(int32_t *target, const char *source, int count, ptrdiff_t size)
{
    const uint64_t bias = (uint64_t)1 << 31;
    vec tops = vec_splat(bias, 4);
    vec signs = {0};
    u64v biased = {0};
    ptrdiff_t i = 0;
#pragma GCC unroll 2
    for (; i + LANES <= count; i += LANES) {
        vec labels = vec_load(source + i * size);
        if (size == 8) {
            const vec upper = vec_load(source + i * size + VEC_BYTES);
            biased |= ((u64v)labels + bias) | ((u64v)upper + bias);
            labels = vec_low_words(labels, upper);
        }
        vec_store(target + i, labels);
        tops = vec_max_int(tops, labels, 4);
        signs |= labels;
    }
    UNROLLED
    for (int bytes = VEC_BYTES / 2; bytes >= 4; bytes /= 2)
        tops = vec_max_int(tops, vec_transpose(tops, tops, bytes, true), 4);
    tr_label_survey survey = {((i32v)tops)[0], 0, vec_any(vec_signs(signs, 4)), !vec_any((vec)(biased >> 32))};
    NOT_UNROLLED
    for (; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, source + i * size, (size_t)size);
        target[i] = (int32_t)bits;
        survey.highest = target[i] > survey.highest ? target[i] : survey.highest;
        survey.has_negative |= target[i] < 0;
        survey.fits &= size == 4 || (bits + bias) >> 32 == 0;
    }
    survey.changes = (int16_t)estimate_changes(target, count);
    return survey;
}

static tr_label_survey copy(int32_t *target, const char *source, int count)
{
    return read_labels(target, source, count, 4);
}

static tr_label_survey narrow(int32_t *target, const char *source, int count)
{
    return read_labels(target, source, count, 8);
}

static bool ascend(const int32_t *labels, int count)
{
    int descents = 0;
    for (int i = 1; i < count; i++)
        descents += labels[i] < labels[i - 1];
    return descents == 0;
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
    enum { BITS_PER_LANE = 4 / BYTES_PER_BIT(4) };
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

const tr_label_loops ISA_NAME(tr_labels) = {copy, narrow, ascend, place, find_runs};
