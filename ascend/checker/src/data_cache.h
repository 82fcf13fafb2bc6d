// The scalar units' data caches, through which GlobalTensor::GetValue and SetValue go.
//
// Each core has its own, and nothing keeps them coherent with each other or with copies. A core holds whole 64-byte
// lines, and writes a line back whole: at DataCacheCleanAndInvalid, or when the kernel ends. The checker stores every
// value at once, and reports the accesses for which a chip would differ.
#ifndef TILEREDUCE_CHECKER_DATA_CACHE_H
#define TILEREDUCE_CHECKER_DATA_CACHE_H

#include "global_memory.h"

#include <unordered_map>

namespace tilereduce::check::detail
{
class DataCaches
{
public:
    void start_launch(int cores);

    // Each of these comes before the access itself.
    void load(Core &core, Place place, int64_t bytes);
    void store(Core &core, Place place, int64_t bytes, const uint8_t *value);
    void bypass(Core &core, Place place, int64_t bytes, bool writes); // by a copy or an atomic

    void clean(Core &core, Place place);
    void clean_all(Core &core);

private:
    using Address = const uint8_t *; // of a line's first byte

    // The latest core to store in a line.
    struct Owner {
        int core;
        CallId call;
        uint64_t dirty;    // a bit for each byte that it has not written back
        uint32_t barriers; // that the chip had passed at its latest store or write-back
    };

    // A core's copy of a line.
    struct Copy {
        uint32_t visit; // that fetched it
        CallId call;
    };

    void fetch(Core &core, Place place, int64_t bytes, const char *consequence);
    void write_back(Core &core, Address line);

    std::unordered_map<Address, Owner> owners_;
    std::vector<std::unordered_map<Address, Copy>> copies_; // by core
};
} // namespace tilereduce::check::detail

#endif
