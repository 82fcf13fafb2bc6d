#include "cpu/run/positions.h"

#include <string.h>

#include "cpu/run/stage.h"

/* Origins repeat along an outermost axis that is kept, so those of one tile usually serve the next. */
static const int64_t *find_origins(tr_worker *worker, int64_t first, int64_t count)
{
    const tr_planned_pass *planned = worker->planned;
    const tr_layout *layout = &planned->positions.origins;
    const int64_t outputs = planned->levels->outputs;
    const tr_dim outermost = layout->dims[tr_max(layout->rank - 1, 0)];
    const int64_t period = outermost.stride == 0 ? outputs / outermost.size : outputs;
    char *origins = worker->scratch + planned->side + 2 * planned->side_bytes;
    tr_range *known = &worker->origins;
    first %= period;
    if (first < known->first || first + count > known->first + known->count) {
        *known = period <= count ? (tr_range){0, tr_min(period + count, outputs)} : (tr_range){first, count};
        tr_layout_number(layout, worker->plan->isa, known->first, known->count, origins);
    }
    return (const int64_t *)origins + (first - known->first);
}

void tr_locate(tr_worker *worker, int64_t first, int64_t count, tr_states target)
{
    const tr_planned_pass *planned = worker->planned;
    const tr_states source = tr_keys_and_rows(worker);
    tr_map_args args = planned->pass.args;
    args.plane_stride = source.plane_stride;
    args.target_plane_stride = target.plane_stride;
    args.positions.origins = find_origins(worker, first, count);
    if (tr_maps_take_mask(planned))
        args.input.mask = tr_stage_mask_bytes(worker, first, count);
    worker->plan->isa->maps[planned->pass.locate](target.data, source.data, count, &args);
}

void tr_lower_horizon(const tr_worker *worker, int64_t element)
{
    int64_t now = worker->horizon ? atomic_load_explicit(worker->horizon, memory_order_relaxed) : 0;
    while (element < now && !atomic_compare_exchange_weak(worker->horizon, &now, element))
        continue;
}

bool tr_is_past_horizon(const tr_worker *worker, int level, int64_t first)
{
    for (; level >= 0; level--) {
        const tr_level *at = &worker->planned->levels[level];
        const int64_t row = first / at->width;
        first = row / at->subblocks * at->block + row % at->subblocks * at->subblock;
    }
    return first > atomic_load_explicit(worker->horizon, memory_order_relaxed);
}

/* Such a state has the lowest key, and 0 in any other plane. */
void tr_fill_with_losers(const tr_level *level, tr_states target, int64_t count)
{
    const int size = tr_state_bytes(level);
    for (int plane = 0; plane < tr_kernels[level->accumulator].planes; plane++)
        memset(target.data + plane * target.plane_stride, 0, (size_t)(count * size));
    for (int64_t i = 1; i <= count; i++)
        ((uint8_t *)target.data)[i * size - 1] = 0x80;
}
