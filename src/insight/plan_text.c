#include "insight/plan_text.h"

#include <inttypes.h>

#include "cpu/ops/kernel_facts.h"
#include "cpu/plan/tuning.h"
#include "insight/page.h"

/* Labels stand in a margin, and lines are short enough to need no wrapping. */
#define MORE "\n           "

typedef struct subject {
    const tr_request *request;
    const tr_problem *problem;
    const tr_plan *plan;
    const tr_explanation *figures;
} subject;

static void write_request(tr_page *page, const void *context)
{
    const subject *s = context;
    const tr_request *request = s->request;
    tr_print(page, "%s%s of %s (", request->weight_dtype ? "weighted " : "", tr_op_name(request->op),
             tr_dtype_name(request->dtype));
    for (int axis = 0; axis < request->rank; axis++)
        tr_print(page, "%s%" PRId64, axis ? ", " : "", request->shape[axis]);
    const int count = __builtin_popcountll(s->problem->reduced);
    tr_print(page, "%s) over %s", request->rank == 1 ? "," : "", count == 0 ? "no axes" : count == 1 ? "axis" : "axes");
    for (int axis = 0, written = 0; axis < request->rank; axis++)
        if (tr_has_axis(s->problem->reduced, axis))
            tr_print(page, "%s %d", written++ ? "," : "", axis);
}

static void write_pattern(tr_page *page, const subject *s)
{
    const tr_request *request = s->request;
    const bool ordered = s->plan->pass_count > 0 && tr_has_trait(tr_last_pass(s->plan), TR_ORDERED);
    int order[TR_MAX_RANK];
    const int count = tr_axes_in_memory_order(request->rank, request->shape, request->strides, order);
    tr_pattern pattern;
    tr_merge_axes(request->shape, s->problem->reduced, order, count, ordered, &pattern);
    tr_print(page, "\nPattern    In memory order, the axes merge into %s, kept (A) or reduced (R)%s",
             tr_count_phrase(pattern.count, "run").text, pattern.count ? ":" : ".");
    for (int i = 0; i < pattern.count; i++)
        tr_print(page, MORE "  %d  %c %12" PRId64, i, pattern.runs[i].reduced ? 'R' : 'A', pattern.runs[i].size);
    if (s->plan->results != s->problem->kept_count || s->plan->reduced_count != s->problem->reduced_count)
        tr_print(page, MORE "The input is broadcast, so it takes only %s of %s.",
                 tr_count_phrase(s->plan->results, "result").text,
                 tr_count_phrase(s->plan->reduced_count, "element").text);
}

static void write_template(tr_page *page, const subject *s)
{
    const tr_explanation *figures = s->figures;
    if (figures->combine_tasks > 0)
        tr_print(
            page,
            "\nTemplate   Group, because A alone makes too few tasks. Tasks share out R too, and store partial" MORE
            "results in slots of their own. Then %s them in the fixed order.",
            figures->combine_tasks <= tr_plan_rounds(s->plan) ? "one thread combines" : "several threads combine");
    else if (figures->tasks == 1)
        tr_print(page, "\nTemplate   Base, in one task.");
    else
        tr_print(page, "\nTemplate   Base: tasks share out A, and each finalizes its own results.");
}

static void write_level(tr_page *page, const tr_planned_pass *planned, int index)
{
    const tr_level *level = &planned->levels[index];
    const int64_t blocks = level->outputs / (level->subblocks * level->width);
    tr_print(page, MORE "  %-15s %s of ", tr_kernels[level->kernel].name, tr_count_phrase(blocks, "block").text);
    if (level->fold)
        tr_print(page, "%" PRId64 ", each folded to %" PRId64 " by shuffles", level->block, level->width);
    else if (level->along_rows)
        tr_print(page, "%" PRId64 ", each merged to 1 in registers", level->block);
    else
        tr_print(page, "%s by %" PRId64, tr_count_phrase(tr_ceil_div(level->block, level->width), "row").text,
                 level->width);
    if (level->whole_columns)
        tr_print(page, ", all read side by side");
    else if (level->turns > 1)
        tr_print(page, ", in %" PRId64 " turns", level->turns);
    if (level->subblocks > 1 || (!level->fold && level->tile_width < level->width))
        tr_print(page, ", in tiles of %" PRId64 " by %" PRId64, tr_ceil_div(level->subblock, level->width),
                 level->tile_width);
    if (tr_shared(planned, index))
        tr_print(page, ", to slots");
}

