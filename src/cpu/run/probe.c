#include "cpu/run/probe.h"

#include <string.h>

#include "runtime/fp_state.h"

bool tr_probe(const tr_plan *plan, const char *input, char *output, char *scratch)
{
    const tr_planned_pass *planned = plan->passes;
    const tr_kernel_loops *loops = plan->isa->kernels[planned->pass.kernel];
    char *keys = scratch + plan->states;

    /* A search reads only these fields. The first row goes alone, since if that does not end early, few will. */
    tr_tile tile;
    tile.source = (tr_source){.data = input + planned->input.origin, .key = &planned->pass.args.key};
    tile.target = (tr_states){keys, plan->states_bytes};
    tile.blocks = 1;
    tile.block_stride = planned->levels->block_stride;
    tile.rows = plan->probed;
    tile.leaves_before = 0;
    const tr_fp_state callers = tr_fp_enter();
    bool ended = loops->columns(&tile);
    tile.blocks = plan->results;
    ended = ended && (plan->results == 1 || loops->columns(&tile));
    tr_fp_leave(callers);
    if (ended)
        memcpy(output + plan->output.origin, keys + plan->states_bytes, (size_t)plan->results * sizeof(int64_t));
    return ended;
}
