#include "core.h"

#include <cstring>
#include <sys/mman.h>

namespace tilereduce::check::detail
{
namespace
{
// A multiple of every page size.
constexpr int64_t kMarginUnit = int64_t{32} << 20;
constexpr int64_t kShadowBytes = 3 * sizeof(uint32_t) + 3;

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
    : name(std::move(label)), role(use), bytes(size), capacity(tr_round_up(size, kBlock) + kBlock),
      memory(capacity, tr_round_up(4 * capacity, kMarginUnit)), data(memory.as<uint8_t>()),
      shadow(use == Role::Input ? capacity : capacity * kShadowBytes, 0),
      last_write(use == Role::Input ? nullptr : shadow.as<uint32_t>()),
      last_read(last_write ? last_write + capacity : nullptr), last_update(last_write ? last_read + capacity : nullptr),
      reads(shadow.as<uint8_t>() + (last_write ? 3 * sizeof(uint32_t) * capacity : 0)),
      writes(last_write ? reads + capacity : nullptr), origins(last_write ? writes + capacity : nullptr)
{
    if (role == Role::Output || role == Role::Program)
        std::memset(data, kPoison, bytes);
}

bool Allocation::holds_data(int64_t offset) const
{
    if (role == Role::Input || role == Role::InOut || writes[offset] != 0)
        return true;
    // A write through a raw pointer shows only as a change in the 4 bytes around it.
    const uint8_t blank = role == Role::Workspace ? 0 : kPoison;
    for (int64_t i = tr_round_down(offset, 4); i < tr_min(tr_round_down(offset, 4) + 4, bytes); i++)
        if (writes[i] == 0 && data[i] != blank)
            return true;
    return false;
}

uint32_t Allocation::last_change(int64_t offset) const
{
    return !last_write ? 0 : updated ? std::max(last_write[offset], last_update[offset]) : last_write[offset];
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

void GlobalMemory::remove(const Allocation &allocation)
{
    allocations_.erase(std::find_if(allocations_.begin(), allocations_.end(),
                                    [&](const auto &known) { return known.get() == &allocation; }));
}

uint8_t *GlobalMemory::latest_workspace() const
{
    const auto found = std::find_if(allocations_.rbegin(), allocations_.rend(),
                                    [](const auto &known) { return known->role == Role::Workspace; });
    return found == allocations_.rend() ? nullptr : (*found)->data;
}

Place GlobalMemory::locate(Core &core, const Global &tensor, int64_t bytes, bool writes) const
{
    const char *verb = writes ? "writes" : "reads";
    Allocation *allocation = find(tensor.base);
    if (!allocation)
        core.stop("gm-bounds", {verb, " ", bytes, " bytes at an address that is in no tensor of the Device"},
                  "call SetGlobalBuffer with an address from aclrtMalloc or the Device, and check its offset");
    const int64_t base = static_cast<const uint8_t *>(tensor.base) - allocation->data;
    // Wide enough for any offset that a kernel can reach by wrapping round.
    const long double first = static_cast<long double>(base) + static_cast<long double>(tensor.offset);
    const long double end = first + static_cast<long double>(bytes);
    if (first < 0 || end > static_cast<long double>(allocation->bytes)) {
        const std::string what = join({verb, " ", bytes, " bytes at byte ", static_cast<uint64_t>(base) + tensor.offset,
                                       " of ", allocation->name, ", which has ", allocation->bytes});
        const char *cure =
            allocation->role == Role::Workspace
                ? "request the kernel's own bytes, plus the system's part if it calls GetUserWorkspace"
                : "clamp the last tile and the last core's share to what remains, and let spare cores return";
        const char *padded = "harmless only within the padding that aclrtMalloc adds; DataCopyPad moves exact lengths";
        if (first < 0 || end > static_cast<long double>(allocation->capacity))
            core.stop("gm-bounds", {what}, cure);
        if (!writes)
            core.warn("over-read", {what}, padded);
        else if (allocation->role == Role::Program)
            core.warn("gm-bounds", {what}, padded);
        else
            core.error("gm-bounds", {what}, cure);
    } else if (tensor.declared >= 0 && tensor.offset + bytes > tensor.declared) {
        core.warn("gm-bounds",
                  {verb, " bytes ", tensor.offset, " to ", tensor.offset + bytes,
                   " of a GlobalTensor that SetGlobalBuffer gave ", tensor.declared},
                  "give SetGlobalBuffer the true size, or keep within it");
    }
    if (writes && allocation->role == Role::Input)
        core.stop("gm-bounds", {"writes ", bytes, " bytes to ", allocation->name, ", which is an input"},
                  "check the order of the kernel's arguments; for work in place, use Device::in_out");
    return {allocation, base + tensor.offset};
}

Place GlobalMemory::visit(Core &core, pipe_t pipe, const Global &tensor, int64_t bytes, bool writes)
{
    const Place place = locate(core, tensor, bytes, writes);
    if (place.allocation->role != Role::Input)
        visits_.push_back({core.call, core.index, pipe, core.machine.barriers.passed(), core.pipes.now(pipe)});
    return place;
}

bool GlobalMemory::races(const Core &core, uint32_t visit) const
{
    const Visit &other = visits_[visit];
    return visit != 0 && other.core != core.index &&
           !core.machine.barriers.separate(other.barriers, other.core, core.index);
}

// Compares the latest visit with one of the `earlier` accesses to each byte. `new_data` is null if the visit reads.
void GlobalMemory::check_order(Core &core, Place place, int64_t bytes, const uint32_t *earlier, const uint8_t *new_data)
{
    const Allocation &allocation = *place.allocation;
    const uint32_t *last = earlier + place.offset;
    const bool after_writes = earlier != allocation.last_read;
    const Op update = visits_.back().update;
    const pipe_t pipe = visits_.back().pipe;
    for (int64_t first = 0, end = 0; first < bytes; first = end) {
        while (end < bytes && last[end] == last[first])
            end++;
        const Visit &other = visits_[last[first]];
        if (last[first] == 0 || core.machine.barriers.separate(other.barriers, other.core, core.index))
            continue;
        // Atomic updates of one kind commute.
        if (update != Op::Copy && other.update == update)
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
        else if (after_writes && new_data && update == other.update &&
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

const GlobalMemory::Visit *GlobalMemory::racing_writer(const Core &core, Place place, int64_t bytes) const
{
    for (int64_t i = place.offset; i < place.offset + bytes; i++)
        if (races(core, place.allocation->last_change(i)))
            return &writer(*place.allocation, i);
    return nullptr;
}

void GlobalMemory::check_shared_block(Core &core, Place place, int64_t bytes)
{
    const int64_t end = place.offset + bytes;
    const int64_t edges[2][2] = {{tr_round_down(place.offset, kBlock), place.offset}, {end, tr_round_up(end, kBlock)}};
    for (const auto &edge : edges)
        if (const Visit *other = racing_writer(core, {place.allocation, edge[0]}, edge[1] - edge[0]))
            return core.warn(
                "shared-block",
                {"writes part of the 32-byte block at byte ", tr_round_down(edge[0], kBlock), " of ",
                 place.allocation->name, ", and core ", other->core, " writes another part"},
                "the manual allows it of a copy, but one account from a 950 blames it for lost results: if "
                "you see those, start each core's output on a 32-byte boundary");
}

// Cores take turns, so another core's access is the one that a later one could race with. It stays.
void GlobalMemory::record_shared(const Core &core, uint32_t *last, int64_t bytes) const
{
    for (int64_t i = 0; i < bytes; i++)
        if (!races(core, last[i]))
            last[i] = latest_visit();
}

// Poisons the copies, in `data` and `origins`, of bytes that hold nothing.
void GlobalMemory::mark_unwritten(Core &core, Place place, int64_t bytes, uint8_t *data, Origin *origins) const
{
    const Allocation &allocation = *place.allocation;
    const int64_t inside = std::clamp<int64_t>(allocation.bytes - place.offset, 0, bytes);
    if (inside < bytes) {
        std::memset(data + inside, kPoison, bytes - inside);
        std::memset(origins + inside, core.log.origin(Cause::PastTheEnd, core.call), bytes - inside);
    }
    if (allocation.role == Role::Input || allocation.role == Role::InOut ||
        !std::memchr(allocation.writes + place.offset, 0, inside))
        return;
    const Origin unwritten = core.log.origin(Cause::UnwrittenGlobal, core.call);
    for (int64_t i = 0; i < inside; i++) {
        if (!allocation.holds_data(place.offset + i)) {
            data[i] = kPoison;
            origins[i] = unwritten;
        }
    }
}

void GlobalMemory::read(Core &core, Place from, int64_t bytes, uint8_t *data, Origin *origins)
{
    const Allocation &allocation = *from.allocation;
    std::memcpy(data, from.address(), bytes);
    count_up(allocation.reads + from.offset, bytes);
    if (allocation.role == Role::Input) {
        std::memset(origins, 0, bytes);
    } else {
        check_order(core, from, bytes, allocation.last_write, nullptr);
        if (allocation.updated)
            check_order(core, from, bytes, allocation.last_update, nullptr);
        std::memcpy(origins, allocation.origins + from.offset, bytes);
        record_shared(core, allocation.last_read + from.offset, bytes);
    }
    mark_unwritten(core, from, bytes, data, origins);
}

void GlobalMemory::check_change(Core &core, Place to, int64_t bytes, const uint8_t *data)
{
    check_order(core, to, bytes, to.allocation->last_write, data);
    check_order(core, to, bytes, to.allocation->last_read, data);
    if (to.allocation->updated)
        check_order(core, to, bytes, to.allocation->last_update, data);
}

void GlobalMemory::write(Core &core, Place to, int64_t bytes, const uint8_t *data, const Origin *origins)
{
    const Allocation &allocation = *to.allocation;
    check_change(core, to, bytes, data);
    if (core.is_950() && visits_.back().pipe == PIPE_MTE3)
        check_shared_block(core, to, bytes);
    std::memcpy(to.address(), data, bytes);
    std::memcpy(allocation.origins + to.offset, origins, bytes);
    count_up(allocation.writes + to.offset, bytes);
    std::fill_n(allocation.last_write + to.offset, bytes, latest_visit());
}

void GlobalMemory::update(Core &core, Place to, int64_t bytes, const Atomic &atomic, const uint8_t *data,
                          const Origin *origins)
{
    Allocation &allocation = *to.allocation;
    visits_.back().update = atomic.op;
    check_change(core, to, bytes, data);
    std::vector<uint8_t> values(to.address(), to.address() + bytes);
    Origin *combined = allocation.origins + to.offset;
    mark_unwritten(core, to, bytes, values.data(), combined);
    combine(atomic.op, atomic.type, values.data(), data, bytes / size_of(atomic.type));
    std::memcpy(to.address(), values.data(), bytes);
    for (int64_t i = 0; i < bytes; i++)
        combined[i] = std::max(combined[i], origins[i]);
    count_up(allocation.writes + to.offset, bytes);
    allocation.updated = true;
    record_shared(core, allocation.last_update + to.offset, bytes);
}

const GlobalMemory::Visit &GlobalMemory::writer(const Allocation &allocation, int64_t offset) const
{
    return visits_[allocation.last_change(offset)];
}

void GlobalMemory::check_results(Log &log) const
{
    for (const std::unique_ptr<Allocation> &allocation : allocations_)
        if (allocation->role == Role::Output || allocation->role == Role::InOut)
            check_result(log, *allocation, 0, allocation->bytes, false);
}

void GlobalMemory::check_result(Log &log, const Allocation &result, int64_t first, int64_t bytes,
                                bool may_be_padding) const
{
    if (result.role != Role::InOut && std::memchr(result.writes + first, 0, bytes)) {
        const Matches missing = match(bytes, [&](int64_t i) { return !result.holds_data(first + i); });
        if (missing.count > 0)
            log.add(may_be_padding && missing.count < bytes ? Severity::Warning : Severity::Error, "unwritten", kNoCall,
                    -1,
                    {missing.count, " of the ", bytes, " bytes of ", result.name,
                     " are never written, the first at byte ", first + missing.first},
                    "check the axes, the output's shape, and that the cores' shares cover it");
    }
    int64_t counts[256] = {}, firsts[256] = {};
    for (int64_t i = first; i < first + bytes; i++)
        if (result.origins[i] != 0 && counts[result.origins[i]]++ == 0)
            firsts[result.origins[i]] = i;
    for (int origin = 255; origin > 0; origin--) {
        if (counts[origin] == 0)
            continue;
        const Visit &visit = writer(result, firsts[origin]);
        log.add_unwritten(static_cast<Origin>(origin), visit.call, visit.core,
                          join({"stores ", counts[origin], " bytes of ", result.name, ", the first at byte ",
                                firsts[origin], ", that come"}),
                          may_be_padding);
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

} // namespace tilereduce::check::detail
