// --sweep: the project's kernels on seeded cases.
#include "choices.h"
#include "job.h"
#include "support/report.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <map>
#include <utility>
#include <vector>

namespace tilereduce::check
{
namespace
{
template <typename T> T pick(Random &random, const std::vector<T> &values)
{
    return values[random.integer(0, static_cast<int64_t>(values.size()) - 1)];
}

// An operator and type that suit what is fixed. If none does, the planner will say why.
std::pair<tr_op, tr_dtype> draw_kernel(Random &random, const Choices &choices)
{
    const bool balanced = choices.method.value_or(TR_ASCEND_BALANCED) == TR_ASCEND_BALANCED;
    std::vector<std::pair<tr_op, tr_dtype>> kernels;
    for (int i = 1; tr_op_name(static_cast<tr_op>(i)); i++)
        for (int k = 1; tr_dtype_name(static_cast<tr_dtype>(k)); k++) {
            const auto op = static_cast<tr_op>(i);
            const auto dtype = static_cast<tr_dtype>(k);
            if ((!choices.op || choices.op == op) && (!choices.dtype || choices.dtype == dtype) &&
                has_kernel(op, dtype, choices.chip) && (balanced || !needs_dense(op, dtype)))
                kernels.emplace_back(op, dtype);
        }
    if (kernels.empty())
        return {choices.op ? choices.op : TR_SUM, choices.dtype ? choices.dtype : TR_FLOAT32};
    return pick(random, kernels);
}

// Half of the balanced cases keep the default schedule, so that they also meet the other templates.
void draw_schedule(Random &random, Choices &choices)
{
    if (choices.method != TR_ASCEND_BALANCED || random.integer(0, 1) == 0)
        return;
    if (!choices.schedule)
        choices.schedule =
            static_cast<tr_schedule>(random.integer(TR_BLOCK, choices.chip == TR_ASCEND_950 ? TR_STEAL : TR_CYCLIC));
    if (!choices.combine)
        choices.combine = pick<tr_ascend_combine>(random, {TR_ASCEND_FLAT_COMBINE, TR_ASCEND_TREE_COMBINE});
}

// The seed of a case decides whatever the command line leaves open.
Job draw_job(Choices choices, const Case &drawn)
{
    Random random(drawn.seed);
    const bool needs_950 = choices.dtype == TR_INT64 || choices.schedule > TR_CYCLIC;
    const bool needs_balanced = choices.schedule > TR_BLOCK || choices.combine == TR_ASCEND_TREE_COMBINE ||
                                needs_dense(choices.op, choices.dtype ? choices.dtype : TR_FLOAT32);
    if (!choices.chip)
        choices.chip = needs_950
                           ? TR_ASCEND_950
                           : pick<tr_ascend_chip>(random, {TR_ASCEND_A2, TR_ASCEND_A3, TR_ASCEND_950, TR_ASCEND_950});
    if (!choices.method)
        choices.method = needs_balanced || random.integer(0, 2) > 0
                             ? TR_ASCEND_BALANCED
                             : pick<tr_ascend_method>(random, {TR_ASCEND_BINARY, TR_ASCEND_BRANCH});
    const auto [op, dtype] = draw_kernel(random, choices);
    draw_schedule(random, choices);
    choices.cores = drawn.cores;
    Job job = choices.job(op, dtype, drawn.shape);
    job.axes = drawn.axes;

    // No element has the index of an empty slice's extreme.
    if (op == TR_ARGMAX || op == TR_ARGMIN)
        std::replace(job.shape.begin(), job.shape.end(), int64_t{0}, int64_t{1});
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
    if (job.schedule)
        std::printf(" --schedule %s", tr_schedule_name(job.schedule));
    if (job.combine != TR_ASCEND_FLAT_COMBINE)
        std::printf(" --combine %s", tr_ascend_combine_name(job.combine));
    std::printf(" --chip %s --method %s --cores %" PRId64 " --ub-bytes %" PRId64 " --seed %" PRIu64 "\n",
                tr_ascend_chip_name(job.platform.chip), tr_ascend_method_name(job.method), job.platform.cores,
                job.platform.ub_bytes, seed);
}

class Coverage
{
public:
    void add(const Job &job, const tr_ascend_plan &plan)
    {
        const bool divided = plan.tiling_key == TR_ASCEND_GROUP ||
                             (plan.tiling_key == TR_ASCEND_DENSE && plan.tiling.dense.r_group_cnt > 1);
        const char *names[] = {tr_op_name(job.op),
                               tr_dtype_name(job.dtype),
                               tr_ascend_chip_name(job.platform.chip),
                               tr_ascend_method_name(job.method),
                               tr_ascend_template_name(plan.tiling_key),
                               tr_schedule_name(job.schedule ? job.schedule : TR_BLOCK),
                               divided ? tr_ascend_combine_name(job.combine) : "none"};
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
    static constexpr const char *kHeadings[] = {
        "operators:", "types:", "chips:", "methods:", "templates:", "schedules:", "combines:"};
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
