#include "program.h"

#include <tikicpulib.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>

namespace tilereduce::check
{
namespace
{
struct Settings {
    tr_ascend_chip chip;
    int64_t cores, ub_bytes;
    const char *rules;
};

Settings settings{TR_ASCEND_A2, 0, 0, ""};
} // namespace

tr_ascend_platform program_platform()
{
    tr_ascend_platform platform = tr_ascend_default_platform(settings.chip);
    // The planner's defaults suit the smallest A2 and leave a margin of UB. A user's kernel may be for the largest.
    if (settings.chip != TR_ASCEND_950) {
        platform.cores = tr_ascend_model_cores("910B2");
        platform.ub_bytes = detail::kWholeUbOfA2;
    }
    if (settings.cores > 0)
        platform.cores = settings.cores;
    if (settings.ub_bytes > 0)
        platform.ub_bytes = settings.ub_bytes;
    return platform;
}

namespace detail
{
thread_local const tr_ascend_platform *tiling_platform = nullptr;

bool configure_program(tr_ascend_chip chip, int64_t cores, int64_t ub_bytes, const char *rules)
{
    settings = {chip, cores, ub_bytes, rules};
    return true;
}

const char *program_rules()
{
    return settings.rules;
}

Program::Program() : device(program_platform())
{
    std::atexit(finish);
}

Program &Program::instance()
{
    try {
        // It is never destroyed, as the destructors of a program's own statics may still free memory.
        static Program &program = *new Program();
        return program;
    } catch (const std::invalid_argument &error) {
        std::fprintf(stderr, "tilereduce-check: %s\n", error.what());
        std::exit(2);
    }
}

void Program::finish()
{
    const Report report{instance().machine().log.findings(), {}};
    if (report.ok())
        return;
    std::cout.flush();
    std::fflush(nullptr);
    std::_Exit(1);
}

void Program::print_findings()
{
    const std::vector<Finding> &findings = machine().log.findings();
    const Report news{{findings.begin() + static_cast<ptrdiff_t>(printed_), findings.end()}, {}};
    std::fputs(news.text().c_str(), stderr);
    printed_ = findings.size();
}

void Program::add(Severity severity, const char *rule, const Call &call, Pieces message, const char *cure)
{
    machine().log.add(severity, rule, machine().log.intern(call), -1, message, cure);
}

void launch_in_program(const Site &site, int64_t blocks, bool on_stream, void (*run)(const void *), const void *kernel)
{
    const Program::Turn program;
    program->machine().launch_call = program->machine().log.intern({"the launch", site});
    program->device.launch(
        blocks, [=] { run(kernel); }, program->tiling_key);
    program->stream_busy = on_stream;
}

void set_tiling_key(uint64_t key)
{
    Program::Turn()->tiling_key = key;
}

void *allocate_shared(size_t bytes)
{
    const Program::Turn program;
    const std::string name = join({"the ", bytes, " bytes from GmAlloc"});
    return program->machine().memory.add(name, Role::InOut, static_cast<int64_t>(bytes)).data;
}

void free_shared(void *address)
{
    const Program::Turn program;
    Machine &machine = program->machine();
    const Allocation *allocation = machine.memory.find(address);
    if (!allocation)
        return;
    if (!machine.stopped)
        machine.memory.check_result(machine.log, *allocation, 0, allocation->bytes, true);
    machine.memory.remove(*allocation);
}
} // namespace detail
} // namespace tilereduce::check
