// --sweep: the project's kernels on seeded cases.
#include "choices.h"
#include "job.h"
#include "support/report.h"

#include <cinttypes>
#include <cstdio>
#include <map>
#include <utility>
#include <vector>

namespace tilereduce::check
{
namespace
{
// The seed of a case decides whatever the command line leaves open.
Job draw_job(Choices choices, const Case &drawn)
{
    Random random(drawn.seed);
    std::vector<std::pair<tr_op, tr_dtype>> kernels;
    for (int i = 1; tr_op_name(static_cast<tr_op>(i)); i++)
        for (int k = 1; tr_dtype_name(static_cast<tr_dtype>(k)); k++) {
            const auto op = static_cast<tr_op>(i);
            const auto dtype = static_cast<tr_dtype>(k);
            if (has_kernel(op, dtype) && (!choices.op || choices.op == op) &&
                (!choices.dtype || choices.dtype == dtype))
                kernels.emplace_back(op, dtype);
        }
    const auto [op, dtype] = kernels[random.integer(0, static_cast<int64_t>(kernels.size()) - 1)];
    if (choices.chip == TR_ASCEND_NO_CHIP)
        choices.chip = static_cast<tr_ascend_chip>(random.integer(TR_ASCEND_A2, TR_ASCEND_950));
    const auto method = static_cast<tr_ascend_method>(random.integer(TR_ASCEND_BALANCED, TR_ASCEND_BRANCH));
    choices.cores = drawn.cores;
    Job job{choices.platform(), choices.method.value_or(method), op, dtype, drawn.shape, drawn.axes};

    // A small UB gives a small tensor the many tiles, deep trees and short chunks of a large one.
    if (choices.ub_bytes == 0 && random.integer(0, 1) == 0)
        job.platform.ub_bytes = 32 * random.integer(800, 2048);
    // The branches take one run of reduced axes.
    if (job.method == TR_ASCEND_BRANCH)
        for (size_t i = 1; i < job.axes.size(); i++)
            job.axes[i] = job.axes[0] + static_cast<int>(i);
    return job;
}

template <typename T> void print_list(const char *option, const std::vector<T> &values)
{
    std::printf(" %s %s", option, values.empty() ? "'()'" : "");
    for (size_t i = 0; i < values.size(); i++)
        std::printf("%s%" PRId64, i == 0 ? "" : ",", static_cast<int64_t>(values[i]));
}

void print_command(const Job &job, uint64_t seed)
{
    std::printf("%s %s --dtype %s", cli_program(), tr_op_name(job.op), tr_dtype_name(job.dtype));
    print_list("--shape", job.shape);
    print_list("--axes", job.axes);
    std::printf(" --chip %s --method %s --cores %" PRId64 " --ub-bytes %" PRId64 " --seed %" PRIu64 "\n",
                tr_ascend_chip_name(job.platform.chip), tr_ascend_method_name(job.method), job.platform.cores,
                job.platform.ub_bytes, seed);
}

class Coverage
{
public:
    void add(const Job &job, const tr_ascend_plan &plan)
    {
        const char *names[] = {tr_op_name(job.op), tr_dtype_name(job.dtype), tr_ascend_chip_name(job.platform.chip),
                               tr_ascend_method_name(job.method), tr_ascend_template_name(plan.tiling_key)};
        for (size_t i = 0; i < std::size(kHeadings); i++)
            counts_[i][names[i]]++;
    }

    void print() const
    {
        for (size_t i = 0; i < std::size(kHeadings); i++) {
            std::printf("%-10s", kHeadings[i]);
            const char *separator = " ";
            for (const auto &[name, count] : counts_[i])
                std::printf("%s%s %" PRId64, std::exchange(separator, ", "), name.c_str(), count);
            std::putchar('\n');
        }
    }

private:
    static constexpr const char *kHeadings[] = {"operators:", "types:", "chips:", "methods:", "templates:"};
    std::map<std::string, int64_t> counts_[std::size(kHeadings)];
};
} // namespace

int sweep_kernels(const Choices &choices, int64_t cases, uint64_t seed)
{
    SweepOptions options;
    options.cases = cases;
    options.seed = seed;
    options.min_rank = 0;
    options.max_rank = 8;
    options.max_elements = 1 << 19;
    options.empty_tensors = true;
    if (choices.cores != 0)
        options.min_cores = options.max_cores = choices.cores;

    Coverage coverage;
    int64_t drawn_count = 0, refused = 0;
    std::string refusal;
    const SweepResult result = sweep(options, [&](const Case &drawn) {
        const bool shrinking = drawn_count++ >= cases;
        const Job job = draw_job(choices, drawn);
        const tr_ascend_request request = job.ascend_request();
        tr_ascend_plan plan;
        if (tr_ascend_make_plan(&job.platform, &request, &plan) != TR_OK) {
            if (!shrinking && refused++ == 0)
                refusal = tr_last_error();
            return Report();
        }
        if (!shrinking)
            coverage.add(job, plan);
        return run_job(job, plan, random_input(job, plan.a_total, drawn.seed).data()).report;
    });

    std::fputs(result.report.text().c_str(), stdout);
    coverage.print();
    if (refused > 0)
        std::printf("the planner refused %" PRId64 " cases, the first because %s\n", refused, refusal.c_str());
    std::printf("%" PRId64 " of %" PRId64 " cases pass\n", cases - refused - result.failures, cases);
    if (!result.ok()) {
        std::printf("the smallest that fails:\n");
        print_command(draw_job(choices, result.smallest), result.smallest.seed);
    }
    return result.ok() && refused < cases ? CLI_OK : CLI_FAILED;
}
} // namespace tilereduce::check
