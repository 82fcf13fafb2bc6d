/* CUB does not run on the emulator, so it sits out every case of a rehearsed benchmark. */
#include "../../../bench/cuda/cub.h"

cudaError_t cub_reduce(cub_job *job)
{
    (void)job;
    return cudaErrorNotSupported;
}
