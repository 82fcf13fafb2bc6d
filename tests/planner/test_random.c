/* Seeded requests of every kind, each checked by the verifier and by the oracle. */
#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"
#include "oracle.h"

static unsigned short seed[3];

static int64_t between(int64_t least, int64_t most)
{
    const int64_t high = nrand48(seed);
    return least + (high << 31 | nrand48(seed)) % (most - least + 1);
}

/* Sizes of every magnitude, often at or beside a power of two. */
static int64_t random_size(int64_t most)
{
    const int64_t scale = (int64_t)1 << between(0, tr_floor_log2(most));
    const int64_t size = between(0, 2) ? between(scale, 2 * scale) : scale + between(-1, 1);
    return tr_min(tr_max(size, 1), most);
}

static trial random_trial(int most_bits)
{
    trial t = trial_of((tr_ascend_chip)between(TR_ASCEND_A2, TR_ASCEND_950), TR_FLOAT32, "", "");
    t.platform.cores = between(1, 72);
    t.request.op = (tr_op)between(TR_SUM, TR_ALL);
    t.request.dtype = (tr_dtype)between(TR_BOOL, TR_FLOAT64);
    t.request.method = (tr_ascend_method)between(TR_ASCEND_BALANCED, TR_ASCEND_BRANCH);
    const int rank = t.request.rank = (int)between(0, 8);
    const int first = (int)between(0, 7);
    const bool alternate = between(0, 3) == 0;
    int64_t room = (int64_t)1 << between(4, most_bits);
    for (int i = 0; i < rank; i++) {
        const int axis = (first + i) % rank;
        t.shape[axis] = random_size(tr_max(room >> (rank - 1 - i), 1));
        room /= t.shape[axis];
        if (between(0, 200) == 0)
            t.shape[axis] = 0;
        if (alternate ? i % 2 : between(0, 1))
            t.axes[t.request.axis_count++] = axis - (int)between(0, 1) * rank;
    }
    return t;
}

/* An operator, type and schedule that our kernels have on the trial's chip. */
static trial random_trial_for_our_kernels(int most_bits)
{
    trial t = for_our_kernels(random_trial(most_bits));
    t.request.method = TR_ASCEND_BALANCED;
    while (tr_ascend_check_kernel(t.platform.chip, t.request.op, t.request.dtype) != TR_OK || between(0, 3) > 0) {
        t.request.op = (tr_op)between(TR_SUM, TR_ARGMIN);
        t.request.dtype = (tr_dtype)between(TR_BOOL, TR_FLOAT64);
    }
    if (between(0, 1)) {
        t.request.schedule = (tr_schedule)between(TR_BLOCK, t.platform.chip == TR_ASCEND_950 ? TR_STEAL : TR_CYCLIC);
        t.request.combine = (tr_ascend_combine)between(TR_ASCEND_FLAT_COMBINE, TR_ASCEND_TREE_COMBINE);
    }
    return t;
}

static void invent_platform(trial *t)
{
    t->platform.cores = random_size(1024);
    t->platform.ub_bytes = between(0, 1) ? 16384 + random_size((1 << 24) - 16384) : between(1024, 40000);
    t->platform.block_bytes = (int64_t)1 << between(3, 8);
    t->platform.cache_line_bytes = tr_max(random_size(16384), t->platform.block_bytes);
    if (t->request.method != TR_ASCEND_BRANCH && t->request.buffers.pre)
        t->request.buffers = (tr_ascend_buffers){(int)random_size(64), (int)random_size(2), (int)random_size(64)};
}

/* Plans by the trial's method. Returns whether there is a plan; a refusal must give one of the known reasons. */
static bool plans_safely(trial *t)
{
    if (try_plan(t, t->request.method) == TR_OK) {
        const char *fault = oracle_fault(t);
        if (fault)
            fail_trial(t, fault);
        return true;
    }
    static const char *const reasons[] = {"with buffer counts", "one run of reduced axes", "the buffers need",
                                          "the copy of",        "the cache tree needs",    "may be wrong for"};
    for (size_t i = 0; i < COUNT(reasons); i++)
        if (strstr(tr_last_error(), reasons[i]))
            return false;
    fail_trial(t, tr_last_error());
    return false;
}

static void a_million_requests_on_real_chips(void **state)
{
    (void)state;
    int by_template[TR_ASCEND_ARA_ROW_SPLIT + 1] = {0};
    int plans = 0;
    for (int i = 0; i < 1000000; i++) {
        trial t = random_trial(i % 2 ? 32 : 56);
        if (plans_safely(&t)) {
            plans++;
            by_template[t.plan.tiling_key]++;
        } else if (tr_dtype_size(t.request.dtype) < 8 && t.request.method != TR_ASCEND_BINARY &&
                   !strstr(tr_last_error(), "one run of reduced axes")) {
            fail_trial(&t, tr_last_error());
        }
    }
    print_message("%d plans; the rest were refused\n", plans);
    for (tr_ascend_template key = TR_ASCEND_BASE; key <= TR_ASCEND_ARA_ROW_SPLIT; key++)
        assert_true(!tr_ascend_template_name(key) || by_template[key] > 5000);
}

