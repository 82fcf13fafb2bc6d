#include "cpu/run/partial.h"

#include <string.h>

#include "core/types.h"
#include "cpu/plan/tuning.h"
#include "runtime/fp_state.h"
#include "runtime/pool.h"

enum { COUNT_BYTES = sizeof(double), MERGED_AT_ONCE = 256 };

/* Tasks */

/* A function that handles a range of results. */
typedef void range_fn(void *context, tr_range results);

typedef struct sharing {
    range_fn *run;
    void *context;
    int64_t results, tasks;
} sharing;

static void run_share(void *context, int thread, int64_t task)
{
    (void)thread;
    const sharing *s = context;
    const tr_range share = tr_even_split(tr_ceil_div(s->results, TR_MAP_LENGTH), s->tasks, task);
    const int64_t first = share.first * TR_MAP_LENGTH;
    s->run(s->context, (tr_range){first, tr_min(share.count * TR_MAP_LENGTH, s->results - first)});
}

static void share_results(const tr_machine *machine, int64_t results, int bytes_each, range_fn *run, void *context)
{
    const int64_t bytes = results * bytes_each;
    const int threads = (int)tr_max(1, tr_min(machine->threads, bytes / TR_BYTES_PER_THREAD));
    const int64_t tasks_each = tr_max(1, tr_min(TR_MIN_TASKS_PER_THREAD, bytes / threads / TR_SMALL_TASK_BYTES));
    sharing s = {run, context, results, threads == 1 ? 1 : threads * tasks_each};
    const tr_fp_state callers = tr_fp_enter();
    tr_pool_reserve(threads);
    tr_pool_run(&(tr_job){.run = run_share,
                          .context = &s,
                          .tasks = s.tasks,
                          .threads = threads,
                          .schedule = machine->schedule,
                          .worth_waking = bytes >= TR_BYTES_TO_WAKE});
    tr_fp_leave(callers);
}

/* Merging */

static char *address_of(const tr_state_format *format, tr_states planes, int plane, int64_t result)
{
    return planes.data + plane * planes.plane_stride + result * tr_plane_bytes(format, plane);
}

/* Returns the planes from `first` on. A narrow last plane starts earlier than the others would put it, which the plane
 * stride can express because such a format has only two. */
static tr_states planes_from(const tr_state_format *format, tr_states planes, int64_t first)
{
    assert(format->planes <= 2 || format->last_plane_bytes == format->plane_bytes);
    return (tr_states){planes.data + first * format->plane_bytes,
                       planes.plane_stride - first * (format->plane_bytes - format->last_plane_bytes)};
}

static void copy_range(const tr_merging *m, int64_t held_first, int64_t later_first, int64_t count)
{
    for (int plane = 0; plane < m->format->planes; plane++)
        memcpy(address_of(m->format, m->held.planes, plane, held_first),
               address_of(m->format, m->later.planes, plane, later_first),
               (size_t)(count * tr_plane_bytes(m->format, plane)));
    if (!m->held.counts)
        return;
    tr_count *counts = (tr_count *)m->held.counts + held_first;
    if (m->later.counts)
        memcpy(counts, m->later.counts + later_first * COUNT_BYTES, (size_t)count * COUNT_BYTES);
    for (int64_t i = 0; !m->later.counts && i < count; i++)
        counts[i] = (double)m->later.elements;
}

void tr_merge_range(const tr_isa *isa, const tr_merging *merging, int64_t held_first, int64_t later_first,
                    int64_t count)
{
    const tr_merging *m = merging;
    assert(m->later.elements > 0 && (m->held.counts || !m->later.counts));
    if (m->held.elements == 0) {
        copy_range(m, held_first, later_first, count);
        return;
    }
    double equal_counts[MERGED_AT_ONCE];
    const bool spreads_count = m->held.counts && !m->later.counts;
    for (int64_t i = 0; spreads_count && i < tr_min(count, MERGED_AT_ONCE); i++)
        equal_counts[i] = (double)m->later.elements;

    tr_map_args args = {.count = (double)m->later.elements,
                        .partial = {.count = (double)m->held.elements, .index_offset = m->index_offset}};
    const int64_t at_once = spreads_count ? MERGED_AT_ONCE : m->held.counts ? TR_MAP_LENGTH : count;
    for (int64_t done = 0; done < count; done += at_once) {
        const int64_t length = tr_min(count - done, at_once);
        const tr_states target = planes_from(m->format, m->held.planes, held_first + done);
        const tr_states source = planes_from(m->format, m->later.planes, later_first + done);
        args.target_plane_stride = target.plane_stride;
        args.plane_stride = source.plane_stride;
        char *counts = m->held.counts ? m->held.counts + (held_first + done) * COUNT_BYTES : NULL;
        if (counts) {
            args.partial.counts = (const tr_count *)counts;
            args.counts = args.divisors =
                spreads_count ? equal_counts : (const tr_count *)m->later.counts + later_first + done;
        }
        isa->maps[m->format->merge](target.data, source.data, length, &args);
        if (counts)
            isa->maps[TR_MAP_merge_sum_f64](counts, (const char *)args.counts, length, &args);
    }
}

