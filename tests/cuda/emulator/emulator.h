/* A GPU on the host. It stands in for the few calls of the CUDA runtime that the library makes, and runs the real
 * kernel source with each thread of a block as a fiber. Work is done as soon as it is queued.
 *
 * It aborts on what would go wrong on a GPU: a misaligned access, one outside an allocation or a block's shared memory,
 * two threads at the same shared byte with no barrier between them, or a barrier that some threads miss. Bytes that a
 * copy has not been waited for hold rubbish. It knows nothing of speed, or of what nvcc makes of the source. */
#ifndef TESTS_CUDA_EMULATOR_H
#define TESTS_CUDA_EMULATOR_H

#include "cuda/pass.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What tests may change, and what they may look at. */
typedef struct emulated_gpu {
    int processors, capability;
    size_t largest_allocation;
    bool last_block_only; /* so that a test can afford a huge tensor */
    bool capturing, peer_access;

    bool has_context;    /* whether the thread has chosen a device; until it has, `device` is 0 */
    int started_devices; /* bit i is set once a context has been made on device i */
    int device, launch_device;
    long launches, waits, allocations;
    void *stream; /* of the latest launch */
} emulated_gpu;

extern emulated_gpu emulated;

/* For the runtime. A kernel takes its pass by reference, which is passed as a pointer is. */
typedef void emulated_kernel(const tr_cuda_pass *pass);
void emulator_run(emulated_kernel *kernel, const tr_cuda_pass *pass, uint32_t blocks, uint32_t shared_bytes);
void emulator_require(bool condition, const char *failure);
void emulator_check_global(const void *address, size_t bytes);

/* For the kernels. */
uint32_t thread_index(void);
uint32_t block_index(void);
void barrier(void);
bool barrier_any(bool vote);
uint32_t shared_address(uint32_t offset);
void *emulator_touch_shared(uint32_t address, size_t bytes, bool writes);
void emulator_start_copy(uint32_t address, const char *source, size_t bytes);
void finish_copies(void);
float float_of_half(uint16_t bits);
uint16_t half_of_float(float value);

#ifdef __cplusplus
}
#endif

#endif
