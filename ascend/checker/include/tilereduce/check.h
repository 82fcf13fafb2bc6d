// Runs an Ascend C kernel on the host and reports what would go wrong on a chip.
//
//     Device device(tr_ascend_default_platform(TR_ASCEND_950));
//     GM_ADDR x = device.input("x", values);
//     GM_ADDR y = device.output<float>("y", rows);
//     device.launch(8, [&] { my_kernel(x, y, tiling); });
//     device.expect_near<float>(y, expected, {1e-5, 1e-7});
//     std::fputs(device.report().text().c_str(), stdout);
//
// Faults of the kernel go into the report. Misuse of this interface throws std::invalid_argument, and a lack of memory
// std::bad_alloc. One thread uses a Device at a time; separate Devices may run at once.
#ifndef TILEREDUCE_CHECK_H
#define TILEREDUCE_CHECK_H

#include <tilereduce/ascend.h>
#include <tilereduce/checker/runtime.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace tilereduce::check
{
enum class Severity { Warning, Error };

struct Finding {
    Severity severity;
    std::string rule; // such as "pipe-hazard"
    std::string file; // empty if no line is to blame
    int line;
    int core; // the first to meet it, or -1
    std::string message, cure;
    int64_t count; // how often this line broke this rule
};

struct Traffic {
    int64_t copies = 0, bursts = 0, bytes = 0;
    int64_t shortest_burst = 0, longest_burst = 0;
};

struct CoreSummary {
    Traffic in, out;
    int64_t vector_calls = 0;
    int64_t vector_repeats = 0; // of 256 bytes
    int64_t peak_ub_bytes = 0;
};

struct Report {
    std::vector<Finding> findings;
    std::vector<CoreSummary> cores; // summed over the launches

    // True if there are no errors. Warnings pass.
    bool ok() const;

    // The findings, in the form of a compiler's diagnostics.
    std::string text() const;

    // A table of the work of each core.
    std::string summary() const;
};

// A result passes if |actual - expected| <= absolute + relative * |expected|, or both are NaN or the same infinity.
struct Tolerance {
    double relative = 0, absolute = 0;
};

namespace detail
{
struct Machine;
class Program;
} // namespace detail

// One chip and its global memory. Addresses last as long as the Device, and the host may read through them.
class Device
{
public:
    explicit Device(const tr_ascend_platform &platform);
    ~Device();

    // Changes the level of rules, as in "banned=warning,race=off,over-read=error". A new Device starts from the
    // environment variable TILEREDUCE_CHECK_RULES, which has the same form.
    void set_rules(const std::string &rules);

    // A copy of the data, which kernels may only read.
    uint8_t *input(const std::string &name, const void *data, size_t bytes);
    template <typename T> uint8_t *input(const std::string &name, const std::vector<T> &values)
    {
        return input(name, values.data(), values.size() * sizeof(T));
    }

    // A copy that kernels may also change.
    uint8_t *in_out(const std::string &name, const void *data, size_t bytes);

    // Memory whose every byte kernels must write.
    uint8_t *output(const std::string &name, size_t bytes);
    template <typename T> uint8_t *output(const std::string &name, size_t count)
    {
        return output(name, count * sizeof(T));
    }

    // Unwritten memory. For a kernel that calls GetUserWorkspace, `bytes` includes the system's part.
    uint8_t *workspace(size_t bytes);

    // Runs `kernel` once for each block, one block at a time. A fault that would stop the chip ends the launch, and
    // later launches and expectations are skipped. Returns false in that case.
    bool launch(int64_t blocks, const std::function<void()> &kernel, uint64_t tiling_key = 0);

    // Each of these adds an error to the report if the launches so far did not meet it.
    void expect_read_once(const uint8_t *tensor);
    void expect_written_once(const uint8_t *tensor);
    template <typename T>
    void expect_near(const uint8_t *tensor, const std::vector<double> &expected, const Tolerance &tolerance)
    {
        expect_near(tensor, detail::type_of<T>(), expected,
                    [&](size_t i) { return tolerance.absolute + tolerance.relative * __builtin_fabs(expected[i]); });
    }

    // The same, with a bound on the error of each element.
    void expect_near(const uint8_t *tensor, tr_dtype type, const std::vector<double> &expected,
                     const std::function<double(size_t)> &bound);

    Report report() const;

private:
    friend class detail::Program;
    std::unique_ptr<detail::Machine> machine_;
};

// Converts between doubles and dense elements of any type, rounding to the nearest.
std::vector<double> to_doubles(tr_dtype type, const void *elements, size_t count);
std::vector<uint8_t> from_doubles(tr_dtype type, const std::vector<double> &values);

// The same numbers on every platform, unlike the standard distributions.
class Random
{
public:
    explicit Random(uint64_t seed) : state_(seed) {}

    uint64_t next();
    int64_t integer(int64_t low, int64_t high); // both included
    double uniform(double low, double high);

private:
    uint64_t state_;
};

struct Case {
    std::vector<int64_t> shape;
    std::vector<int> axes; // some of the shape's, for kernels that take axes
    int64_t cores;
    uint64_t seed; // for the data and any other choices; shrinking keeps it

    int64_t elements() const;
    std::string text() const;
};

struct SweepOptions {
    int64_t cases = 100;
    uint64_t seed = 1;
    int min_rank = 1, max_rank = 4;
    int64_t max_elements = 1 << 18;
    int64_t min_cores = 1, max_cores = 72;
    bool empty_tensors = false;
};

struct SweepResult {
    int64_t cases = 0, failures = 0;
    Case smallest{}; // of the failures, shrunk for as long as it still fails
    Report report;   // of that case; with no failures, each warning that any case drew

    bool ok() const { return failures == 0; }
    std::string text() const;
};

// Checks seeded shapes and core counts, with many sizes next to the edges of blocks, repeats and core counts.
SweepResult sweep(const SweepOptions &options, const std::function<Report(const Case &)> &check);
} // namespace tilereduce::check

#endif
