#include "cpu/run/repeats.h"

#include "cpu/plan/tuning.h"
#include "runtime/pool.h"

typedef struct copying {
    const tr_plan *plan;
    char *output, *scratch;
    tr_layout from, to;
    int64_t count, tasks;
} copying;

static void copy_part(void *context, int thread, int64_t task)
{
    const copying *c = context;
    const tr_plan *plan = c->plan;
    tr_staging *room = (tr_staging *)(c->scratch + thread * plan->worker_bytes + plan->staging);
    const tr_range range = tr_even_split(c->count, c->tasks, task);
    const int64_t at_once = TR_MAP_LENGTH * 8 / c->to.element_bytes;
    for (int64_t done = 0; done < range.count; done += at_once) {
        const int64_t count = tr_min(range.count - done, at_once);
        tr_layout_gather(&c->from, plan->isa, c->output, range.first + done, count, room->elements);
        tr_layout_scatter(&c->to, plan->isa, c->output, range.first + done, count, room->elements);
    }
}

/* Describes the copy from index 0 along `axis` to every other index. Repeated axes further out are copied later, so
 * only their index 0 is included. */
static void lay_out_copy(copying *c, const tr_repeats *repeats, int axis, int size)
{
    tr_layout_start(&c->from, size, false);
    tr_layout_start(&c->to, size, false);
    c->count = 1;
    for (int d = 0; d < repeats->rank; d++) {
        tr_dim dim = repeats->dims[d];
        if (d > axis && tr_has_axis(repeats->repeated, d))
            continue;
        dim.size -= d == axis;
        tr_layout_wrap(&c->from, (tr_dim){dim.size, d == axis ? 0 : dim.stride}, false);
        tr_layout_wrap(&c->to, dim, false);
        c->count *= dim.size;
    }
    c->to.origin = repeats->dims[axis].stride;
    tr_layout_read_exactly(&c->from);
}

void tr_repeat_results(const tr_plan *plan, char *output, char *scratch)
{
    const int size = plan->output.element_bytes;
    copying c = {.plan = plan, .output = output, .scratch = scratch};
    for (tr_axis_set left = plan->repeats.repeated; left; left &= left - 1) {
        lay_out_copy(&c, &plan->repeats, __builtin_ctzll(left), size);
        c.tasks = tr_max(1, tr_min(plan->threads, c.count * size / TR_BYTES_PER_THREAD));
        tr_pool_run(&(tr_job){.run = copy_part,
                              .context = &c,
                              .tasks = c.tasks,
                              .threads = plan->threads,
                              .worth_waking = plan->worth_waking});
    }
}
