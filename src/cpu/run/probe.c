#include "cpu/run/probe.h"

#include <string.h>

#include "cpu/run/tile.h"
#include "runtime/fp_state.h"

bool tr_probe(const tr_plan *plan, const tr_call *call, char *workspace)
{
    tr_worker worker;
    tr_start_worker(&worker, plan, 0, call->operands, workspace, 0);
    const tr_states keys = tr_states_of(&worker);

    /* The first row goes alone, since if that does not end early, few will. */
    tr_tile tile;
    tr_start_tile(&tile, &worker, 0, (tr_block_shape){1, plan->probed, 1}, keys);
    tr_read_input(&tile.source, &worker, worker.planned->input.origin);
    const tr_fp_state callers = tr_fp_enter();
    bool ended = tr_run_loop(&worker, 0, &tile);
    tile.blocks = plan->results;
    ended = ended && (plan->results == 1 || tr_run_loop(&worker, 0, &tile));
    tr_fp_leave(callers);
    if (ended)
        memcpy((char *)call->output + plan->output.origin, keys.data + keys.plane_stride,
               (size_t)plan->results * sizeof(int64_t));
    return ended;
}
