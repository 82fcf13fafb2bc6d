// The scalar unit's calls on global memory, and its calls for debugging.
#include "core.h"

#include <cstdarg>
#include <cstdio>
#include <cstring>

namespace tilereduce::check::detail
{
namespace
{
Core &enter_scalar_access(const Call &call)
{
    Core &core = enter(call);
    core.warn("banned", {"moves one element, through a cache that other cores and copies do not see"},
              "move data through UB with DataCopyPad");
    return core;
}

void print_elements(const Core &core, uint32_t label, tr_dtype type, const uint8_t *elements, int64_t count)
{
    std::printf("DumpTensor %u, core %d, %s:", label, core.index, tr_dtype_name(type));
    for (const double value : to_doubles(type, elements, count))
        std::printf(" %s", real_text(value).c_str());
    std::printf("\n");
}
} // namespace

void get_value(const Call &call, const Global &tensor, void *value)
{
    Core &core = enter_scalar_access(call);
    const int64_t size = size_of(tensor.type);
    Origin origins[sizeof(uint64_t)];
    const Place place = core.machine.memory.visit(core, PIPE_S, tensor, size, false);
    core.machine.caches.load(core, place, size);
    core.machine.memory.read(core, place, size, static_cast<uint8_t *>(value), origins);
    core.check_scalar(origins, size);
}

void set_value(const Call &call, const Global &tensor, const void *value)
{
    Core &core = enter_scalar_access(call);
    const int64_t size = size_of(tensor.type);
    const Origin origins[sizeof(uint64_t)] = {};
    const Place place = core.machine.memory.visit(core, PIPE_S, tensor, size, true);
    core.machine.caches.store(core, place, size, static_cast<const uint8_t *>(value));
    core.machine.memory.write(core, place, size, static_cast<const uint8_t *>(value), origins);
}

void *expose(const Call &call, const Global &tensor)
{
    Core &core = enter(call);
    return core.machine.memory.locate(core, tensor, size_of(tensor.type), false).address();
}

void clean_cache(const Call &call, const Global *line)
{
    Core &core = enter(call);
    if (line)
        core.machine.caches.clean(core,
                                  core.machine.memory.locate(core, {line->type, line->base, line->offset}, 0, false));
    else
        core.machine.caches.clean_all(core);
}

void read_tiling(const Call &call, const void *address, void *tiling, size_t bytes)
{
    Core &core = enter(call);
    const Place place = core.machine.memory.locate(core, {TR_UINT8, address}, 0, false);
    const int64_t given = place.allocation->bytes - place.offset;
    // A host may leave out the padding at the structure's end.
    if (tr_round_up(given, sizeof(uint64_t)) < static_cast<int64_t>(bytes))
        core.stop("gm-bounds", {"reads ", bytes, " bytes of ", place.allocation->name, ", which has ", given},
                  "give the host and the kernel the same tiling structure");
    std::memcpy(tiling, place.address(), bytes);
}

uint8_t *user_workspace(const Call &call, uint8_t *workspace)
{
    Core &core = enter(call);
    const Allocation *allocation = core.machine.memory.find(workspace);
    const int64_t bytes = allocation ? allocation->bytes : 0;
    const int64_t system = core.machine.platform.system_workspace_bytes;
    // Many kernels ask for the address and never use it. One that does is stopped then.
    if (bytes < system)
        core.warn("gm-bounds", {"skips the system's ", system, " bytes, but the workspace has only ", bytes},
                  "request GetLibApiWorkSpaceSize() plus the kernel's own bytes");
    return workspace ? workspace + system : nullptr;
}

void set_system_workspace(const Call &call, uint8_t *workspace)
{
    enter(call).system_workspace = workspace;
}

uint8_t *system_workspace()
{
    const Core &core = current_core();
    return core.system_workspace ? core.system_workspace : core.machine.memory.latest_workspace();
}

void trap(const Call &call, const char *failed_condition)
{
    enter(call).fault("assert",
                      {failed_condition ? "fails: " : "stops the kernel", failed_condition ? failed_condition : ""},
                      "check the tiling and the arguments against what the kernel expects");
}

void print(const char *format, ...) // NOLINT(cert-dcl50-cpp): this is the device's printf
{
    va_list values;
    va_start(values, format);
    std::vprintf(format, values);
    va_end(values);
}

void dump(const Call &call, const Local &tensor, uint32_t label, int64_t count)
{
    Core &core = enter(call);
    const int64_t address = core.ub.locate(tensor, "the tensor", count * size_of(tensor.type));
    print_elements(core, label, tensor.type, core.ub.data(address), count);
}

void dump(const Call &call, const Global &tensor, uint32_t label, int64_t count)
{
    Core &core = enter(call);
    const Place place = core.machine.memory.locate(core, tensor, count * size_of(tensor.type), false);
    print_elements(core, label, tensor.type, place.address(), count);
}

int64_t calls_issued()
{
    const Pipes &pipes = current_core().pipes;
    return static_cast<int64_t>(pipes.now(PIPE_V) + pipes.now(PIPE_MTE2) + pipes.now(PIPE_MTE3));
}
} // namespace tilereduce::check::detail
