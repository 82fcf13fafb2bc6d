#include "cpu/quantile/choose.h"

#include "core/arithmetic.h"
#include "cpu/quantile/brackets.h"
#include "cpu/quantile/tuning.h"

/* Returns the size of the fewest even batches of at most `most` slices. */
static int64_t even_batch(int64_t slices, int64_t most)
{
    return tr_ceil_div(slices, tr_ceil_div(slices, most));
}

/* Returns the slices that one thread can have while the others have as many, unless groups keep those busy. */
static int64_t slices_per_thread(const tr_quantile_job *job)
{
    return job->groups.count >= job->threads ? job->slices : tr_ceil_div(job->slices, job->threads);
}

/* Compares estimates of the cycles that each method takes. A network makes about n log2(n)^2 / 4 comparisons for each
 * stack, however few of its lanes are used. A selection has a fixed cost, and reads the keys more often for each
 * doubling of the quantiles. */
static bool suits_networks(const tr_quantile_job *job, int64_t length)
{
    if (length == 0 || length > TR_LONGEST_NETWORK || job->slices == 1)
        return false;
    const tr_key_format *format = &job->stack_keys;
    const int64_t stacks = tr_ceil_div(job->slices * format->key_bytes, job->isa->vector_bytes);
    const int64_t levels = tr_ceil_log2(length);
    const int64_t comparison = format->key_bytes < 8 ? 2 : format->as_float64 ? 3 : 4;
    const int64_t by_network = 400 + stacks * length * (2 + levels * levels * comparison / 16);
    const int64_t vectors = length * job->line_keys.key_bytes / job->isa->vector_bytes;
    const int64_t selection = (length <= 16 ? 100 : 100 * (levels - 3)) + 8 * vectors;
    return by_network < job->slices * selection * (2 + tr_ceil_log2(job->quantiles.count)) / 2;
}

static int64_t batch_of_networks(const tr_quantile_job *job, int64_t length)
{
    const tr_key_format *format = &job->stack_keys;
    const int64_t lanes = job->isa->vector_bytes / format->key_bytes;
    const int64_t in_cache = TR_STACKS_BYTES / format->key_bytes / tr_network_rows(length);
    const int64_t least = job->columns ? TR_STACKS_ROW_BYTES / format->element_bytes : lanes;
    const int64_t most = tr_min(tr_min(tr_max(in_cache, least), TR_MAP_LENGTH), job->slices);
    return tr_min(most, tr_round_up(slices_per_thread(job), lanes));
}

static int64_t batch_of_copies(const tr_quantile_job *job, int64_t length)
{
    const tr_key_format *format = &job->line_keys;
    if (job->slices == 1)
        return 1;
    const int64_t in_tile = TR_LINE_LENGTH / tr_max(length, TR_LINE_LENGTH / 16);
    const int64_t fitting = tr_max(TR_FEW_SLICES, TR_COPIED_BYTES / format->key_bytes / tr_max(length, 1));
    const int64_t columns = job->columns ? tr_min(TR_COLUMNS_ROW_BYTES / format->element_bytes, fitting) : 1;
    return tr_min(tr_max(in_tile, columns), slices_per_thread(job));
}

/* Has all the threads work on each batch if one thread would have too large a part of the job in it. */
static int threads_for(const tr_quantile_job *job, int64_t length, int64_t batch)
{
    const bool is_large = length * tr_min(batch, job->slices) > job->work / job->threads / 4;
    return is_large ? (int)tr_max(1, tr_min(job->threads, length * job->slices / TR_JOINT_WORK_PER_THREAD)) : 1;
}

/* The estimates below are picoseconds for each element, divided by the threads that the method can keep busy. They
 * were fitted to 4-byte keys and 32-byte vectors, and the vector loops scale with the keys in a vector. */
static int64_t in_vectors(const tr_quantile_job *job, int64_t time)
{
    return time * job->line_keys.key_bytes * 8 / job->isa->vector_bytes;
}

