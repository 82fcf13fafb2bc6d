#include "job.h"

#include <tilereduce/kernels/reduce.h>

#include <cmath>
#include <cstring>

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
    case TR_INT8:
        return kernels::Reduce<int8_t>;
    case TR_UINT8:
        return kernels::Reduce<uint8_t>;
    case TR_INT16:
        return kernels::Reduce<int16_t>;
    case TR_INT32:
        return kernels::Reduce<int32_t>;
    case TR_INT64:
        return kernels::Reduce<int64_t>;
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
    // An index is only put to the test by ties.
    const double value = centre + random.uniform(-1, 1);
    return op == TR_ARGMAX || op == TR_ARGMIN ? std::round(value * length) / 4096 : value;
}

// Random bits, in which a seed may fix the top byte: extremes of one sign make sums carry, and narrow types tie.
std::vector<uint8_t> random_integers(Random &random, const Job &job)
{
    const size_t size = tr_dtype_size(job.dtype);
    const int64_t style = random.integer(0, 3);
    std::vector<uint8_t> bytes(job.elements() * size);
    for (size_t i = 0; i < bytes.size(); i += size) {
        const uint64_t bits = random.next() & (style == 1 ? 0x8101010101010101 : ~uint64_t{0});
        std::memcpy(&bytes[i], &bits, size);
        if (style >= 2)
            bytes[i + size - 1] = static_cast<uint8_t>((style == 2 ? 0x70 : 0x80) | (bytes[i + size - 1] & 0xf));
    }
    return bytes;
}

bool is_integer(tr_dtype dtype)
{
    const tr_dtype_kind kind = tr_describe_dtype(dtype)->kind;
    return kind == TR_SIGNED || kind == TR_UNSIGNED;
}
} // namespace

tr_ascend_request Job::ascend_request() const
{
    auto request = request_of<tr_ascend_request>(*this);
    request.method = method;
    request.schedule = schedule;
    request.combine = combine;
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

tr_dtype Job::result_type() const
{
    if (op == TR_SUM && is_integer(dtype))
        return dtype == TR_UINT8 ? TR_UINT64 : TR_INT64;
    return op == TR_ARGMAX || op == TR_ARGMIN ? TR_INT64 : dtype;
}

bool needs_dense(tr_op op, tr_dtype dtype)
{
    return is_integer(dtype) || op == TR_ARGMAX || op == TR_ARGMIN;
}

Outcome run_job(const Job &job, const tr_ascend_plan &plan, const void *input)
{
    const size_t size = tr_dtype_size(job.dtype), output_bytes = plan.a_total * tr_dtype_size(job.result_type());
    Device device(job.platform);
    device.set_rules("over-read=error");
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
    if (is_integer(job.dtype))
        return random_integers(random, job);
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
