// Sweeps the two kernels over shapes, core counts and chips, against references in double.
#include "rms_norm.h"
#include "softmax.h"

#include <tilereduce/check.h>

#include <cmath>
#include <cstdio>

using namespace tilereduce::check;

namespace
{
template <typename T> std::vector<T> random_values(Random &random, size_t count)
{
    std::vector<T> values(count);
    for (T &value : values)
        value = static_cast<float>(random.uniform(-4, 4));
    return values;
}

Report check_softmax(Device &device, const Case &test)
{
    const auto rows = static_cast<uint32_t>(test.shape[0]), columns = static_cast<uint32_t>(test.shape[1]);
    Random random(test.seed);
    const std::vector<float> values = random_values<float>(random, test.elements());
    std::vector<double> expected(values.size());
    for (size_t first = 0; first < values.size(); first += columns) {
        double sum = 0;
        for (size_t i = first; i < first + columns; i++)
            sum += expected[i] = std::exp(double{values[i]});
        for (size_t i = first; i < first + columns; i++)
            expected[i] /= sum;
    }

    GM_ADDR x = device.input("x", values);
    GM_ADDR y = device.output<float>("y", values.size());
    const SoftmaxTiling tiling{rows, columns, static_cast<uint32_t>((rows + test.cores - 1) / test.cores)};
    device.launch(test.cores, [&] { softmax(x, y, tiling); });
    device.expect_read_once(x);
    device.expect_near<float>(y, expected, {1e-5, 0});
    return device.report();
}

Report check_rms_norm(Device &device, const Case &test)
{
    const auto rows = static_cast<uint32_t>(test.shape[0]), columns = static_cast<uint32_t>(test.shape[1]);
    const RowNormTiling tiling{rows, columns, 1.0f / static_cast<float>(columns), 1e-6f};
    Random random(test.seed);
    const std::vector<half> values = random_values<half>(random, test.elements());
    const std::vector<half> weights = random_values<half>(random, columns);
    std::vector<double> expected(values.begin(), values.end());
    for (size_t first = 0; first < values.size(); first += columns) {
        double squares = 0;
        for (size_t i = 0; i < columns; i++)
            squares += expected[first + i] * expected[first + i];
        for (size_t i = 0; i < columns; i++)
            expected[first + i] *= static_cast<float>(weights[i]) / std::sqrt(squares / columns + tiling.epsilon);
    }

    GM_ADDR x = device.input("x", values);
    GM_ADDR gamma = device.input("gamma", weights);
    GM_ADDR y = device.output<half>("y", values.size());
    device.launch(test.cores, [&] { rms_norm(x, gamma, y, tiling); });
    device.expect_written_once(y);
    device.expect_near<half>(y, expected, {1e-3, 1e-7});
    return device.report();
}

bool passes(const char *name, Report (*check)(Device &, const Case &), tr_ascend_chip chip)
{
    const tr_ascend_platform platform = tr_ascend_default_platform(chip);
    SweepOptions options;
    options.min_rank = options.max_rank = 2;
    options.max_elements = 8192; // Both kernels keep a whole row in UB. Raise this to see them run out.
    options.max_cores = platform.cores;
    const SweepResult result = sweep(options, [&](const Case &test) {
        Device device(platform);
        return check(device, test);
    });
    std::printf("%s on %s\n%s\n", name, tr_ascend_chip_name(chip), result.text().c_str());
    return result.ok();
}
} // namespace

int main()
{
    int failures = 0;
    for (const tr_ascend_chip chip : {TR_ASCEND_A2, TR_ASCEND_950})
        failures += !passes("softmax", check_softmax, chip) + !passes("rms_norm", check_rms_norm, chip);
    return failures == 0 ? 0 : 1;
}
