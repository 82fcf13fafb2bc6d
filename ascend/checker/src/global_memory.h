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

enum class Role { Input, InOut, Output, Workspace };

struct Allocation {
    Allocation(std::string label, Role use, int64_t size);

    const std::string name;
    const Role role;
    const int64_t bytes;

    // The margins keep a pointer that runs off one tensor from landing in the next.
    const Mapping memory;
    uint8_t *const data;

    // One of each for every byte. An input has only `reads`. The counts stop at 255.
    const Mapping shadow;
    uint32_t *const last_write, *const last_read; // indices of visits; 0 for none
    uint8_t *const reads, *const writes;
    Origin *const origins;
};

// A position that is known to lie inside an allocation.
struct Place {
    Allocation *allocation;
    int64_t offset;

    Place operator+(int64_t bytes) const { return {allocation, offset + bytes}; }
};

class GlobalMemory
{
public:
    Allocation &add(const std::string &name, Role role, int64_t bytes);

    // The allocation that holds this address, or that it lies just outside of; null if there is none.
    Allocation *find(const void *address) const;

    // Starts the current call's visit to `bytes` of a tensor, after checking that they exist.
    Place visit(Core &core, pipe_t pipe, const Global &tensor, int64_t bytes, bool writes);

    // Parts of the latest visit.
    void read(Core &core, Place from, int64_t bytes, uint8_t *data, Origin *origins);
    void write(Core &core, Place to, int64_t bytes, const uint8_t *data, const Origin *origins);

    // Reports the bytes of results that were never written, or are not data.
    void check_results(Log &log) const;

    // Reports the bytes that were not read, or written, exactly once.
    void check_once(Log &log, const Allocation &allocation, bool writes) const;

    // Who wrote a byte last: core -1 if nobody.
    struct Visit {
        CallId call;
        int core;
        pipe_t pipe;
        uint32_t barriers; // that the chip had passed
        Clock clock;
    };
    const Visit &writer(const Allocation &allocation, int64_t offset) const;

private:
    bool races(const Core &core, uint32_t visit) const;
    void check_order(Core &core, Place place, int64_t bytes, bool after_writes, const uint8_t *new_data);
    void check_shared_block(Core &core, Place place, int64_t bytes);

    std::vector<std::unique_ptr<Allocation>> allocations_;
    std::vector<Visit> visits_{Visit{kNoCall, -1, PIPE_S, 0, 0}};
};
} // namespace tilereduce::check::detail

#endif
