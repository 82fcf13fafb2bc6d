/* Whatever plan the Ascend planner makes, or its verifier accepts after damage, the oracle finds safe. */
#include <string.h>

#include "../planner/oracle.h"
#include "requests.h"

static tr_ascend_platform choose_platform(choices *c)
{
    tr_ascend_platform p = tr_ascend_default_platform((tr_ascend_chip)choose_member(c, TR_ASCEND_A2, TR_ASCEND_950));
    int64_t *const figures[] = {&p.cores, &p.ub_bytes, &p.block_bytes, &p.cache_line_bytes, &p.system_workspace_bytes};
    for (size_t i = 0; i < COUNT(figures); i++)
        if (choose_below(c, 4) == 1)
            *figures[i] = choose_number(c, 32);
    return p;
}

static void choose_trial(choices *c, trial *t)
{
    tr_ascend_request *r = &t->request;
    t->platform = choose_platform(c);
    r->op = (tr_op)choose_member(c, TR_SUM, TR_ARGMIN);
    r->dtype = (tr_dtype)choose_member(c, TR_BOOL, TR_FLOAT64);
    r->method = (tr_ascend_method)choose_member(c, TR_ASCEND_BALANCED, TR_ASCEND_BRANCH);
    r->buffers = (tr_ascend_buffers)TR_ASCEND_DEFAULT_BUFFERS;
    int *const counts[] = {&r->buffers.pre, &r->buffers.pre_ext, &r->buffers.post};
    for (size_t i = 0; i < COUNT(counts); i++)
        if (choose_rarely(c))
            *counts[i] = choose_member(c, 1, 65);
    if (choose_below(c, 2)) {
        *t = for_our_kernels(*t);
        r->schedule = (tr_schedule)choose_member(c, TR_DEFAULT_SCHEDULE, TR_STEAL);
        r->combine = (tr_ascend_combine)choose_member(c, TR_ASCEND_FLAT_COMBINE, TR_ASCEND_TREE_COMBINE);
    }
    r->rank = choose_below(c, choose_rarely(c) ? TR_MAX_RANK + 1 : 11);
    for (int axis = 0; axis < r->rank; axis++) {
        t->shape[axis] = choose_number(c, 58);
        if (choose_below(c, 2))
            t->axes[r->axis_count++] = choose_member(c, axis, axis);
    }
}

static void damage(choices *c, tr_ascend_plan *plan)
{
    const size_t offset = 4 * (size_t)choose_below(c, sizeof *plan / 4 - 1);
    uint64_t word = 0;
    memcpy(&word, (char *)plan + offset, sizeof word);
    const uint64_t number = (uint64_t)choose_number(c, 62);
    const uint64_t changed[] = {number, word + number, word - number, word * number, word / 2};
    memcpy((char *)plan + offset, &changed[choose_below(c, COUNT(changed))], choose_below(c, 2) ? 4 : 8);
}

static bool passes_safely(trial *t, bool as_text)
{
    if (as_text) {
        char text[TR_ASCEND_TEXT_BYTES];
        REQUIRE(tr_ascend_format(&t->plan, text, sizeof text) == strlen(text));
    }
    if (!succeeded(tr_ascend_assess(&t->platform, request_of(t), &t->plan, &t->assessment)))
        return false;
    const char *fault = oracle_fault(t);
    if (fault)
        fail_trial(t, fault);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    choices c = {bytes, bytes + size};
    trial t = {0};
    choose_trial(&c, &t);
    if (!succeeded(tr_ascend_make_plan(&t.platform, request_of(&t), &t.plan)))
        return 0;
    REQUIRE(passes_safely(&t, choose_rarely(&c)));
    for (int changes = choose_below(&c, 8); changes > 0; changes--)
        damage(&c, &t.plan);
    passes_safely(&t, choose_rarely(&c));
    return 0;
}
