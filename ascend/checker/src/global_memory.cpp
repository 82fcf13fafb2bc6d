#include "core.h"

#include <cstring>
#include <sys/mman.h>

namespace tilereduce::check::detail
{
namespace
{
// A multiple of every page size.
constexpr int64_t kMarginUnit = int64_t{32} << 20;
constexpr int64_t kShadowBytes = 2 * sizeof(uint32_t) + 3;

void count_up(uint8_t *counts, int64_t bytes)
{
    for (int64_t i = 0; i < bytes; i++)
        counts[i] += counts[i] != 255;
}

struct Matches {
    int64_t count = 0, first = 0;
};

template <typename Test> Matches match(int64_t bytes, Test test)
{
    Matches matches;
    for (int64_t i = 0; i < bytes; i++)
        matches.count += test(i);
    while (matches.count > 0 && !test(matches.first))
        matches.first++;
    return matches;
}
} // namespace

Mapping::Mapping(int64_t bytes, int64_t margin) : margin_(margin), length_(bytes + 2 * margin + 1)
{
    void *start = mmap(nullptr, length_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        throw std::bad_alloc();
    start_ = static_cast<uint8_t *>(start);
    if (bytes > 0 && mprotect(start_ + margin, bytes, PROT_READ | PROT_WRITE) != 0) { // qemu refuses 0 bytes
        munmap(start_, length_);
        throw std::bad_alloc();
    }
}

Mapping::~Mapping()
{
    munmap(start_, length_);
}

bool Mapping::surrounds(const void *address) const
{
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start_) < static_cast<uintptr_t>(length_);
}

Allocation::Allocation(std::string label, Role use, int64_t size)
    : name(std::move(label)), role(use), bytes(size), memory(size, tr_round_up(4 * size + 1, kMarginUnit)),
      data(memory.as<uint8_t>()), shadow(use == Role::Input ? size : size * kShadowBytes, 0),
      last_write(use == Role::Input ? nullptr : shadow.as<uint32_t>()),
      last_read(last_write ? last_write + size : nullptr),
      reads(shadow.as<uint8_t>() + (last_write ? 2 * sizeof(uint32_t) * size : 0)),
      writes(last_write ? reads + size : nullptr), origins(last_write ? writes + size : nullptr)
{
}

Allocation &GlobalMemory::add(const std::string &name, Role role, int64_t bytes)
{
    allocations_.push_back(std::make_unique<Allocation>(name, role, bytes));
    return *allocations_.back();
}

Allocation *GlobalMemory::find(const void *address) const
{
    for (const std::unique_ptr<Allocation> &allocation : allocations_)
        if (allocation->memory.surrounds(address))
            return allocation.get();
    return nullptr;
}

Place GlobalMemory::visit(Core &core, pipe_t pipe, const Global &tensor, int64_t bytes, bool writes)
{
    const char *verb = writes ? "writes" : "reads";
    Allocation *allocation = find(tensor.base);
    if (!allocation)
        core.stop("gm-bounds", {verb, " ", bytes, " bytes at an address that is in no tensor of the Device"},
                  "call SetGlobalBuffer with an address from Device::input, output or workspace, and check its offset");
    const int64_t base = static_cast<const uint8_t *>(tensor.base) - allocation->data;
    // Wide enough for any offset that a kernel can reach by wrapping round.
    const long double first = static_cast<long double>(base) + static_cast<long double>(tensor.offset);
    if (first < 0 || first + static_cast<long double>(bytes) > static_cast<long double>(allocation->bytes))
        core.stop("gm-bounds",
                  {verb, " ", bytes, " bytes at byte ", static_cast<uint64_t>(base) + tensor.offset, " of ",
                   allocation->name, ", which has ", allocation->bytes},
                  allocation->role == Role::Workspace
                      ? "request the kernel's own bytes, plus the system's part if it calls GetUserWorkspace"
                      : "clamp the last tile and the last core's share to what remains, and let spare cores return");
    if (writes && allocation->role == Role::Input)
        core.stop("gm-bounds", {"writes ", bytes, " bytes to ", allocation->name, ", which is an input"},
                  "check the order of the kernel's arguments; for work in place, use Device::in_out");
    if (tensor.declared >= 0 && tensor.offset + bytes > tensor.declared)
        core.warn("gm-bounds",
                  {verb, " bytes ", tensor.offset, " to ", tensor.offset + bytes,
                   " of a GlobalTensor that SetGlobalBuffer gave ", tensor.declared},
                  "give SetGlobalBuffer the true size, or keep within it");
    if (allocation->role != Role::Input)
        visits_.push_back({core.call, core.index, pipe, core.machine.barriers.passed(), core.pipes.now(pipe)});
    return {allocation, base + tensor.offset};
}

bool GlobalMemory::races(const Core &core, uint32_t visit) const
{
    const Visit &other = visits_[visit];
    return visit != 0 && other.core != core.index &&
           !core.machine.barriers.separate(other.barriers, other.core, core.index);
}

// Compares the latest visit with the last write, or read, of each byte. `new_data` is null if the visit reads.
void GlobalMemory::check_order(Core &core, Place place, int64_t bytes, bool after_writes, const uint8_t *new_data)
{
    const Allocation &allocation = *place.allocation;
    const uint32_t *last = (after_writes ? allocation.last_write : allocation.last_read) + place.offset;
    const pipe_t pipe = visits_.back().pipe;
    for (int64_t first = 0, end = 0; first < bytes; first = end) {
        while (end < bytes && last[end] == last[first])
            end++;
        const Visit &other = visits_[last[first]];
        if (last[first] == 0 || core.machine.barriers.separate(other.barriers, other.core, core.index))
            continue;
        const bool same_core = other.core == core.index;
        if (same_core &&
            (pipe == PIPE_S || other.pipe == PIPE_S || other.clock <= core.pipes.completed(other.pipe, pipe)))
            continue;
        const std::string what = join({new_data ? "writes " : "reads ", end - first, " bytes at byte ",
                                       place.offset + first, " of ", allocation.name, " that "});
        const std::string culprit = core.log.describe(other.call);
        if (same_core)
            core.error("pipe-hazard", {what, culprit, " may still be ", after_writes ? "writing" : "reading"},
                       ordering_cure(other.pipe, pipe));
        else if (after_writes && new_data &&
                 std::memcmp(allocation.data + place.offset + first, new_data + first, end - first) == 0)
            core.warn("race", {what, "core ", other.core, " also writes, with the same values, by ", culprit},
                      "harmless while the values agree; give each byte to one core");
        else
            core.error("race",
                       {what, "core ", other.core, after_writes ? " writes by " : " reads by ", culprit,
                        ", with no SyncAll between them"},
                       "give each core its own part, or put a SyncAll between the two");
    }
}

void GlobalMemory::check_shared_block(Core &core, Place place, int64_t bytes)
{
    const Allocation &allocation = *place.allocation;
    const int64_t end = place.offset + bytes;
    const int64_t edges[2][2] = {{tr_round_down(place.offset, kBlock), place.offset},
                                 {end, tr_min(tr_round_up(end, kBlock), allocation.bytes)}};
    for (const auto &edge : edges) {
        for (int64_t i = edge[0]; i < edge[1]; i++) {
            if (races(core, allocation.last_write[i])) {
                core.warn("shared-block",
                          {"writes part of the 32-byte block at byte ", tr_round_down(i, kBlock), " of ",
                           allocation.name, ", and core ", writer(allocation, i).core, " writes another part"},
                          "the manual allows it, but one account blames it for lost results: if you see those, start "
                          "each core's output on a 32-byte boundary");
                return;
            }
        }
    }
}

void GlobalMemory::read(Core &core, Place from, int64_t bytes, uint8_t *data, Origin *origins)
{
    const Allocation &allocation = *from.allocation;
    std::memcpy(data, allocation.data + from.offset, bytes);
    count_up(allocation.reads + from.offset, bytes);
    if (allocation.role == Role::Input) {
        std::memset(origins, 0, bytes);
        return;
    }
    check_order(core, from, bytes, true, nullptr);
    std::memcpy(origins, allocation.origins + from.offset, bytes);
    if (allocation.role != Role::InOut && std::memchr(allocation.writes + from.offset, 0, bytes)) {
        const Origin unwritten = core.log.origin(Cause::UnwrittenGlobal, core.call);
        for (int64_t i = 0; i < bytes; i++) {
            if (allocation.writes[from.offset + i] == 0) {
                data[i] = kPoison;
                origins[i] = unwritten;
            }
        }
    }
    // Cores take turns, so another core's read is the one that a later write could race with. It stays.
    uint32_t *last = allocation.last_read + from.offset;
    for (int64_t i = 0; i < bytes; i++)
        if (!races(core, last[i]))
            last[i] = static_cast<uint32_t>(visits_.size() - 1);
}

void GlobalMemory::write(Core &core, Place to, int64_t bytes, const uint8_t *data, const Origin *origins)
{
    const Allocation &allocation = *to.allocation;
    check_order(core, to, bytes, true, data);
    check_order(core, to, bytes, false, data);
    check_shared_block(core, to, bytes);
    std::memcpy(allocation.data + to.offset, data, bytes);
    std::memcpy(allocation.origins + to.offset, origins, bytes);
    count_up(allocation.writes + to.offset, bytes);
    std::fill_n(allocation.last_write + to.offset, bytes, static_cast<uint32_t>(visits_.size() - 1));
}

const GlobalMemory::Visit &GlobalMemory::writer(const Allocation &allocation, int64_t offset) const
{
    return visits_[allocation.last_write ? allocation.last_write[offset] : 0];
}

void GlobalMemory::check_results(Log &log) const
{
    for (const std::unique_ptr<Allocation> &pointer : allocations_) {
        const Allocation &result = *pointer;
        if (result.role == Role::Output) {
            const Matches missing = match(result.bytes, [&](int64_t i) { return result.writes[i] == 0; });
            if (missing.count > 0)
                log.add(Severity::Error, "unwritten", kNoCall, -1,
                        {missing.count, " of the ", result.bytes, " bytes of ", result.name,
                         " are never written, the first at byte ", missing.first},
                        "check the axes, the output's shape, and that the cores' shares cover it");
        }
        if (result.role != Role::Output && result.role != Role::InOut)
            continue;
        int64_t counts[256] = {}, firsts[256] = {};
        for (int64_t i = 0; i < result.bytes; i++)
            if (result.origins[i] != 0 && counts[result.origins[i]]++ == 0)
                firsts[result.origins[i]] = i;
        for (int origin = 255; origin > 0; origin--) {
            if (counts[origin] == 0)
                continue;
            const Visit &visit = writer(result, firsts[origin]);
            log.add_unwritten(static_cast<Origin>(origin), visit.call, visit.core,
                              join({"stores ", counts[origin], " bytes of ", result.name, ", the first at byte ",
                                    firsts[origin], ", that come"}));
        }
    }
}

void GlobalMemory::check_once(Log &log, const Allocation &allocation, bool writes) const
{
    const uint8_t *counts = writes ? allocation.writes : allocation.reads;
    const char *verb = writes ? " written" : " read";
    for (const bool repeated : {false, true}) {
        const Matches wrong =
            match(allocation.bytes, [=](int64_t i) { return repeated ? counts[i] > 1 : counts[i] == 0; });
        if (wrong.count > 0)
            log.add(Severity::Error, "coverage", kNoCall, -1,
                    {wrong.count, " of the ", allocation.bytes, " bytes of ", allocation.name,
                     repeated ? " are" : " are never", verb, repeated ? " more than once" : "", ", the first at byte ",
                     wrong.first},
                    "check that the offset of each copy includes the start of its chunk and of its core's share");
    }
}

namespace
{
Core &enter_scalar_access(const Call &call)
{
    Core &core = enter(call);
    core.warn("banned", {"moves one element, through a cache that other cores and copies do not see"},
              "move data through UB with DataCopyPad");
    return core;
}
} // namespace

void get_value(const Call &call, const Global &tensor, void *value)
{
    Core &core = enter_scalar_access(call);
    const int64_t size = size_of(tensor.type);
    Origin origins[sizeof(uint64_t)];
    GlobalMemory &memory = core.machine.memory;
    memory.read(core, memory.visit(core, PIPE_S, tensor, size, false), size, static_cast<uint8_t *>(value), origins);
    core.check_scalar(origins, size);
}

void set_value(const Call &call, const Global &tensor, const void *value)
{
    Core &core = enter_scalar_access(call);
    const int64_t size = size_of(tensor.type);
    const Origin origins[sizeof(uint64_t)] = {};
    GlobalMemory &memory = core.machine.memory;
    memory.write(core, memory.visit(core, PIPE_S, tensor, size, true), size, static_cast<const uint8_t *>(value),
                 origins);
}

void read_tiling(const Call &call, const void *address, void *tiling, size_t bytes)
{
    Core &core = enter(call);
    const Place place =
        core.machine.memory.visit(core, PIPE_S, {TR_UINT8, address}, static_cast<int64_t>(bytes), false);
    std::memcpy(tiling, place.allocation->data + place.offset, bytes);
}

uint8_t *user_workspace(const Call &call, uint8_t *workspace)
{
    Core &core = enter(call);
    const Allocation *allocation = core.machine.memory.find(workspace);
    const int64_t bytes = allocation ? allocation->bytes : 0;
    const int64_t system = core.machine.platform.system_workspace_bytes;
    if (bytes < system)
        core.stop("gm-bounds", {"skips the system's ", system, " bytes, but the workspace has only ", bytes},
                  "request GetLibApiWorkSpaceSize() plus the kernel's own bytes");
    return workspace + system;
}
} // namespace tilereduce::check::detail
