#include <cuda_runtime_api.h>

#include "../redirect.h"

/* Small allocations share a page. One that stays keeps the driver from mapping that page anew for every trial. */
void redirect_choose_device(long count)
{
    (void)count;
    static void *anchor;
    if (!anchor)
        cudaMalloc(&anchor, 1);
}