typedef struct whole_merging {
    const tr_isa *isa;
    const tr_merging *merging;
} whole_merging;

static void merge_share(void *context, tr_range results)
{
    const whole_merging *whole = context;
    tr_merge_range(whole->isa, whole->merging, results.first, results.first, results.count);
}

void tr_merge_partials(const tr_machine *machine, const tr_merging *merging, int64_t results)
{
    const int bytes_each = tr_planes_bytes(merging->format) + (merging->held.counts ? COUNT_BYTES : 0);
    share_results(machine, results, 2 * bytes_each, merge_share, &(whole_merging){machine->isa, merging});
}

/* Finalizing */

typedef struct finalizing {
    const tr_isa *isa;
    const tr_state_format *format;
    const tr_state_ending *ending;
    tr_partials held;
    int64_t results;
    char *output;
    _Atomic int64_t fewest;
} finalizing;

/* Sets what the outlet's maps divide by, given the counts in `args`. */
static void set_divisors(const tr_isa *isa, const tr_outlet *outlet, int64_t length, tr_map_args *args, double *room)
{
    args->divisor = outlet->by_count ? args->count : outlet->divisor;
    args->divisors = outlet->by_count ? args->counts : NULL;
    if (!outlet->divisor_map)
        return;
    isa->maps[outlet->divisor_map]((char *)room, args->counts ? (const char *)args->counts : (const char *)&args->count,
                                   args->counts ? length : 1, args);
    args->divisor = room[0];
    args->divisors = args->counts ? room : NULL;
}

/* Takes at most TR_MAP_LENGTH results. Returns whether the weights of some mean add up to 0. */
static bool run_outlet(const finalizing *f, const tr_outlet *outlet, tr_range results)
{
    _Alignas(TR_MAX_VECTOR_BYTES) char scratch[TR_CHAIN_SCRATCH_BYTES];
    double divisors[TR_MAP_LENGTH];
    bool inaccurate = false;
    tr_map_args args = f->ending->args;
    args.inaccurate = &inaccurate;
    bool weightless = false;
    if (f->format->holds_weights)
        args.weights.weightless = &weightless;
    args.plane_stride = f->held.planes.plane_stride;
    args.count = (double)f->held.elements;
    args.counts = f->held.counts ? (const tr_count *)f->held.counts + results.first : NULL;
    set_divisors(f->isa, outlet, results.count, &args, divisors);

    const int64_t size = (int64_t)tr_dtypes[outlet->dtype].size;
    const char *source = address_of(f->format, f->held.planes, outlet->plane, results.first);
    char *target = f->output + ((outlet->destination == TR_TO_SECOND_OUTPUT ? f->results : 0) + results.first) * size;
    tr_chain_run(outlet->chains, f->isa, target, source, results.count, &args, scratch);
    if (outlet->chains->length == 0)
        memcpy(target, source, (size_t)(results.count * size));
    return weightless;
}

static void finalize_share(void *context, tr_range results)
{
    finalizing *f = context;
    double least = (double)f->held.elements;
    for (int64_t done = 0; done < results.count; done += TR_MAP_LENGTH) {
        const tr_range part = {results.first + done, tr_min(results.count - done, TR_MAP_LENGTH)};
        for (int i = 0; i < f->ending->outlet_count; i++)
            least = run_outlet(f, &f->ending->outlets[i], part) ? 0 : least;
        if (f->held.counts)
            f->isa->maps[TR_MAP_fewest]((char *)&least, f->held.counts + part.first * COUNT_BYTES, part.count,
                                        &f->ending->args);
    }
    const int64_t fewest = least > 0 ? (int64_t)least : 0; /* A damaged state may hold any bits as a count. */
    int64_t now = atomic_load_explicit(&f->fewest, memory_order_relaxed);
    while ((f->held.counts || f->format->holds_weights) && fewest < now &&
           !atomic_compare_exchange_weak(&f->fewest, &now, fewest))
        continue;
}

int64_t tr_finalize_partials(const tr_machine *machine, const tr_state_format *format, const tr_state_ending *ending,
                             tr_partials held, int64_t results, char *output)
{
    assert(held.elements > 0);
    finalizing f = {machine->isa, format, ending, held, results, output, held.elements};
    share_results(machine, results, 2 * tr_planes_bytes(format), finalize_share, &f);
    return atomic_load_explicit(&f.fewest, memory_order_relaxed);
}
