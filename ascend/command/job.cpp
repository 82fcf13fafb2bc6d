#include "job.h"

#include <tilereduce/kernels/reduce.h>

#include <cmath>

namespace tilereduce::check
{
namespace
{
template <typename Request> Request request_of(const Job &job)
{
    static const int no_axes = 0;
    Request request{};
    request.op = job.op;
    request.dtype = job.dtype;
    request.rank = static_cast<int>(job.shape.size());
    request.shape = job.shape.data();
    request.axes = job.axes.empty() ? &no_axes : job.axes.data();
    request.axis_count = static_cast<int>(job.axes.size());
    return request;
}

auto kernel_for(tr_dtype dtype)
{
    switch (dtype) {
    case TR_BOOL:
        return kernels::Reduce<bool>;
    case TR_FLOAT16:
        return kernels::Reduce<half>;
    case TR_BFLOAT16:
        return kernels::Reduce<bfloat16_t>;
    default:
        return kernels::Reduce<float>;
    }
}

// `length` values make each result.
double random_value(Random &random, tr_op op, double length, double centre)
{
    // About half of the results of any and all are decided by a single element.
    const bool rare = (op == TR_ANY || op == TR_ALL) && random.uniform(0, length) < 0.7;
    if (op == TR_ANY || op == TR_ALL)
        return rare == (op == TR_ANY) ? static_cast<double>(random.integer(1, 255)) : 0;
    // Few factors differ from 1 in size, so that a long product stays in range.
    if (op == TR_PROD)
        return (random.integer(0, 1) == 0 ? -1 : 1) * (random.uniform(0, length) < 20 ? random.uniform(0.5, 1.7) : 1);
    return centre + random.uniform(-1, 1);
}
} // namespace

tr_ascend_request Job::ascend_request() const
{
    auto request = request_of<tr_ascend_request>(*this);
    request.method = method;
    return request;
}

tr_request Job::cpu_request() const
{
    return request_of<tr_request>(*this);
}

int64_t Job::elements() const
{
    return Case{shape, {}, 1, 0}.elements();
}

bool has_kernel(tr_op op, tr_dtype dtype)
{
    if (op == TR_ANY || op == TR_ALL)
        return dtype == TR_BOOL;
    return (tr_describe_op(op)->traits & TR_ON_ASCEND) &&
           (dtype == TR_FLOAT32 || dtype == TR_FLOAT16 || dtype == TR_BFLOAT16);
}

Outcome run_job(const Job &job, const tr_ascend_plan &plan, const void *input)
{
    const size_t size = tr_dtype_size(job.dtype), output_bytes = plan.a_total * size;
    Device device(job.platform);
    uint8_t *x = device.input("x", input, job.elements() * size);
    uint8_t *y = device.output("y", output_bytes);
    uint8_t *workspace = device.workspace(plan.workspace_bytes);
    const auto kernel = kernel_for(job.dtype);
    const bool finished = device.launch(
        plan.block_dim, [&] { kernel(plan.tiling_key, job.op, plan, x, y, AscendC::GetUserWorkspace(workspace)); });
    device.expect_read_once(x);
    device.expect_written_once(y);
    const int64_t out_of_range = finished ? expect_cpu_result(device, job, plan, input, y) : 0;

    Outcome outcome{device.report(), {y, y + output_bytes}};
    if (out_of_range > 0)
        outcome.report.findings.push_back(
            {Severity::Warning, "range", "", 0, -1,
             std::to_string(out_of_range) + " of " + std::to_string(plan.a_total) +
                 " results differ from the CPU's on data whose partial results can leave float32's range",
             "scale the data; only the CPU engine recovers from overflow and underflow", 1});
    return outcome;
}

std::vector<uint8_t> random_input(const Job &job, int64_t outputs, uint64_t seed)
{
    Random random(~seed);
    std::vector<double> values(job.elements());
    if (values.empty())
        return {};
    const double length = static_cast<double>(values.size()) / static_cast<double>(outputs);
    // Values of one sign show padding with 0 in a max or min.
    const double centre = 1.5 * static_cast<double>(random.integer(-1, 1));
    for (double &value : values)
        value = random_value(random, job.op, length, centre);
    if (job.dtype != TR_BOOL && random.integer(0, 7) == 0)
        for (const double special : {HUGE_VAL, -HUGE_VAL, std::nan(""), -0.0})
            if (random.integer(0, 1) == 0)
                values[random.integer(0, job.elements() - 1)] = special;
    return from_doubles(job.dtype, values);
}
} // namespace tilereduce::check
