// What the command line fixes. A single check takes defaults for the rest, and a sweep varies them.
#ifndef TILEREDUCE_CHECK_COMMAND_CHOICES_H
#define TILEREDUCE_CHECK_COMMAND_CHOICES_H

#include "job.h"

#include <optional>

namespace tilereduce::check
{
// Zero stands for not given.
struct Choices {
    tr_op op = TR_NO_OP;
    tr_dtype dtype = TR_NO_DTYPE;
    tr_ascend_chip chip = TR_ASCEND_NO_CHIP;
    std::optional<tr_ascend_method> method;
    tr_schedule schedule = TR_DEFAULT_SCHEDULE;
    std::optional<tr_ascend_combine> combine;
    int64_t cores = 0, ub_bytes = 0;

    tr_ascend_platform platform() const
    {
        tr_ascend_platform chosen = tr_ascend_default_platform(chip);
        chosen.cores = cores != 0 ? cores : chosen.cores;
        chosen.ub_bytes = ub_bytes != 0 ? ub_bytes : chosen.ub_bytes;
        return chosen;
    }

    // The job has no axes yet.
    Job job(tr_op job_op, tr_dtype job_dtype, const std::vector<int64_t> &shape) const
    {
        return {platform(), method.value_or(TR_ASCEND_BALANCED),     job_op, job_dtype, shape, {},
                schedule,   combine.value_or(TR_ASCEND_FLAT_COMBINE)};
    }
};

// Prints the result, and returns the exit status.
int sweep_kernels(const Choices &choices, int64_t cases, uint64_t seed);
} // namespace tilereduce::check

#endif