static void write_kernels(tr_page *page, const subject *s)
{
    for (int i = 0; i < s->plan->pass_count; i++) {
        const tr_planned_pass *planned = &s->plan->passes[i];
        const char *reading = s->plan->weighted && s->plan->weights.fused.kernel ? "read in place, with its weights"
                              : s->plan->weighted                                ? "weighted by tiles"
                              : planned->levels[0].direct                        ? "read in place"
                              : planned->levels[0].steps_over_gaps               ? "read in place, over gaps"
                              : planned->pass.staging.length                     ? "cast or masked by tiles"
                                                                                 : "packed by tiles";
        if (i == 0)
            tr_print(page, "\nKernels    The input is %s. Each level reduces every block to one row:", reading);
        else
            tr_print(page, MORE "For pass %d of %d (%s) it is %s:", i + 1, s->plan->pass_count, planned->pass.purpose,
                     reading);
        for (int level = 0; level < planned->level_count; level++)
            write_level(page, planned, level);
    }
}

static void write_cores(tr_page *page, const subject *s)
{
    static const char *const dealing[] = {[TR_BLOCK] = "each thread has one range of tasks",
                                          [TR_CYCLIC] = "tasks are dealt to the threads in turn",
                                          [TR_DYNAMIC] = "all threads take from one queue",
                                          [TR_STEAL] = "each thread starts on its own range, then helps slower ones"};
    const tr_explanation *figures = s->figures;
    const double bytes = (double)(s->plan->results * s->plan->reduced_count) * (double)tr_dtype_size(s->request->dtype);
    tr_print(page, "\nTasks      %s of %s%s", tr_count_phrase(figures->tasks, "task").text,
             figures->tasks > 1 ? "about " : "",
             tr_bytes_phrase(bytes * tr_plan_rounds(s->plan) / (double)figures->tasks).text);
    if (figures->combine_tasks > 0)
        tr_print(page, ", then %" PRId64 " to combine, in which no thread reads over %s", figures->combine_tasks,
                 tr_bytes_phrase((double)figures->combine_bytes).text);
    tr_print(page, ".\nThreads    %d of %d, with a balance of %.2f.", figures->threads, figures->cores,
             figures->balance);
    if (s->plan->threads < figures->cores)
        tr_print(page, " A thread pays only with %s of work or more.", tr_bytes_phrase(TR_BYTES_PER_THREAD).text);
    if (figures->threads > 1 && !s->plan->worth_waking)
        tr_print(page, MORE "So little work wakes sleeping threads only if the calls come in quick succession.");
    if (figures->threads > 1)
        tr_print(page, "\nSchedule   %s: %s.", tr_schedule_name(figures->schedule), dealing[figures->schedule]);
    tr_print(page, "\nWorkspace  %zu bytes: %td of scratch for each thread, and %zu of slots.\n",
             figures->workspace_bytes, s->plan->worker_bytes, figures->shared_bytes);
}

static void write_plan(tr_page *page, const void *context)
{
    const subject *s = context;
    write_request(page, s);
    tr_print(page, "\nchip cpu: %s with the %s instruction set\n", tr_count_phrase(s->figures->cores, "core").text,
             s->figures->isa);
    if (s->plan->results == 0) {
        tr_print(page, "\nTemplate   Empty, because a kept axis has size 0. There is nothing to compute.\n");
        return;
    }
    write_pattern(page, s);
    write_template(page, s);
    write_kernels(page, s);
    write_cores(page, s);
}

tr_status tr_write_request(const tr_request *request, const tr_problem *problem, char **text)
{
    return tr_write_page(write_request, &(subject){.request = request, .problem = problem}, text);
}

tr_status tr_write_plan(const tr_request *request, const tr_problem *problem, const tr_plan *plan,
                        const tr_explanation *figures, char **text)
{
    return tr_write_page(write_plan, &(subject){request, problem, plan, figures}, text);
}