static void our_kernels_have_a_plan_for_every_request(void **state)
{
    (void)state;
    int dense = 0;
    for (int i = 0; i < 40000; i++) {
        trial t = random_trial_for_our_kernels(i % 2 ? 14 : 56);
        const bool has_plan = try_plan(&t, TR_ASCEND_BALANCED) == TR_OK;
        if (!has_plan && strstr(tr_last_error(), "elements for each result"))
            continue;
        const char *fault = has_plan ? oracle_fault(&t) : tr_last_error();
        if (fault || !t.assessment.has_kernel)
            fail_trial(&t, fault ? fault : "no kernel");
        dense += t.plan.tiling_key == TR_ASCEND_DENSE;

        /* The default is never over 10% dearer than another method. */
        const bool is_default = t.request.schedule <= TR_BLOCK && t.request.combine == TR_ASCEND_FLAT_COMBINE;
        for (tr_ascend_method method = TR_ASCEND_BINARY; is_default && method <= TR_ASCEND_BRANCH; method++) {
            trial other = t;
            if (try_plan(&other, method) == TR_OK && t.assessment.cost.total_us / 1.1 > other.assessment.cost.total_us)
                fail_trial(&t, tr_ascend_method_name(method));
        }
    }
    assert_true(dense > 20000);
}

/* A small UB also cuts small tensors finely, so that the oracle walks many tiles. */
static void requests_on_invented_platforms(void **state)
{
    (void)state;
    int walked_groups = 0;
    for (int i = 0; i < 100000; i++) {
        trial t = random_trial(i % 2 ? 14 : 56);
        invent_platform(&t);
        if (plans_safely(&t))
            walked_groups += i % 2 && t.plan.tiling_key == TR_ASCEND_GROUP;
        else if (t.request.method == TR_ASCEND_BALANCED && try_plan(&t, TR_ASCEND_BINARY) == TR_OK)
            fail_trial(&t, "balanced refused what binary plans");
    }
    assert_true(walked_groups > 200);
}

static void damage(tr_ascend_plan *plan)
{
    const tr_ascend_field *fields = tr_ascend_fields(plan->tiling_key);
    int count = 1;
    while (fields[count].name)
        count++;
    const tr_ascend_field *field = &fields[between(0, count - 1)];
    char *place = (char *)plan + field->offset;
    if (field->type == TR_ASCEND_PER_AXIS)
        place += between(0, TR_ASCEND_MAX_AXES - 1) * sizeof(int64_t);
    const size_t size = field->type == TR_ASCEND_INT32 || field->type == TR_ASCEND_FLOAT ? 4 : 8;
    uint64_t value = 0;
    memcpy(&value, place, size); /* little-endian, as every Ascend host is */
    const uint64_t choices[] = {value + 1, value - 1, value + 32, value - 32, 2 * value,          value / 2,
                                -value,    0,         INT32_MAX,  INT64_MAX,  (uint64_t)INT64_MIN};
    memcpy(place, &choices[between(0, COUNT(choices) - 1)], size);
}

static void whatever_the_verifier_accepts_is_safe(void **state)
{
    (void)state;
    int accepted = 0;
    int rejected = 0;
    for (int i = 0; i < 30000; i++) {
        trial good = (i % 3 ? random_trial : random_trial_for_our_kernels)(i % 2 ? 12 : 56);
        if (i % 4 < 2)
            invent_platform(&good);
        if (try_plan(&good, good.request.method) != TR_OK)
            continue;
        for (int attempt = 0; attempt < 12; attempt++) {
            trial t = good;
            for (int changes = 0; changes <= attempt % 3; changes++)
                damage(&t.plan);
            const bool passes = tr_ascend_assess(&t.platform, request_of(&t), &t.plan, &t.assessment) == TR_OK;
            const char *fault = passes ? oracle_fault(&t) : NULL;
            if (fault)
                fail_trial(&t, fault);
            accepted += passes;
            rejected += !passes;
        }
    }
    assert_true(accepted > 10000 && rejected > 100000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_million_requests_on_real_chips),
        cmocka_unit_test(our_kernels_have_a_plan_for_every_request),
        cmocka_unit_test(requests_on_invented_platforms),
        cmocka_unit_test(whatever_the_verifier_accepts_is_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
