// What a kernel's result may be: the CPU engine's in float64, give or take float32's error, rounded to the output type.
// Integers and indices must be the engine's, bit for bit.
#include "core/arithmetic.h"
#include "job.h"

#include <cfloat>
#include <cmath>
#include <cstring>
#include <stdexcept>

namespace tilereduce::check
{
namespace
{
constexpr double kRoundoff = FLT_EPSILON / 2;

// Beyond log2 of the length: up to 4 levels for the padding of a short last axis, 1 each for the tile, the cache tree
// and the groups not being powers of two, and 2 for a mean's scale.
constexpr int kExtraLevels = 9;

std::vector<double> reduce_on_cpu(tr_request request, const void *input, int64_t outputs)
{
    const bool widens = request.op == TR_SUM || request.op == TR_MEAN || request.op == TR_PROD;
    const tr_dtype result_type = widens ? TR_FLOAT64 : request.dtype;
    // The kernels give an empty max or min the identity, where the engine would refuse.
    std::vector<uint8_t> identity;
    if (request.op == TR_MAX || request.op == TR_MIN) {
        identity = from_doubles(request.dtype, {request.op == TR_MAX ? -HUGE_VAL : HUGE_VAL});
        request.initial = identity.data();
    }
    request.cast_to = widens ? TR_FLOAT64 : TR_NO_DTYPE;
    std::vector<uint8_t> results(outputs * tr_dtype_size(result_type));
    if (tr_reduce(&request, input, nullptr, results.data()) != TR_OK)
        throw std::runtime_error(tr_last_error());
    return to_doubles(result_type, results.data(), outputs);
}

// For each result, the sum of `measure` over its finite elements.
template <typename Measure>
std::vector<double> total(const Job &job, const void *input, int64_t outputs, Measure measure)
{
    constexpr size_t kBatch = 4096;
    std::vector<float> measures(job.elements());
    for (size_t done = 0; done < measures.size(); done += kBatch) {
        const auto *batch = static_cast<const uint8_t *>(input) + done * tr_dtype_size(job.dtype);
        float *next = &measures[done];
        for (const double value : to_doubles(job.dtype, batch, std::min(kBatch, measures.size() - done)))
            *next++ = std::isfinite(value) ? measure(std::fabs(static_cast<float>(value))) : 0;
    }
    tr_request request = job.cpu_request();
    request.op = TR_SUM;
    request.dtype = TR_FLOAT32;
    return reduce_on_cpu(request, measures.data(), outputs);
}

struct Leeway {
    std::vector<double> error;
    std::vector<bool> may_leave_range;
};

Leeway leeway_of(const Job &job, const tr_ascend_plan &plan, const void *input, const std::vector<double> &exact)
{
    const int64_t outputs = plan.a_total, length = job.elements() / outputs;
    Leeway leeway{std::vector<double>(outputs), std::vector<bool>(outputs)};
    if (length > 0 && job.op == TR_PROD) {
        // Every multiplication rounds, in whatever order.
        const double relative = std::expm1(static_cast<double>(length) * kRoundoff);
        const auto up = total(job, input, outputs, [](float x) { return x > 1 ? std::log2(x) : 0; });
        const auto down = total(job, input, outputs, [](float x) { return x > 0 && x < 1 ? std::log2(x) : 0; });
        for (int64_t i = 0; i < outputs; i++) {
            leeway.error[i] = std::isfinite(exact[i]) ? relative * std::fabs(exact[i]) : 0;
            leeway.may_leave_range[i] = up[i] > FLT_MAX_EXP - 1 || down[i] < FLT_MIN_EXP;
        }
    } else if (length > 0 && (job.op == TR_SUM || job.op == TR_MEAN)) {
        // The branches fold their chunks one after another.
        const bool is_branch =
            plan.tiling_key == TR_ASCEND_AR_COLUMN_SPLIT || plan.tiling_key == TR_ASCEND_ARA_ROW_SPLIT;
        const int64_t folds = is_branch ? plan.tiling.branch.r_chunk_cnt - 1 : 0;
        const double relative = static_cast<double>(tr_ceil_log2(length) + kExtraLevels + folds) * kRoundoff;
        const double scale = job.op == TR_MEAN ? 1 / static_cast<double>(length) : 1;
        const auto magnitude = total(job, input, outputs, [](float x) { return x; });
        for (int64_t i = 0; i < outputs; i++) {
            leeway.error[i] = relative * magnitude[i] * scale;
            leeway.may_leave_range[i] = magnitude[i] * (1 + relative) > FLT_MAX;
        }
    }
    return leeway;
}

std::vector<double> rounded(tr_dtype type, std::vector<double> values, const std::vector<double> &error, int sign)
{
    for (size_t i = 0; i < values.size(); i++)
        values[i] += sign * error[i];
    return to_doubles(type, from_doubles(type, values).data(), values.size());
}

void expect_same_bits(Device &device, const Job &job, int64_t outputs, const void *input, const uint8_t *output)
{
    const tr_dtype type = job.result_type();
    const size_t size = tr_dtype_size(type);
    tr_request request = job.cpu_request();
    // The kernels give an empty max or min the identity: the lowest integer, or its complement.
    const uint64_t lowest = job.dtype == TR_UINT8 ? 0 : uint64_t{1} << (8 * size - 1);
    const uint64_t identity = job.op == TR_MAX ? lowest : ~lowest;
    if (job.op == TR_MAX || job.op == TR_MIN)
        request.initial = &identity;
    std::vector<uint8_t> exact(outputs * size);
    if (tr_reduce(&request, input, nullptr, exact.data()) != TR_OK)
        throw std::runtime_error(tr_last_error());

    // The device compares doubles, so a wrong 64-bit integer that rounds to the right one is set a step apart.
    std::vector<double> expected = to_doubles(type, exact.data(), outputs);
    const std::vector<double> actual = to_doubles(type, output, outputs);
    for (size_t i = 0; i < expected.size(); i++)
        if (expected[i] == actual[i] && std::memcmp(&exact[i * size], output + i * size, size) != 0)
            expected[i] = std::nextafter(expected[i], HUGE_VAL);
    device.expect_near(output, type, expected, [](size_t) { return 0.0; });
}
} // namespace

int64_t expect_cpu_result(Device &device, const Job &job, const tr_ascend_plan &plan, const void *input,
                          const uint8_t *output)
{
    if (plan.a_total == 0)
        return 0;
    if (needs_dense(job.op, job.dtype)) {
        expect_same_bits(device, job, plan.a_total, input, output);
        return 0;
    }
    std::vector<double> expected = reduce_on_cpu(job.cpu_request(), input, plan.a_total);
    const Leeway leeway = leeway_of(job, plan, input, expected);
    const std::vector<double> least = rounded(job.dtype, expected, leeway.error, -1);
    const std::vector<double> most = rounded(job.dtype, expected, leeway.error, 1);
    const std::vector<double> actual = to_doubles(job.dtype, output, plan.a_total);

    // Rounding is monotonic, so the results that are allowed are a range. Those outside it are left to be reported.
    int64_t let_off = 0;
    for (size_t i = 0; i < actual.size(); i++) {
        const bool allowed =
            std::isnan(actual[i]) ? std::isnan(expected[i]) : actual[i] >= least[i] && actual[i] <= most[i];
        let_off += !allowed && leeway.may_leave_range[i];
        if (allowed || leeway.may_leave_range[i])
            expected[i] = actual[i];
    }
    device.expect_near(output, job.dtype, expected, [&](size_t i) { return leeway.error[i]; });
    return let_off;
}
} // namespace tilereduce::check