static int64_t time_of_copies(const tr_quantile_job *job, int64_t length)
{
    const int64_t bytes = length * job->line_keys.key_bytes;
    if (bytes > (job->quantiles.count < TR_MANY_QUANTILES ? TR_LARGEST_COPY_BYTES : TR_LARGE_SLICE_BYTES))
        return INT64_MAX;
    const int64_t in_cache = in_vectors(job, 330 + 200 * tr_ceil_log2(job->quantiles.count));
    const int64_t halves = 2 + (bytes > TR_COPIED_BYTES) + (job->columns && bytes > TR_COPIED_BYTES / 8);
    return in_cache * halves / 2 / tr_min(job->threads, job->work / length);
}

static int64_t time_of_digits(const tr_quantile_job *job, int64_t length)
{
    const int size = job->line_keys.element_bytes;
    const int64_t time = (size <= 2 ? 1600 : size == 4 ? 3000 : 5600) + (job->columns ? 2000 : 0);
    return length < TR_SHORTEST_FOR_DIGITS ? INT64_MAX : (time + 2 * job->quantiles.count) / job->threads;
}

/* Also sets the threads and the batch. */
static int64_t time_of_brackets(tr_group_plan *plan)
{
    const tr_quantile_job *job = plan->job;
    const int64_t length = plan->positions.count;
    const int size = job->line_keys.element_bytes;
    const int64_t width = job->columns ? 2 * TR_COLUMNS_ROW_BYTES / size : 1;
    plan->threads = threads_for(job, length, width);
    const tr_bracket_sizes sizes = tr_size_brackets(job, length, plan->threads);

    /* Large slices may take a twelfth of their size, and that includes a spare copy of the keys that are kept. */
    const int64_t slice_bytes = length * size;
    const int64_t most_bytes = slice_bytes > TR_LARGE_SLICE_BYTES ? slice_bytes / 12 / 2 : slice_bytes;
    if (sizes.brackets > TR_MOST_BRACKETS || sizes.bytes > most_bytes)
        return INT64_MAX;
    const int64_t room = tr_max(TR_BRACKETS_BYTES, TR_FEW_SLICES * slice_bytes) * plan->threads;
    const int64_t each = sizes.bytes + 64 * (int64_t)job->quantiles.count;
    const int64_t wanted = plan->threads > 1 ? tr_max(width, 4 * (int64_t)plan->threads) : width;
    plan->batch = even_batch(job->slices, tr_max(1, tr_min(wanted, room / each)));
    const int64_t time = in_vectors(job, 70 + 130 * sizes.brackets + 500 * sizes.keys / length);
    return time / tr_min(job->threads, job->work / tr_min(length, TR_JOINT_WORK_PER_THREAD));
}

tr_group_plan tr_plan_group(const tr_quantile_job *job, int64_t group)
{
    const int64_t first = job->groups.starts[group];
    const int64_t length = job->groups.starts[group + 1] - first;
    tr_group_plan plan = {job, &tr_by_weights, {job->groups.members, first, length}, group * job->slices, 1, 1};
    if (job->quantiles.weights)
        return plan;
    if (suits_networks(job, length)) {
        plan.method = &tr_by_networks;
        plan.batch = batch_of_networks(job, length);
        return plan;
    }
    if (length >= TR_SHORTEST_FOR_BRACKETS) {
        const int64_t by_copies = time_of_copies(job, length);
        const int64_t by_digits = time_of_digits(job, length);
        tr_group_plan bracketed = plan;
        bracketed.method = &tr_by_brackets;
        if (time_of_brackets(&bracketed) < tr_min(by_copies, by_digits))
            return bracketed;
        if (by_digits < by_copies) {
            plan.method = &tr_by_digits;
            plan.threads = threads_for(job, length, 1);
            return plan;
        }
    }
    plan.method = &tr_by_copies;
    plan.batch = batch_of_copies(job, length);
    return plan;
}
