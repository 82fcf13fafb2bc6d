#include "plan_tables.h"

#include <inttypes.h>
#include <stdio.h>

#include "plan_request.h"

static void print_inputs(const plan_outcome *outcome)
{
    const tr_ascend_request *request = &outcome->request;
    const tr_ascend_platform *platform = &outcome->platform;
    const tr_ascend_buffers buffers =
        request->buffers.pre ? request->buffers : (tr_ascend_buffers)TR_ASCEND_DEFAULT_BUFFERS;
    printf("\"chip\": \"%s\", \"method\": \"%s\", ", tr_ascend_chip_name(platform->chip),
           tr_ascend_method_name(request->method));
    plan_print_request_fields(outcome->reduction);
    printf(", \"cores\": %" PRId64 ", \"ub_bytes\": %" PRId64 ", \"block_bytes\": %" PRId64
           ", \"cache_line_bytes\": %" PRId64 ", \"p_pre\": %d, \"p_pre_ext\": %d, \"p_post\": %d",
           platform->cores, platform->ub_bytes, platform->block_bytes, platform->cache_line_bytes, buffers.pre,
           buffers.pre_ext, buffers.post);
}

void plan_print_json(const plan_outcome *outcome)
{
    putchar('{');
    print_inputs(outcome);
    if (*outcome->refusal.text) {
        /* The library's messages hold only its own words and numbers, so nothing needs escaping. */
        printf(", \"status\": \"refused\", \"error\": \"%s\"}", outcome->refusal.text);
        return;
    }
    printf(", \"status\": \"ok\"");
    for (const tr_ascend_field *field = tr_ascend_fields(outcome->plan.tiling_key); field->name; field++) {
        char value[TR_ASCEND_TEXT_BYTES];
        tr_ascend_format_field(&outcome->plan, field, value, sizeof value);
        printf(", \"%s\": %s", field->name, value);
    }
    const tr_ascend_assessment *assessment = &outcome->assessment;
    printf(", \"ubUsed\": %" PRId64 ", \"tileBytes\": %" PRId64 ", \"burstBytes\": %" PRId64
           ", \"balance\": %.6g, \"modelCost\": %.6g, \"hasKernel\": %s}",
           assessment->ub.total_bytes, assessment->tile_bytes, assessment->burst_bytes, assessment->balance,
           assessment->cost.total_us, assessment->has_kernel ? "true" : "false");
}

void plan_compare(const plan_outcome outcomes[PLAN_METHODS])
{
    double cheapest = 0;
    for (int i = 0; i < PLAN_METHODS; i++)
        if (!*outcomes[i].refusal.text && (cheapest == 0 || outcomes[i].assessment.cost.total_us < cheapest))
            cheapest = outcomes[i].assessment.cost.total_us;

    puts("method    template         cores  balance     tile    burst  UB used  workspace   cost");
    for (int i = 0; i < PLAN_METHODS; i++) {
        const tr_ascend_plan *plan = &outcomes[i].plan;
        const tr_ascend_assessment *assessment = &outcomes[i].assessment;
        printf("%-9s ", tr_ascend_method_name(outcomes[i].request.method));
        if (*outcomes[i].refusal.text)
            printf("refused: %s\n", outcomes[i].refusal.text);
        else
            printf("%-15s %6d %8.2f %8" PRId64 " %8" PRId64 " %8" PRId64 " %10" PRId64 " %6.2f\n",
                   tr_ascend_template_name(plan->tiling_key), (int)plan->block_dim, assessment->balance,
                   assessment->tile_bytes, assessment->burst_bytes, assessment->ub.total_bytes,
                   plan->user_workspace_bytes, assessment->cost.total_us / cheapest);
    }
    puts("\nSizes are bytes, and the workspace leaves out the system's part. Balance is 1.00 when every core\n"
         "reads the same share. Cost is relative to the cheapest plan; it comes from a model, not a chip.");
}
