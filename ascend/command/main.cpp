// tilereduce-check: plans a reduction, runs the kernel under the checker, and compares with the CPU engine. cc.cpp
// builds other kernels.
#include "cc.h"
#include "choices.h"
#include "job.h"
#include "support/ascend_options.h"
#include "support/input.h"
#include "support/options.h"
#include "support/parse.h"
#include "support/report.h"
#include "support/save.h"

#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <unistd.h>

namespace tilereduce::check
{
namespace
{
// The checker's shadows and the reference take several times the memory of the tensors.
constexpr int64_t kMaxElements = int64_t{1} << 28;
constexpr int64_t kMaxOutputs = int64_t{1} << 26;

constexpr char kHelp[] = R"(Usage: tilereduce-check cc --chip CHIP [OPTION]... SOURCE... [-o PROGRAM]
       tilereduce-check OPERATOR [FILE] --chip CHIP [OPTION]...
       tilereduce-check [OPERATOR] --sweep N [OPTION]...

cc builds Ascend C sources, as they stand, into a program that runs its kernels
under the checker. It passes other options and files to the compiler ($CXX).

The other forms plan a reduction, run tilereduce's own kernel under the checker,
and compare its result with the CPU engine's. None needs a chip or CANN.

FILE is a .npy or raw file. With - or no FILE it is standard input, unless --seed
asks for random data of the given --dtype and --shape.

Operators: sum, max, min, argmax, argmin (float32, float16, bfloat16, int8, uint8,
int16, int32, and on 950 int64); mean, prod (float32, float16,
bfloat16); any, all (bool)

Options:
  -a, --axes LIST    axes to reduce, such as 0,2 or -1 (default: all)
      --chip CHIP    a2, a3 or 950
      --method M     balanced (default), binary or branch
      --schedule S   block (default) or cyclic; on 950 also dynamic or steal
      --combine C    flat (default) or tree
      --cores N      vector cores (default: the chip's usual count)
      --ub-bytes N   size of the Unified Buffer (default: the chip's)
  -k, --keepdims     keep the reduced axes in the output, with size 1
  -o, --output FILE  save the kernel's result, if there is no error
      --dtype TYPE   element type of a raw file or of random data
      --shape LIST   shape of a raw file or of random data
      --seed N       seed of the random data, or of a sweep (default there: 1)
      --sweep N      check N seeded cases, varying whatever the options leave
                     open, and print the smallest that fails
      --rules LIST   cc: levels of rules, such as banned=warning,race=off
                     (TILEREDUCE_CHECK_RULES does the same when a program runs)
      --tiling FILE  cc: a host header with the kernel's tiling structure
                     (default: those in op_host, for a source in op_kernel)
  -h, --help         show this help

Examples:
  tilereduce-check cc --chip a2 sample.asc -o sample
  tilereduce-check sum x.npy --axes 1 --chip 950
  tilereduce-check max --seed 1 --dtype fp16 --shape 65536,33 --axes 0 --chip a2
  tilereduce-check --sweep 500 --method binary

Exit status: 0 if there are only warnings, 1 for errors, 2 for bad usage.
)";

struct Arguments {
    const char *input, *axes, *chip, *method, *schedule, *combine, *cores, *ub_bytes, *output, *dtype, *shape, *seed,
        *sweep;
    bool keepdims, help, version;
};

bool read_arguments(int argc, char **argv, Arguments &given)
{
    const cli_option options[] = {
        {"axes", 'a', &given.axes, nullptr},       {"axis", 0, &given.axes, nullptr},
        {"dim", 0, &given.axes, nullptr},          {"chip", 0, &given.chip, nullptr},
        {"method", 0, &given.method, nullptr},     {"cores", 0, &given.cores, nullptr},
        {"ub-bytes", 0, &given.ub_bytes, nullptr}, {"keepdims", 'k', nullptr, &given.keepdims},
        {"output", 'o', &given.output, nullptr},   {"dtype", 0, &given.dtype, nullptr},
        {"shape", 0, &given.shape, nullptr},       {"seed", 0, &given.seed, nullptr},
        {"schedule", 0, &given.schedule, nullptr}, {"combine", 0, &given.combine, nullptr},
        {"sweep", 0, &given.sweep, nullptr},       {"help", 'h', nullptr, &given.help},
        {"version", 0, nullptr, &given.version},   {},
    };
    return cli_read_options(argc, argv, options, &given.input);
}

// A sweep varies the core count, unless the command line or a model fixes it.
bool parse_platform(const Arguments &given, Choices &choices)
{
    if (given.cores && !cli_parse_integer("--cores", given.cores, 1, 1024, &choices.cores))
        return false;
    if (!given.chip)
        return true;
    tr_ascend_platform platform;
    if (!cli_parse_platform("--chip", given.chip, choices.cores, &platform))
        return false;
    choices.chip = platform.chip;
    if (choices.cores == 0)
        choices.cores = tr_ascend_model_cores(given.chip);
    return true;
}

bool parse_choices(const Arguments &given, Choices &choices)
{
    bool byte_swapped = false;
    if (given.method && !cli_parse_method("--method", given.method, &choices.method.emplace()))
        return false;
    return parse_platform(given, choices) &&
           (!given.combine || cli_parse_combine("--combine", given.combine, &choices.combine.emplace())) &&
           (!given.dtype || cli_parse_dtype("--dtype", given.dtype, &choices.dtype, &byte_swapped)) &&
           (!given.schedule || cli_parse_schedule("--schedule", given.schedule, &choices.schedule)) &&
           (!given.ub_bytes || cli_parse_bytes("--ub-bytes", given.ub_bytes, 1 << 10, 1 << 24, &choices.ub_bytes));
}

bool require_kernel(const Choices &choices, tr_op op, tr_dtype dtype)
{
    return has_kernel(op, dtype, choices.chip ? choices.chip : TR_ASCEND_950) || CLI_FAIL("%s", tr_last_error());
}

// The kernels take C order and the machine's byte order. A max over no axes is a copy into that form.
std::vector<uint8_t> in_c_order(const cli_tensor &tensor)
{
    const int no_axes = 0;
    int64_t strides[TR_MAX_RANK];
    tr_request request{};
    request.op = TR_MAX;
    request.axes = &no_axes;
    cli_set_request_input(&tensor, strides, &request);
    std::vector<uint8_t> copy(cli_tensor_bytes(&tensor));
    if (tr_reduce(&request, tensor.data, nullptr, copy.data()) != TR_OK)
        throw std::runtime_error(tr_last_error());
    return copy;
}

void print_outcome(FILE *stream, const Job &job, const tr_ascend_plan &plan, const Report &report)
{
    char text[TR_ASCEND_TEXT_BYTES];
    tr_ascend_format(&plan, text, sizeof text);
    std::fprintf(stream, "%s plan for %s: %s on %d of %" PRId64 " cores\n%s\n\n%s\n%s",
                 tr_ascend_method_name(job.method), tr_ascend_chip_name(job.platform.chip),
                 tr_ascend_template_name(plan.tiling_key), plan.block_dim, job.platform.cores, text,
                 report.summary().c_str(), report.text().c_str());
    if (report.ok())
        std::fprintf(stream,
                     "ok: no errors in %" PRId64 " results; each input is read once and each output written once\n",
                     plan.a_total);
    else
        std::fprintf(stream, "failed\n");
}

// Fills in the job's axes and describes its result. Returns the exit status.
int describe(const Arguments &given, const cli_tensor &tensor, Job &job, cli_tensor &result)
{
    int axes[TR_MAX_RANK];
    std::iota(axes, axes + TR_MAX_RANK, 0);
    tr_request request = job.cpu_request();
    request.axes = nullptr;
    if (given.axes && !cli_parse_axes("--axes", given.axes, axes, &request))
        return CLI_USAGE;
    job.axes.assign(axes, axes + (request.axes ? request.axis_count : request.rank));

    // An empty max has a result here, as an empty sum has.
    request.op = TR_SUM;
    if (const int status = cli_describe_result(&request, given.keepdims, &result))
        return status;
    result.dtype = job.result_type();
    const int64_t elements = cli_tensor_bytes(&tensor) / static_cast<int64_t>(tr_dtype_size(tensor.dtype));
    const int64_t outputs = cli_tensor_bytes(&result) / static_cast<int64_t>(tr_dtype_size(result.dtype));
    if (elements <= kMaxElements && outputs <= kMaxOutputs)
        return CLI_OK;
    cli_report("%" PRId64 " elements and %" PRId64 " results are too many to check; the limits are %" PRId64
               " and %" PRId64,
               elements, outputs, kMaxElements, kMaxOutputs);
    return CLI_FAILED;
}

// Without a source, the data is random.
int check_tensor(const Arguments &given, const Choices &choices, const cli_tensor &tensor, const cli_source *source,
                 uint64_t seed)
{
    if (!require_kernel(choices, choices.op, tensor.dtype))
        return source ? CLI_FAILED : CLI_USAGE;
    Job job = choices.job(choices.op, tensor.dtype, {tensor.shape.sizes, tensor.shape.sizes + tensor.shape.rank});
    cli_tensor result;
    if (const int status = describe(given, tensor, job, result))
        return status;
    const tr_ascend_request request = job.ascend_request();
    tr_ascend_plan plan;
    if (tr_ascend_make_plan(&job.platform, &request, &plan) != TR_OK) {
        cli_report("%s", tr_last_error());
        return CLI_FAILED;
    }

    const bool as_it_is = source && !tensor.fortran_order && !tensor.byte_swapped;
    const std::vector<uint8_t> made = as_it_is ? std::vector<uint8_t>()
                                      : source ? in_c_order(tensor)
                                               : random_input(job, plan.a_total, seed);
    const Outcome outcome = run_job(job, plan, as_it_is ? tensor.data : made.data());
    if (source && !cli_source_check_unchanged(source))
        return CLI_FAILED;
    const bool stdout_taken =
        given.output && (std::strcmp(given.output, "-") == 0 || std::strcmp(given.output, "/dev/stdout") == 0);
    print_outcome(stdout_taken ? stderr : stdout, job, plan, outcome.report);
    result.data = outcome.output.data();
    return outcome.report.ok() && (!given.output || cli_save(given.output, &result)) ? CLI_OK : CLI_FAILED;
}

bool check_single_usage(const Arguments &given, const Choices &choices)
{
    if (choices.op == TR_NO_OP)
        return CLI_FAIL("name an operator first, or give --sweep; see --help");
    if (!given.chip)
        return CLI_FAIL("--chip is needed: a2, a3 or 950");
    if (given.seed && given.input)
        return CLI_FAIL("--seed makes random data, so it cannot go with the file '%s'", given.input);
    if (given.seed && !(given.dtype && given.shape))
        return CLI_FAIL("random data needs --dtype and --shape");
    if (!given.seed && !given.input && isatty(STDIN_FILENO))
        return CLI_FAIL("no input: name a file, pipe one in, or give --seed for random data");
    if (given.output && std::strcmp(given.output, "-") == 0 && isatty(STDOUT_FILENO))
        return CLI_FAIL("a .npy file is not for a terminal; redirect it");
    return !given.output || cli_check_save(given.output, nullptr);
}

int check_single(const Arguments &given, const Choices &choices, uint64_t seed)
{
    if (!check_single_usage(given, choices))
        return CLI_USAGE;
    if (given.seed) {
        cli_tensor tensor{};
        tensor.dtype = choices.dtype;
        return cli_parse_shape("--shape", given.shape, false, &tensor.shape)
                   ? check_tensor(given, choices, tensor, nullptr, seed)
                   : CLI_USAGE;
    }
    cli_input input;
    if (const int status = cli_open_input(given.input ? given.input : "-", given.dtype, given.shape, &input))
        return status;
    const std::unique_ptr<cli_input, void (*)(cli_input *)> closer(&input, cli_close_input);
    return check_tensor(given, choices, input.tensor, &input.source, seed);
}

int check_many(const Arguments &given, const Choices &choices, uint64_t seed)
{
    const char *stray = given.input      ? given.input
                        : given.axes     ? "--axes"
                        : given.shape    ? "--shape"
                        : given.output   ? "--output"
                        : given.keepdims ? "--keepdims"
                                         : nullptr;
    if (stray) {
        cli_report("--sweep makes its own tensors, so it cannot go with '%s'", stray);
        return CLI_USAGE;
    }
    // What is fixed must leave at least one kernel to draw.
    const tr_op op = choices.op != TR_NO_OP ? choices.op : choices.dtype == TR_BOOL ? TR_ANY : TR_SUM;
    const tr_dtype dtype = given.dtype ? choices.dtype : has_kernel(op, TR_BOOL) ? TR_BOOL : TR_FLOAT32;
    int64_t cases = 0;
    if (!cli_parse_integer("--sweep", given.sweep, 1, 100000000, &cases) || !require_kernel(choices, op, dtype))
        return CLI_USAGE;
    return sweep_kernels(choices, cases, seed);
}

int run(int argc, char **argv)
{
    if (argc > 1 && std::strcmp(argv[1], "cc") == 0) {
        if (argc != 3 || (std::strcmp(argv[2], "--help") != 0 && std::strcmp(argv[2], "-h") != 0))
            return compile({argv + 2, argv + argc});
        std::fputs(kHelp, stdout);
        return CLI_OK;
    }
    Choices choices;
    const bool names_op = argc > 1 && argv[1][0] != '-';
    Arguments given{};
    if ((names_op && !cli_parse_op("the operator", argv[1], &choices.op)) ||
        !read_arguments(argc - names_op, argv + names_op, given))
        return CLI_USAGE;
    if (given.help || given.version) {
        std::fputs(given.help ? kHelp : "tilereduce-check " TR_VERSION "\n", stdout);
        return CLI_OK;
    }
    int64_t seed = 1;
    if (!parse_choices(given, choices) || (given.seed && !cli_parse_integer("--seed", given.seed, 0, INT64_MAX, &seed)))
        return CLI_USAGE;
    return given.sweep ? check_many(given, choices, seed) : check_single(given, choices, seed);
}
} // namespace
} // namespace tilereduce::check

int main(int argc, char **argv)
{
    cli_start("tilereduce-check");
    try {
        return cli_finish(tilereduce::check::run(argc, argv));
    } catch (const std::bad_alloc &) {
        cli_report("out of memory");
    } catch (const std::exception &error) {
        cli_report("%s", error.what());
    }
    return cli_finish(CLI_FAILED);
}
