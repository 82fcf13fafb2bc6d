// Seeded cases, and the search for the smallest that fails.
#include "text.h"

#include <tilereduce/check.h>

#include <algorithm>
#include <stdexcept>

namespace tilereduce::check
{
using detail::join;

namespace
{
// Shrinking stops after this many runs, however far it has come.
constexpr int kMaxShrinkRuns = 400;

template <typename T> std::string list_text(const std::vector<T> &values)
{
    std::string text;
    for (const T value : values)
        text += join({text.empty() ? "" : ",", value});
    return text;
}

int64_t log_uniform(Random &random, int64_t most)
{
    int bits = 0;
    while (most >> (bits + 1) != 0)
        bits++;
    const int64_t low = int64_t{1} << random.integer(0, bits);
    return random.integer(low, std::min(most, 2 * low - 1));
}

int64_t draw_size(Random &random, int64_t most, int64_t cores)
{
    const int64_t size = log_uniform(random, most);
    if (random.integer(0, 1) == 0)
        return size;
    const int64_t units[] = {8, 16, 32, 64, 128, 255, 256, 2048, cores};
    const int64_t unit = units[random.integer(0, std::size(units) - 1)];
    const int64_t near_edge = std::max<int64_t>(size / unit, 1) * unit + random.integer(-1, 1);
    return near_edge >= 1 && near_edge <= most ? near_edge : size;
}

Case draw_case(Random &random, const SweepOptions &options)
{
    Case drawn{{}, {}, random.integer(options.min_cores, options.max_cores), random.next() >> 33};
    const int64_t rank = random.integer(options.min_rank, options.max_rank);
    int64_t room = options.max_elements;
    for (int64_t i = 0; i < rank; i++) {
        // Keeping 2 for each later axis lets high ranks survive the removal of unit axes.
        const int64_t size =
            draw_size(random, std::max(std::min<int64_t>(room, 3), room >> (rank - 1 - i)), drawn.cores);
        drawn.shape.insert(drawn.shape.begin() + random.integer(0, i), size);
        room /= size;
    }
    if (options.empty_tensors && rank > 0 && random.integer(0, 24) == 0)
        drawn.shape[random.integer(0, rank - 1)] = 0;
    // Alternating axes do not merge, which makes the deepest loops.
    const bool alternate = random.integer(0, 2) == 0;
    const int64_t parity = random.integer(0, 1);
    for (int axis = 0; axis < rank; axis++)
        if ((alternate ? axis % 2 : random.integer(0, 1)) == parity)
            drawn.axes.push_back(axis);
    return drawn;
}

std::vector<Case> simpler_cases(const Case &from, const SweepOptions &options)
{
    std::vector<Case> cases;
    const auto lower = [&](int64_t value, int64_t least, const auto &set) {
        for (int64_t step = value - least; step > 0; step /= 2) {
            cases.push_back(from);
            set(cases.back(), value - step);
        }
    };
    const auto rank = static_cast<int>(from.shape.size());
    for (int axis = 0; axis < rank && rank > options.min_rank; axis++) {
        Case &dropped = cases.emplace_back(Case{from.shape, {}, from.cores, from.seed});
        dropped.shape.erase(dropped.shape.begin() + axis);
        for (const int other : from.axes)
            if (other != axis)
                dropped.axes.push_back(other - (other > axis));
    }
    lower(from.cores, options.min_cores, [](Case &changed, int64_t cores) { changed.cores = cores; });
    for (int axis = 0; axis < rank; axis++)
        lower(from.shape[axis], 1, [axis](Case &changed, int64_t size) { changed.shape[axis] = size; });
    return cases;
}

void shrink(SweepResult &result, const SweepOptions &options, const std::function<Report(const Case &)> &check)
{
    int runs = 0;
    for (bool shrunk = true; shrunk;) {
        shrunk = false;
        for (const Case &simpler : simpler_cases(result.smallest, options)) {
            if (runs++ >= kMaxShrinkRuns)
                return;
            Report report = check(simpler);
            shrunk = !report.ok();
            if (shrunk) {
                result.smallest = simpler;
                result.report = std::move(report);
                break;
            }
        }
    }
}

void add_new_warnings(Report &into, const Report &from)
{
    for (const Finding &finding : from.findings) {
        const auto same = [&](const Finding &known) {
            return known.line == finding.line && known.rule == finding.rule && known.file == finding.file;
        };
        const auto known = std::find_if(into.findings.begin(), into.findings.end(), same);
        if (known == into.findings.end())
            into.findings.push_back(finding);
        else
            known->count += finding.count;
    }
}
} // namespace

// SplitMix64.
uint64_t Random::next()
{
    uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

int64_t Random::integer(int64_t low, int64_t high)
{
    const uint64_t span = static_cast<uint64_t>(high) - static_cast<uint64_t>(low) + 1;
    return static_cast<int64_t>(static_cast<uint64_t>(low) + (span == 0 ? next() : next() % span));
}

double Random::uniform(double low, double high)
{
    return low + (high - low) * (static_cast<double>(next() >> 11) * 0x1p-53);
}

int64_t Case::elements() const
{
    int64_t product = 1;
    for (const int64_t size : shape)
        product *= size;
    return product;
}

std::string Case::text() const
{
    return join({"shape (", list_text(shape), "), axes (", list_text(axes), "), ", cores,
                 cores == 1 ? " core" : " cores", ", seed ", seed});
}

std::string SweepResult::text() const
{
    if (ok())
        return join({report.text(), "all ", cases, " cases pass\n"});
    return join({report.text(), failures, " of ", cases, " cases fail; the smallest has ", smallest.text(), "\n"});
}

SweepResult sweep(const SweepOptions &options, const std::function<Report(const Case &)> &check)
{
    if (options.cases < 1 || options.max_elements < 1)
        throw std::invalid_argument(
            join({"a sweep needs at least 1 case and 1 element, not ", options.cases, " and ", options.max_elements}));
    if (options.min_rank < 0 || options.min_rank > options.max_rank || options.max_rank > TR_MAX_RANK)
        throw std::invalid_argument(
            join({"ranks ", options.min_rank, " to ", options.max_rank, " are not a range within 0 to ", TR_MAX_RANK}));
    if (options.min_cores < 1 || options.min_cores > options.max_cores)
        throw std::invalid_argument(
            join({"core counts ", options.min_cores, " to ", options.max_cores, " are not a range from 1 up"}));

    SweepResult result;
    Random random(options.seed);
    for (; result.cases < options.cases; result.cases++) {
        const Case drawn = draw_case(random, options);
        Report report = check(drawn);
        if (report.ok()) {
            if (result.ok())
                add_new_warnings(result.report, report);
        } else if (result.failures++ == 0 || drawn.elements() < result.smallest.elements()) {
            result.smallest = drawn;
            result.report = std::move(report);
        }
    }
    if (!result.ok())
        shrink(result, options, check);
    return result;
}
} // namespace tilereduce::check
