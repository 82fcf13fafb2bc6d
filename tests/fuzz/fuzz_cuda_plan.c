/* Any request is refused, or has CUDA passes that cover it and fit the GPU. */
#include "../cuda/passes.h"
#include "requests.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    choices c = {bytes, bytes + size};
    const tr_request r = choose_request(&c, 58);
    tr_cuda_machine machine = {.processors = 1 + choose_below(&c, 256)};
    machine.shared_bytes = (100 + choose_below(&c, 256)) << 10;
    tr_cuda_plan plan;
    size_t workspace_bytes = 0;
    if (succeeded(tr_cuda_plan_init(&plan, &r)) && plan.results > 0 &&
        succeeded(tr_cuda_plan_workspace(&plan, &machine, &workspace_bytes)))
        check_passes(&plan, &machine);
    free_request(&r);
    return 0;
}
