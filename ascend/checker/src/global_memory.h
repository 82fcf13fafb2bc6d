// Global memory: the host's allocations, and for each byte who read and wrote it.
#ifndef TILEREDUCE_CHECKER_GLOBAL_MEMORY_H
#define TILEREDUCE_CHECKER_GLOBAL_MEMORY_H

#include "log.h"
#include "pipes.h"

namespace tilereduce::check::detail
{
struct Core;

// Fills memory that is not data. As any floating type it is a NaN.
constexpr uint8_t kPoison = 0xff;

// Zeroed pages that cost nothing until they are touched, between two inaccessible margins.
class Mapping
{
public:
    Mapping(int64_t bytes, int64_t margin);
    Mapping(const Mapping &) = delete;
    Mapping &operator=(const Mapping &) = delete;
    ~Mapping();

    template <typename T> T *as() const { return reinterpret_cast<T *>(start_ + margin_); }
    bool surrounds(const void *address) const;

private:
    uint8_t *start_;
    int64_t margin_, length_;
};

// `Program` is memory from aclrtMalloc, which may be any of the others.
enum class Role { Input, InOut, Output, Workspace, Program };

// How copies to global memory combine with what is there.
struct Atomic {
    Op op = Op::Copy;
    tr_dtype type = TR_NO_DTYPE;
    CallId set_by = kNoCall;
};

struct Allocation {
    Allocation(std::string label, Role use, int64_t size);

    // Whether the host or a kernel has written a byte, through a raw pointer or otherwise.
    bool holds_data(int64_t offset) const;

    // The later of a byte's last write and its last atomic update.
    uint32_t last_change(int64_t offset) const;

    const std::string name;
    const Role role;
    const int64_t bytes;
    const int64_t capacity; // aclrtMalloc rounds the size up to 32 bytes, and adds 32

    // The margins keep a pointer that runs off one tensor from landing in the next.
    const Mapping memory;
    uint8_t *const data;

    // One of each for every byte. An input has only `reads`. The counts stop at 255.
    const Mapping shadow;
    uint32_t *const last_write, *const last_read, *const last_update; // indices of visits; 0 for none
    uint8_t *const reads, *const writes;
    Origin *const origins;
    bool updated = false; // by any atomic
};

// A position that is known to lie inside an allocation.
struct Place {
    Allocation *allocation;
    int64_t offset;

    Place operator+(int64_t bytes) const { return {allocation, offset + bytes}; }
    uint8_t *address() const { return allocation->data + offset; }
};

class GlobalMemory
{
public:
    Allocation &add(const std::string &name, Role role, int64_t bytes);

    void remove(const Allocation &allocation);
    uint8_t *latest_workspace() const;

    // The allocation that holds this address, or that it lies just outside of; null if there is none.
    Allocation *find(const void *address) const;

    // Checks that `bytes` of a tensor exist.
    Place locate(Core &core, const Global &tensor, int64_t bytes, bool writes) const;

    // The same, and starts the current call's visit to them.
    Place visit(Core &core, pipe_t pipe, const Global &tensor, int64_t bytes, bool writes);

    // Parts of the latest visit.
    void read(Core &core, Place from, int64_t bytes, uint8_t *data, Origin *origins);
    void write(Core &core, Place to, int64_t bytes, const uint8_t *data, const Origin *origins);
    void update(Core &core, Place to, int64_t bytes, const Atomic &atomic, const uint8_t *data, const Origin *origins);

    // Reports the bytes of results that were never written, or are not data.
    void check_results(Log &log) const;
    // The same for some bytes. A program does not say which of those that it fetches `may_be_padding`.
    void check_result(Log &log, const Allocation &result, int64_t first, int64_t bytes, bool may_be_padding) const;

    // Reports the bytes that were not read, or written, exactly once.
    void check_once(Log &log, const Allocation &allocation, bool writes) const;

    // Who wrote a byte last: core -1 if nobody.
    struct Visit {
        CallId call;
        int core;
        pipe_t pipe;
        uint32_t barriers; // that the chip had passed
        Clock clock;
        Op update = Op::Copy; // the operation, if it is atomic
    };
    const Visit &writer(const Allocation &allocation, int64_t offset) const;
    const Visit &visit_at(uint32_t index) const { return visits_[index]; }
    uint32_t latest_visit() const { return static_cast<uint32_t>(visits_.size() - 1); }

    // Another core's write to any of these bytes with no barrier since; null if there is none.
    const Visit *racing_writer(const Core &core, Place place, int64_t bytes) const;

private:
    bool races(const Core &core, uint32_t visit) const;
    void check_order(Core &core, Place place, int64_t bytes, const uint32_t *earlier, const uint8_t *new_data);
    void check_change(Core &core, Place to, int64_t bytes, const uint8_t *data);
    void record_shared(const Core &core, uint32_t *last, int64_t bytes) const;
    void mark_unwritten(Core &core, Place place, int64_t bytes, uint8_t *data, Origin *origins) const;
    void check_shared_block(Core &core, Place place, int64_t bytes);

    std::vector<std::unique_ptr<Allocation>> allocations_;
    std::vector<Visit> visits_{Visit{kNoCall, -1, PIPE_S, 0, 0}};
};
} // namespace tilereduce::check::detail

#endif
