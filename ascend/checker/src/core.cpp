#include "core.h"

#include <stdexcept>

namespace tilereduce::check::detail
{
namespace
{
thread_local Core *running = nullptr;
}

Core::Core(Machine &chip, Scheduler &turns, int block, int blocks, uint64_t key)
    : machine(chip), log(chip.log), scheduler(turns), index(block), block_count(blocks), tiling_key(key),
      summary(chip.summaries[block])
{
    if (running)
        throw std::invalid_argument("a kernel cannot launch another");
    running = this;
    block_idx = block;
    block_num = blocks;
}

Core::~Core()
{
    running = nullptr;
}

Core &current_core()
{
    if (!running)
        throw std::invalid_argument("an Ascend C call was made outside Device::launch");
    return *running;
}

Core &enter(const Call &call)
{
    Core &core = current_core();
    core.call = core.log.intern(call);
    return core;
}

void close_pipe(void *pipe) noexcept
{
    if (!running || running->pipe_object != pipe)
        return;
    running->pipe_object = nullptr;
    running->pipes.barrier(PIPE_ALL);
    if (!running->machine.stopped)
        check_queues_drained(*running);
    forget_buffers(*running);
}

void Core::warn(const char *rule, Pieces message, const char *cure)
{
    log.add(Severity::Warning, rule, call, index, message, cure);
}

void Core::error(const char *rule, Pieces message, const char *cure)
{
    log.add(Severity::Error, rule, call, index, message, cure);
}

bool Core::turned_down(const char *rule) const
{
    const Level level = log.rules.level(rule);
    return level == Level::Off || level == Level::Warning;
}

void Core::fault(const char *rule, Pieces message, const char *cure)
{
    if (!turned_down(rule))
        stop(rule, message, cure);
    error(rule, message, cure);
}

void Core::stop(const char *rule, Pieces message, const char *cure)
{
    error(rule, message, cure);
    if (turned_down(rule))
        error("launch", {"ends the launch, as the checker cannot run it: it ", join(message)}, cure);
    machine.stopped = true;
    throw Stop();
}

void Core::require_type(tr_dtype type, const TypeSupport &support)
{
    const TypeSet allowed = support.everywhere | (is_950() ? support.only_950 : 0);
    if (allowed & set_of(type))
        return;
    std::string names;
    for (int other = 1; allowed >> other; other++)
        if (allowed & set_of(static_cast<tr_dtype>(other)))
            names += join({names.empty() ? "" : ", ", tr_dtype_name(static_cast<tr_dtype>(other))});
    fault("type",
          {"in this form does not take ", tr_dtype_name(type), " on ", tr_ascend_chip_name(machine.platform.chip),
           ", only ", names},
          "Cast to a type that it takes; to move or fill bits, ReinterpretCast to one of the same size");
}

void Core::require_range(const char *field, int64_t value, int64_t low, int64_t high, const char *cure)
{
    if (value < low || value > high)
        stop("range",
             {"has ", field, " ", value, ", outside ", low, " to ", high, " on ",
              tr_ascend_chip_name(machine.platform.chip)},
             cure);
}

void Core::check_scalar(const Origin *origins, int64_t bytes)
{
    if (const Origin origin = greatest_origin(origins, bytes))
        log.add_unwritten(origin, call, index, join({"returns ", bytes, " bytes that come"}));
}

void Core::check_modes()
{
    if (atomic.set_by != kNoCall)
        log.add(Severity::Warning, "mode", atomic.set_by, index, {"is still in force when the kernel ends"},
                "call SetAtomicNone after the last atomic copy");
    if (mask.counter != kNoCall)
        log.add(Severity::Warning, "mode", mask.counter, index, {"is still in force when the kernel ends"},
                "call SetMaskNorm and ResetMask after the last call that counts");
}

const AscendC::ShapeInfo *keep_shape(const AscendC::ShapeInfo &shape)
{
    std::list<AscendC::ShapeInfo> &shapes = current_core().shapes;
    for (const AscendC::ShapeInfo &known : shapes)
        if (known.shapeDim == shape.shapeDim && known.originalShapeDim == shape.originalShapeDim &&
            std::equal(std::begin(shape.shape), std::end(shape.shape), known.shape) &&
            std::equal(std::begin(shape.originalShape), std::end(shape.originalShape), known.originalShape))
            return &known;
    return &shapes.emplace_front(shape);
}

int64_t block_index()
{
    return current_core().index;
}

int64_t block_count()
{
    return current_core().block_count;
}

uint64_t tiling_key()
{
    return current_core().tiling_key;
}
} // namespace tilereduce::check::detail
