#include "plan_explain.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MARGIN = 11, WIDTH = 100, BAR_WIDTH = 40 };

/* Prints a paragraph, wrapped, with its label in the margin. */
__attribute__((format(printf, 2, 3))) static void say(const char *label, const char *format, ...)
{
    char text[TR_ASCEND_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    int column = printf("%-*s", MARGIN - 1, label);
    for (const char *word = text; *word; word += strspn(word, " ")) {
        const int length = (int)strcspn(word, " ");
        if (column >= MARGIN && column + 1 + length > WIDTH)
            column = printf("\n%*s", MARGIN - 1, "") - 1;
        column += printf(" %.*s", length, word);
        word += length;
    }
    putchar('\n');
}

static cli_text some(int64_t count, const char *noun)
{
    cli_text text = {""};
    cli_append(&text, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
    return text;
}

/* "24 cores take 4 A tiles each, and 40 take 3" */
static cli_text shares(int64_t first_cores, int64_t first_share, int64_t other_cores, int64_t other_share,
                       const char *noun)
{
    if (first_cores == 0 || first_share == other_share) {
        first_cores += other_cores;
        first_share = other_share;
        other_cores = 0;
    }
    cli_text text = some(first_cores, "core");
    cli_append(&text, " take%s %s%s", first_cores == 1 ? "s" : "", some(first_share, noun).text,
               first_cores == 1 ? "" : " each");
    if (other_cores > 0)
        cli_append(&text, ", and %" PRId64 " take%s %" PRId64, other_cores, other_cores == 1 ? "s" : "", other_share);
    return text;
}

/* `cut` is the axis of the same kind of which a tile holds `factor` positions. */
static void explain_axis(int axis, int64_t size, int cut, int64_t factor)
{
    const bool reduced = axis % 2;
    const int64_t held = axis == cut ? factor : axis > cut ? size : 1;
    const int64_t chunks = (size + held - 1) / held;
    printf("%*s  %d  %c %12" PRId64 "  ", MARGIN, "", axis, reduced ? 'R' : 'A', size);
    if (chunks == 1)
        printf("stays whole in UB");
    else if (held == 1)
        printf("looped over");
    else
        printf("cut into %" PRId64 " chunks of %" PRId64, chunks, held);
    if (size % held)
        printf(", the last only %" PRId64, size % held);
    putchar('\n');
}

static void explain_tree_template(const plan_outcome *outcome)
{
    const tr_ascend_tree_tiling *tiling = &outcome->plan.tiling.tree;
    const cli_text a_tiles = some(tiling->a_loop_cnt_total, "tile");
    const int64_t cores = outcome->platform.cores;
    if (outcome->plan.tiling_key == TR_ASCEND_GROUP)
        say("Template",
            "Group, because A makes only %s for %" PRId64 " cores. R is divided among %" PRId64
            " groups, which store partial results in the workspace and combine them after a barrier.",
            a_tiles.text, cores, tiling->r_group_cnt);
    else if (tiling->r_loop_cnt_total == 1)
        say("Template", "Base, because all of R fits in one tile. Cores share out A and never wait for each other.");
    else if (tiling->a_loop_cnt_total > cores / 2)
        say("Template", "Base, because A makes %s, enough for more than half of the cores. R stays on one core.",
            a_tiles.text);
    else
        say("Template", "Base, although A makes only %s: %s.", a_tiles.text,
            outcome->request.method == TR_ASCEND_BINARY
                ? "the tile buffer is too small for Group's second phase"
                : "by the cost model, dividing R would not repay Group's barrier");
}

static cli_text explain_tree(const plan_outcome *outcome)
{
    const tr_ascend_tree_tiling *tiling = &outcome->plan.tiling.tree;
    const int64_t lanes = tiling->a_ub_factor * tiling->inner_a_prod_align;
    const int64_t positions = tiling->r_ub_factor_align * tiling->inner_r_prod_align;
    const bool tail_r = tiling->axis_num % 2 == 0;
    say("Pattern", "The axes merge into %d runs, kept (A) and reduced (R) in turn:", (int)tiling->axis_num);
    for (int axis = 0; axis < tiling->axis_num; axis++)
        explain_axis(axis, tiling->axis_shape[axis], axis % 2 ? tiling->r_split_idx : tiling->a_split_idx,
                     axis % 2 ? tiling->r_ub_factor : tiling->a_ub_factor);
    explain_tree_template(outcome);
    const int64_t groups = tiling->r_group_cnt;
    say("Tile",
        "A matrix of %" PRId64 " %c by %" PRId64 " %c with its padding, holding %" PRId64
        " bytes of input. Each result takes %s, and %s through a tree of %s.",
        tail_r ? lanes : positions, tail_r ? 'A' : 'R', tail_r ? positions : lanes, tail_r ? 'R' : 'A',
        outcome->assessment.tile_bytes, some(tiling->r_loop_cnt_total, "tile").text,
        groups ? "each core passes its share" : "passes", some(outcome->assessment.tree_levels, "level").text);
    if (groups == 0)
        return shares(tiling->a_big_core_cnt, tiling->a_big_core_loop_cnt,
                      tiling->used_core_num - tiling->a_big_core_cnt, tiling->a_small_core_loop_cnt, "A tile");
    const int64_t big_cores = tiling->r_loop_cnt_total % groups * tiling->a_loop_cnt_total;
    const int64_t share = tiling->r_loop_cnt_total / groups;
    return shares(big_cores, share + 1, tiling->used_core_num - big_cores, share, "R tile");
}

static cli_text explain_branch(const plan_outcome *outcome)
{
    const tr_ascend_branch_tiling *tiling = &outcome->plan.tiling.branch;
    const tr_ascend_template key = outcome->plan.tiling_key;
    const bool rows = tiling->a0 == 1;
    const bool full = key == TR_ASCEND_AR_FULL_LOAD || key == TR_ASCEND_ARA_FULL_LOAD;
    say("Pattern", "The axes merge into (A1, R, A0) = (%" PRId64 ", %" PRId64 ", %" PRId64 "). A1 is looped over.",
        tiling->a1, tiling->r, tiling->a0);
    say("Template", "%s, because the last axis is %s and R is %s.", tr_ascend_template_name(key),
        rows ? "reduced" : "kept", full ? "short enough to stay whole in UB" : "past the limit for a full load");
    cli_text tile = {""};
    if (tiling->items_per_copy > 1)
        cli_append(&tile, "%" PRId64 " rows come in one copy. ", tiling->items_per_copy);
    if (!rows)
        cli_append(&tile, "A0 is cut into %s of %" PRId64 " columns. ", some(tiling->a0_tile_cnt, "strip").text,
                   tiling->tile_a0_len);
    say("Tile", "%sR is read in %s of %" PRId64 ". A tile holds %" PRId64 " bytes of input, and is double-buffered.",
        tile.text, some(tiling->r_chunk_cnt, "chunk").text, tiling->r_chunk, outcome->assessment.tile_bytes);
    return shares(tiling->used_core_num - 1, tiling->items_per_core, 1, tiling->last_core_items,
                  rows ? "row" : "strip");
}

static void explain_schedule(const plan_outcome *outcome)
{
    static const char *const deals[] = {
        [TR_BLOCK] = "each core has one range of them",
        [TR_CYCLIC] = "they are dealt to the cores in turn, as R tiles are to the groups",
        [TR_DYNAMIC] = "a core claims its next from one counter in the workspace",
        [TR_STEAL] = "a core starts on its own range, then claims what others have not started"};
    const tr_ascend_dense_tiling *tiling = &outcome->plan.tiling.dense;
    cli_text groups = {"R stays on one core, so the items are the A tiles"};
    if (tiling->r_group_cnt > 1) {
        groups = (cli_text){""};
        cli_append(&groups,
                   "R is divided among %" PRId64 " groups, which the %s combine merges with %s. An item is one "
                   "group's share of one A tile",
                   tiling->r_group_cnt, tr_ascend_combine_name((tr_ascend_combine)tiling->combine),
                   some(outcome->assessment.combine_rounds, "barrier").text);
    }
    say("Schedule", "%s. By the %s schedule, %s.", groups.text, tr_schedule_name((tr_schedule)tiling->schedule),
        deals[tiling->schedule]);
}

static cli_text explain_dense(const plan_outcome *outcome)
{
    const tr_ascend_dense_tiling *tiling = &outcome->plan.tiling.dense;
    say("Pattern", "The axes merge into %d runs, kept (A) and reduced (R) in turn:", (int)tiling->axis_num);
    for (int axis = 0; axis < tiling->axis_num; axis++) {
        const bool as_rows = axis % 2 == tiling->row_axis % 2;
        explain_axis(axis, tiling->axis_shape[axis], tiling->row_axis + !as_rows,
                     as_rows ? tiling->row_cnt : tiling->row_factor);
    }
    say("Template",
        "Dense, whose tiles keep the input's order in UB. Only it has exact integers, indices and a choice of "
        "schedule; otherwise it is chosen when the model finds Base and Group over 10%% dearer than the best.");
    const int64_t r_positions = tiling->row_axis % 2 ? tiling->row_cnt : tiling->row_factor;
    cli_text fold = {""};
    if (tiling->fold_len < r_positions)
        cli_append(&fold, " Its %" PRId64 " positions of axis %d are folded in halves to %" PRId64 ".", r_positions,
                   tiling->row_axis | 1, tiling->fold_len);
    say("Tile", "%s of %s, holding %" PRId64 " bytes of input.%s Each result takes %s.",
        some(tiling->row_cnt, "row").text,
        some(tiling->row_factor * tiling->axis_stride[tiling->row_axis + 1], "element").text,
        outcome->assessment.tile_bytes, fold.text, some(tiling->r_loop_cnt_total, "tile").text);
    explain_schedule(outcome);
    const int64_t items = tiling->a_loop_cnt_total * tiling->r_group_cnt;
    const int64_t cores = tiling->used_core_num;
    cli_text work = {""};
    cli_append(&work, "%s%s", tr_ascend_core_of_tile(&outcome->plan, 0, 0) < 0 ? "At equal speeds, " : "",
               shares(items % cores, items / cores + 1, cores - items % cores, items / cores, "item").text);
    return work;
}

static void explain_empty(const plan_outcome *outcome)
{
    const tr_ascend_empty_tiling *tiling = &outcome->plan.tiling.empty;
    if (tiling->a_total == 0) {
        say("Template", "Empty, because a kept axis has size 0. There is no output; one core starts and returns.");
        return;
    }
    say("Template", "Empty, because a reduced axis has size 0. The kernel only fills %s, in chunks of %" PRId64 ".",
        some(tiling->a_total, "output").text, tiling->a_ub_factor);
    say("Cores", "%s.",
        shares(tiling->a_big_core_cnt, tiling->a_big_core_loop_cnt, tiling->used_core_num - tiling->a_big_core_cnt,
               tiling->a_small_core_loop_cnt, "chunk")
            .text);
}

static void explain_traffic(const plan_outcome *outcome, cli_text work)
{
    const tr_ascend_assessment *assessment = &outcome->assessment;
    const int64_t idle = outcome->platform.cores - outcome->plan.block_dim;
    say("Copies", "A full tile arrives in %s of %s of %s.%s", some(assessment->copies_per_tile, "call").text,
        some(assessment->bursts_per_copy, "burst").text, some(assessment->burst_bytes, "byte").text,
        assessment->burst_bytes < outcome->platform.block_bytes && assessment->bursts_per_copy > 1
            ? " The last axis is shorter than a block, so padding wastes UB and bursts."
            : "");
    if (idle > 0)
        cli_append(&work, "; %" PRId64 " %s idle", idle, idle == 1 ? "is" : "are");
    const bool small = idle > 0 && assessment->balance * (double)assessment->busiest_core_bytes < 16384;
    cli_text needed = {""};
    if (outcome->plan.schedule_mode)
        cli_append(&needed, " The barrier would hang a model with fewer than %d cores.", (int)outcome->plan.block_dim);
    say("Cores", "%s. The busiest reads %s, so the balance is %.2f.%s%s", work.text,
        some(assessment->busiest_core_bytes, "byte").text, assessment->balance, needed.text,
        small ? " The input is too small to give every core the 16 KiB that a copy needs for full speed." : "");
}

static void explain_ub(const tr_ascend_ub_map *map, int64_t ub_bytes)
{
    say("UB", "%" PRId64 " of %" PRId64 " bytes are used%s", map->total_bytes, ub_bytes, map->region_count ? ":" : ".");
    for (int i = 0; i < map->region_count; i++) {
        const tr_ascend_region *region = &map->regions[i];
        printf("%*s  %-8s %d x %7" PRId64 "  ", MARGIN, "", region->name, region->count, region->bytes);
        for (int64_t drawn = 0; drawn < region->count * region->bytes * BAR_WIDTH; drawn += ub_bytes)
            putchar('#');
        putchar('\n');
    }
}

static void explain_cost(const tr_ascend_cost *cost)
{
    cli_text barrier = {""};
    if (cost->second_phase_us > 0)
        cli_append(&barrier, ", barrier and second phase %.1f", cost->second_phase_us);
    say("Model",
        "Cost %.1f: launch %.1f, shared memory %.1f overlapping the busiest core's %.1f%s. These are modelled "
        "microseconds for ranking plans, not measured time.",
        cost->total_us, cost->launch_us, cost->memory_us, cost->core_us, barrier.text);
}

static bool loses_integers(const tr_ascend_request *request)
{
    const tr_result_rule result = tr_describe_op(request->op)->result;
    if (tr_describe_dtype(request->dtype)->kind == TR_FLOATING || result == TR_GIVES_BOOL)
        return false;
    return tr_dtype_size(request->dtype) == 4 || result != TR_GIVES_ELEMENT;
}

void plan_explain(const plan_outcome *outcome)
{
    const tr_ascend_plan *plan = &outcome->plan;
    say("Method", "%s", tr_ascend_method_name(outcome->request.method));
    if (plan->tiling_key == TR_ASCEND_EMPTY)
        explain_empty(outcome);
    else if (plan->tiling_key == TR_ASCEND_DENSE)
        explain_traffic(outcome, explain_dense(outcome));
    else
        explain_traffic(outcome,
                        tr_ascend_has_tree(plan->tiling_key) ? explain_tree(outcome) : explain_branch(outcome));
    explain_ub(&outcome->assessment.ub, outcome->platform.ub_bytes);
    say("Workspace", "%" PRId64 " bytes, of which the kernel uses %" PRId64 " and the system the rest.",
        plan->workspace_bytes, plan->user_workspace_bytes);
    explain_cost(&outcome->assessment.cost);
    if (!outcome->assessment.has_kernel)
        say("Caution", "No kernel of tilereduce runs this plan.%s",
            loses_integers(&outcome->request) ? " One that computes in float32 is not exact for integers above 2^24."
                                              : "");
    char fields[TR_ASCEND_TEXT_BYTES];
    tr_ascend_format(plan, fields, sizeof fields);
    say("Fields", "%s", fields);
}
