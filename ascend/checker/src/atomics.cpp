// Atomic updates of global memory, and filling it.
#include "core.h"

#include <cstring>

namespace tilereduce::check::detail
{
void set_atomic(const Call &call, Op op, tr_dtype type)
{
    Core &core = enter(call);
    core.require_type(type, {kFloats | kSigned | set_of(TR_INT8, TR_BFLOAT16), 0});
    core.atomic = {op, type, core.call};
}

void end_atomic(const Call &call)
{
    enter(call).atomic = {};
}

void atomic_scalar(const Call &call, Op op, const Global &element, void *value)
{
    Core &core = enter(call);
    if (!core.is_950())
        core.fault("type", {"exists only on the 950"}, "use SetAtomicAdd, SetAtomicMax or SetAtomicMin with a copy");
    const TypeSet types = set_of(TR_INT32, TR_UINT32, TR_FLOAT32) | kLongs;
    core.require_type(element.type, {types, 0});
    const int64_t size = size_of(element.type);
    GlobalMemory &memory = core.machine.memory;
    const Place place = memory.visit(core, PIPE_S, element, size, true);
    uint8_t before[sizeof(uint64_t)];
    std::memcpy(before, place.address(), size);
    const Origin data[sizeof(uint64_t)] = {};
    core.machine.caches.bypass(core, place, size, true);
    memory.update(core, place, size, {op, element.type, core.call}, static_cast<const uint8_t *>(value), data);
    core.check_scalar(place.allocation->origins + place.offset, size);
    std::memcpy(value, before, size);
}

// The vendor's call fills the start of the free UB, and copies that out as often as it takes.
void fill_global(const Call &call, const Global &dst, uint64_t count, const void *value)
{
    Core &core = enter(call);
    core.require_type(dst.type, {kFloats | kSigned | kUnsigned, kBytes | kLongs | set_of(TR_BFLOAT16)});
    core.require_range("size", static_cast<int64_t>(count), 0, INT64_MAX / 16, "it counts elements");
    if (count == 0)
        return;
    const int64_t size = size_of(dst.type), bytes = static_cast<int64_t>(count) * size;
    const Local spare = free_memory(call, dst.type);
    if (spare.bytes < kBlock)
        core.stop("scratch", {"needs free UB, and the buffers hold all of it"}, "call it before InitBuffer");
    const int64_t tile = tr_min(bytes, tr_min(spare.bytes, AscendC::MAX_REPEAT_TIMES * kRepeat));
    const int64_t address = core.ub.locate(spare, "the free UB", tile);
    core.start_vector_call(tr_ceil_div(tile, kRepeat));
    // Filling again with the same value changes nothing under a copy that is still reading.
    if (!all_data(core.ub.origins(address), tile) || std::memcmp(core.ub.data(address), value, size) != 0)
        core.ub.touch(Access::VectorWrite, address, tile);
    for (int64_t i = 0; i < tile; i += size)
        std::memcpy(core.ub.data(address + i), value, size);
    std::memset(core.ub.origins(address), 0, tile);
    core.pipes.wait(PIPE_MTE3, core.pipes.signal(PIPE_V));
    for (int64_t done = 0; done < bytes; done += tile) {
        const Global part{dst.type, dst.base, dst.offset + done, dst.declared};
        copy_run_out(core, part, spare, tr_min(tile, bytes - done));
    }
    core.pipes.barrier(PIPE_MTE3);
}
} // namespace tilereduce::check::detail
