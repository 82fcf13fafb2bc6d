// One reduction by the project's kernels, under the checker, against the CPU engine.
#ifndef TILEREDUCE_CHECK_COMMAND_JOB_H
#define TILEREDUCE_CHECK_COMMAND_JOB_H

#include <tilereduce/check.h>

namespace tilereduce::check
{
struct Job {
    tr_ascend_platform platform;
    tr_ascend_method method;
    tr_op op;
    tr_dtype dtype;
    std::vector<int64_t> shape;
    std::vector<int> axes;
    tr_schedule schedule = TR_DEFAULT_SCHEDULE;
    tr_ascend_combine combine = TR_ASCEND_FLAT_COMBINE;

    // Both point into the job.
    tr_ascend_request ascend_request() const;
    tr_request cpu_request() const;

    int64_t elements() const;
    tr_dtype result_type() const;
};

struct Outcome {
    Report report;
    std::vector<uint8_t> output;
};

// Whether some kernel has this operator and type on this chip. If not, tr_last_error() says which there are.
inline bool has_kernel(tr_op op, tr_dtype dtype, tr_ascend_chip chip = TR_ASCEND_950)
{
    return tr_ascend_check_kernel(chip, op, dtype) == TR_OK;
}

// Whether the kernel works in integers or keeps an index, which only the Dense template does.
bool needs_dense(tr_op op, tr_dtype dtype);

// `input` is dense, in C order and the machine's byte order.
Outcome run_job(const Job &job, const tr_ascend_plan &plan, const void *input);

// Seeded input on which a lost, repeated or wrongly padded element is likely to change the result.
std::vector<uint8_t> random_input(const Job &job, int64_t outputs, uint64_t seed);

// Adds an error to the device's report unless `output` is exact, or for a float result what float32 allows. Returns how
// many results were let off because an intermediate value may have left float32's range.
int64_t expect_cpu_result(Device &device, const Job &job, const tr_ascend_plan &plan, const void *input,
                          const uint8_t *output);
} // namespace tilereduce::check

#endif
