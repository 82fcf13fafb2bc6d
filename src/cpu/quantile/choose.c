#include "cpu/quantile/choose.h"

#include "core/arithmetic.h"
#include "cpu/quantile/brackets.h"
#include "cpu/quantile/tuning.h"

/* Returns the size of even batches of at most `most` slices, which is a multiple of `unit` if there are several. */
static int64_t even_batch(int64_t slices, int64_t most, int64_t unit)
{
    return slices <= most ? slices : tr_min(most, tr_round_up(tr_ceil_div(slices, tr_ceil_div(slices, most)), unit));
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
    const int64_t comparison = format->key_bytes < 8 ? 2 : format->as_float64 ? 4 : 6;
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
    return is_large ? (int)tr_max(1, tr_min(job->threads, length * job->slices / (2 * TR_WORK_PER_THREAD))) : 1;
}

/* Sets the threads and the batch, and returns whether there are at most `most` brackets, and room for them. */
static bool plan_brackets(tr_group_plan *plan, int most)
{
    const tr_quantile_job *job = plan->job;
    const int64_t length = plan->positions.count;
    const int size = job->line_keys.element_bytes;
    const int64_t width = job->columns ? 2 * TR_COLUMNS_ROW_BYTES / size : 1;
    plan->threads = threads_for(job, length, width);
    const tr_bracket_sizes sizes = tr_size_brackets(job, length, plan->threads);
    const int64_t slice_bytes = length * size;
    if (sizes.brackets > most || sizes.keys > length / 2)
        return false;

    /* Large slices may take a twelfth of their size, and that includes a spare copy of the keys that are kept. */
    const bool is_large = slice_bytes > TR_LARGE_SLICE_BYTES;
    if (is_large && 2 * sizes.bytes > slice_bytes / 12)
        return false;
    const int64_t room = tr_max(TR_BRACKETS_BYTES, TR_FEW_SLICES * slice_bytes) * plan->threads;
    const int64_t each = sizes.bytes + 64 * (int64_t)job->quantiles.count;
    const int64_t wanted = plan->threads > 1 ? tr_max(width, 4 * (int64_t)plan->threads) : width;
    plan->batch = even_batch(job->slices, tr_max(1, tr_min(wanted, room / each)), 1);
    return true;
}

static bool suits_copies(const tr_quantile_job *job, int64_t length)
{
    const int64_t bytes = length * job->line_keys.key_bytes;
    const bool one_digit = job->line_keys.element_bytes <= 2;
    if (length < TR_SHORTEST_FOR_DIGITS)
        return true;
    if (job->quantiles.count >= TR_MANY_QUANTILES && !one_digit)
        return bytes <= TR_LARGE_SLICE_BYTES;
    return !one_digit && bytes <= TR_LARGEST_COPY_BYTES && length <= job->work / job->threads;
}

tr_group_plan tr_plan_group(const tr_quantile_job *job, int64_t group)
{
    const int64_t first = job->groups.starts[group];
    const int64_t length = job->groups.starts[group + 1] - first;
    tr_group_plan plan = {job, NULL, {job->groups.members, first, length}, group * job->slices, 1, 1};
    const bool can_copy = suits_copies(job, length);
    if (job->quantiles.weights) {
        plan.method = &tr_by_weights;
    } else if (suits_networks(job, length)) {
        plan.method = &tr_by_networks;
        plan.batch = batch_of_networks(job, length);
    } else if (length >= TR_SHORTEST_FOR_BRACKETS &&
               plan_brackets(&plan,
                             can_copy || job->line_keys.element_bytes <= 2 ? TR_FEW_BRACKETS : TR_MOST_BRACKETS)) {
        plan.method = &tr_by_brackets;
    } else if (can_copy) {
        plan.method = &tr_by_copies;
        plan.batch = batch_of_copies(job, length);
        plan.threads = 1;
    } else {
        plan.method = &tr_by_digits;
        plan.threads = threads_for(job, length, 1);
    }
    return plan;
}
