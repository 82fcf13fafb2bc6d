#include "core.h"

#include <cstring>

namespace tilereduce::check::detail
{
namespace
{
constexpr int64_t kLine = 64;

constexpr char kSeparateLines[] = "give each core whole 64-byte lines, or write through UB with DataCopyPad";
constexpr char kWriteBack[] = "call DataCacheCleanAndInvalid on the line after SetValue, and before any SyncAll";

Place line_of(Place place)
{
    return {place.allocation, tr_round_down(place.offset, kLine)};
}

// A bit for each of the bytes that lie in the line.
uint64_t bits_within(Place line, Place place, int64_t bytes)
{
    const int64_t first = tr_max(place.offset - line.offset, 0),
                  end = tr_min(place.offset + bytes - line.offset, kLine);
    return ~uint64_t{0} >> (kLine - (end - first)) << first;
}

std::string describe_line(Place line)
{
    return join({"the 64-byte cache line at byte ", line.offset, " of ", line.allocation->name});
}
} // namespace

void DataCaches::start_launch(int cores)
{
    owners_.clear();
    copies_.assign(cores, {});
}

// Brings a line into the core's cache, or reports that the copy it holds of these bytes is out of date.
void DataCaches::fetch(Core &core, Place place, int64_t bytes, const char *consequence)
{
    const GlobalMemory &memory = core.machine.memory;
    const Copy copy =
        copies_[core.index].try_emplace(line_of(place).address(), Copy{memory.latest_visit(), core.call}).first->second;
    for (int64_t i = place.offset; i < place.offset + bytes; i++) {
        const uint32_t visit = place.allocation->last_change(i);
        const GlobalMemory::Visit &writer = memory.visit_at(visit);
        if (visit > copy.visit && (writer.core != core.index || writer.pipe != PIPE_S))
            return core.error("cache",
                              {consequence, ": this core has held ", describe_line(line_of(place)), " since ",
                               core.log.describe(copy.call), ", and core ", writer.core, " changed it later by ",
                               core.log.describe(writer.call)},
                              "call DataCacheCleanAndInvalid on the line first");
    }
}

void DataCaches::load(Core &core, Place place, int64_t bytes)
{
    if (place.allocation->role == Role::Input)
        return;
    const auto owner = owners_.find(line_of(place).address());
    if (owner != owners_.end() && owner->second.core != core.index)
        bypass(core, place, bytes, false);
    fetch(core, place, bytes, "may return an old value");
}

void DataCaches::store(Core &core, Place place, int64_t bytes, const uint8_t *value)
{
    const Place line = line_of(place);
    const uint64_t bits = bits_within(line, place, bytes);
    Owner &owner = owners_.try_emplace(line.address(), Owner{core.index, core.call, 0, 0}).first->second;
    const bool foreign = owner.core != core.index;
    // Cores that store the same values write the same line back.
    if (foreign && (owner.dirty & bits) == bits && std::memcmp(place.address(), value, bytes) == 0)
        return;
    const int64_t line_bytes = tr_min(kLine, place.allocation->capacity - line.offset);
    const GlobalMemory::Visit *rival = core.machine.memory.racing_writer(core, line, line_bytes);
    if (foreign && (owner.dirty != 0 || !core.machine.barriers.separate(owner.barriers, owner.core, core.index)))
        core.error("cache",
                   {"shares ", describe_line(line), " with ", core.log.describe(owner.call), " on core ", owner.core,
                    "; each core writes the whole line back, over the other's values"},
                   kSeparateLines);
    else if (rival && rival->pipe != PIPE_S)
        core.error("cache",
                   {"shares ", describe_line(line), " with ", core.log.describe(rival->call), " on core ", rival->core,
                    ", and writes the whole line back over it"},
                   kSeparateLines);
    else if (!rival)
        fetch(core, line, line_bytes, "will write old values back");
    copies_[core.index].try_emplace(line.address(), Copy{core.machine.memory.latest_visit(), core.call});
    owner = {core.index, core.call, (foreign ? 0 : owner.dirty) | bits, core.machine.barriers.passed()};
}

void DataCaches::bypass(Core &core, Place place, int64_t bytes, bool writes)
{
    if (owners_.empty() || place.allocation->role == Role::Input)
        return;
    for (Place line = line_of(place); line.offset < place.offset + bytes; line.offset += kLine) {
        const auto found = owners_.find(line.address());
        if (found == owners_.end() ||
            !(found->second.dirty & (writes ? ~uint64_t{0} : bits_within(line, place, bytes))))
            continue;
        return core.error("cache",
                          {writes ? "writes to " : "reads from ", describe_line(line), ", which core ",
                           found->second.core, " has not written back since ", core.log.describe(found->second.call),
                           writes ? "; the write-back will undo this" : "; this may get the old value"},
                          kWriteBack);
    }
}

void DataCaches::write_back(Core &core, Address line)
{
    const auto found = owners_.find(line);
    if (found != owners_.end() && found->second.core == core.index && found->second.dirty != 0)
        found->second = {core.index, found->second.call, 0, core.machine.barriers.passed()};
}

void DataCaches::clean(Core &core, Place place)
{
    write_back(core, line_of(place).address());
    copies_[core.index].erase(line_of(place).address());
}

void DataCaches::clean_all(Core &core)
{
    for (const auto &copy : copies_[core.index])
        write_back(core, copy.first);
    copies_[core.index].clear();
}
} // namespace tilereduce::check::detail
