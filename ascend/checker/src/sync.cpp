// Flags and barriers.
#include "core.h"

namespace tilereduce::check::detail
{
using AscendC::HardEvent;

namespace
{
Flag &flag_of(Core &core, HardEvent event, int id)
{
    core.require_range("HardEvent", static_cast<int>(event), 1, kPipeCount * kPipeCount - 1,
                       "name two of S, V, MTE2 and MTE3");
    core.require_range("event id", id, 0, kEventIds - 1, "take the id from TPipe::FetchEventID");
    return core.flags[static_cast<int>(event)][id];
}

void meet(Core &core, int cores)
{
    if (core.block_count > core.machine.platform.cores)
        core.fault("sync-all",
                   {"hangs: the launch has ", core.block_count, " blocks, and the chip runs only ",
                    core.machine.platform.cores, " at once"},
                   "launch no more blocks than GetCoreNumAiv() returns");
    core.pipes.barrier(PIPE_ALL);
    wait_at_barrier(core, cores);
}
} // namespace

const char *ordering_cure(pipe_t earlier, pipe_t later)
{
    switch (static_cast<HardEvent>(event_between(earlier, later))) {
    case HardEvent::MTE2_V:
        return "pass the tensor through EnQue and DeQue of a VECIN queue, or SetFlag and WaitFlag HardEvent::MTE2_V";
    case HardEvent::V_MTE3:
        return "pass the tensor through EnQue and DeQue of a VECOUT queue, or SetFlag and WaitFlag HardEvent::V_MTE3";
    case HardEvent::V_MTE2:
        return "take a new tensor from a VECIN queue for each copy, or SetFlag and WaitFlag HardEvent::V_MTE2";
    case HardEvent::MTE3_V:
        return "take a new tensor from a VECOUT queue for each result, or SetFlag and WaitFlag HardEvent::MTE3_V";
    case HardEvent::MTE2_MTE3:
        return "use a TQueBind from VECIN to VECOUT, or SetFlag and WaitFlag HardEvent::MTE2_MTE3";
    case HardEvent::MTE3_MTE2:
        return "SetFlag and WaitFlag HardEvent::MTE3_MTE2 between the two copies";
    default:
        return later == PIPE_MTE2
                   ? "copies on one pipe may overtake each other: call PipeBarrier<PIPE_MTE2> between them"
                   : "copies on one pipe may overtake each other: call PipeBarrier<PIPE_MTE3> between them";
    }
}

void pipe_barrier(const Call &call, pipe_t pipe)
{
    enter(call).pipes.barrier(pipe);
}

void set_flag(const Call &call, HardEvent event, int id)
{
    Core &core = enter(call);
    Flag &flag = flag_of(core, event, id);
    const Clocks signalled = core.pipes.signal(static_cast<pipe_t>(static_cast<int>(event) / kPipeCount));
    if (const CallId holder = flag.set_by != kNoCall ? flag.set_by : flag.queue_call) {
        // The manual forbids it, but published operators do set a flag twice and then wait twice.
        const bool twice = flag.set_by != kNoCall && !flag.signalled_again;
        (core.*(twice ? &Core::warn : &Core::fault))(
            "event", {"sets event id ", id, ", which is still set by ", core.log.describe(holder), "; a chip may hang"},
            "take the id from FetchEventID just before, or from AllocEventID to keep several flags set");
    }
    if (flag.set_by != kNoCall)
        flag.signalled_again = signalled;
    else
        flag.signalled = signalled;
    flag.set_by = core.call;
}

void wait_flag(const Call &call, HardEvent event, int id)
{
    Core &core = enter(call);
    Flag &flag = flag_of(core, event, id);
    if (flag.set_by == kNoCall)
        core.fault("event", {"hangs: event id ", id, " of this HardEvent is not set"},
                   "call SetFlag first, with the same HardEvent and id");
    core.pipes.wait(static_cast<pipe_t>(static_cast<int>(event) % kPipeCount), flag.signalled);
    if (flag.signalled_again)
        flag.signalled = *flag.signalled_again;
    else
        flag.set_by = kNoCall;
    flag.signalled_again.reset();
}

void Core::check_flags()
{
    for (const auto &event : flags)
        for (const Flag &flag : event)
            if (flag.set_by != kNoCall)
                log.add(Severity::Error, "event", flag.set_by, index,
                        {"has no WaitFlag, so its flag is still set when the next kernel starts"},
                        "pair every SetFlag with a WaitFlag, in the last round of a loop too");
}

int free_event_id(const Call &call, HardEvent event, bool reserve)
{
    Core &core = enter(call);
    Flag &flag = free_flag(core, static_cast<int>(event));
    flag.reserved = reserve;
    return static_cast<int>(&flag - core.flags[static_cast<int>(event)]);
}

Flag &free_flag(Core &core, int event)
{
    for (Flag &flag : core.flags[event])
        if (!flag.reserved && flag.queue_call == kNoCall)
            return flag;
    core.stop("event", {"finds all ", kEventIds, " ids of its HardEvent taken"},
              "call ReleaseEventID after each AllocEventID; queue buffers take ids too");
}

void release_event_id(const Call &call, HardEvent event, int id)
{
    Core &core = enter(call);
    Flag &flag = flag_of(core, event, id);
    if (!flag.reserved)
        core.error("event", {"releases event id ", id, ", which is not allocated"},
                   "release only what AllocEventID returned, and only once");
    flag.reserved = false;
}

void sync_all(const Call &call)
{
    Core &core = enter(call);
    meet(core, core.block_count);
}

void sync_all(const Call &call, const Global &flags, const Local &scratch, int cores)
{
    Core &core = enter(call);
    core.require_range("usedCores", cores, 0, core.block_count, "pass 0 for every launched core");
    cores = cores == 0 ? core.block_count : cores;
    if (core.index >= cores)
        core.stop("sync-all", {"is for the first ", cores, " cores, and this is not one of them"},
                  "call it only on the cores that usedCores counts");
    const int64_t bytes = core.block_count * kBlock;
    core.ub.spoil(core.ub.locate(scratch, "ubWorkspace", bytes), bytes, Cause::Scratch);
    const Place place = core.machine.memory.visit(core, PIPE_S, flags, bytes, true);
    const Allocation &allocation = *place.allocation;
    for (int64_t i = place.offset; i < place.offset + bytes; i++)
        if (allocation.data[i] != 0 || !allocation.holds_data(i))
            core.stop("sync-all", {"needs ", bytes, " zeroed bytes, and byte ", i, " of ", allocation.name, " is not"},
                      "zero gmWorkspace on the host (Device::in_out), or the whole of it on every core");
    meet(core, cores);
}
} // namespace tilereduce::check::detail
