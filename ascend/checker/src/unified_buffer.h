// One core's Unified Buffer: its bytes, which of them are data, and who touched each block last.
#ifndef TILEREDUCE_CHECKER_UNIFIED_BUFFER_H
#define TILEREDUCE_CHECKER_UNIFIED_BUFFER_H

#include "log.h"
#include "pipes.h"

namespace tilereduce::check::detail
{
constexpr int64_t kBlock = AscendC::ONE_BLK_SIZE;
constexpr int64_t kRepeat = AscendC::ONE_REPEAT_BYTE_SIZE;

struct Core;
struct Flag;

enum class Access { CopyIn, VectorWrite, VectorRead, CopyOut };

struct Buffer {
    enum State { Plain, Placed, Idle, Held, Enqueued, Gone } state;
    AscendC::TPosition position;
    int64_t address, bytes;
    CallId made_by;
    uint32_t queue = 0;
    uint32_t lease = 0;        // counts FreeTensor calls
    CallId moved_by = kNoCall; // its latest queue call
    Clocks signalled{};        // by its latest EnQue or FreeTensor
    Flag *flag = nullptr;      // which that call still occupies
    CallId freed_by = kNoCall;
    CallId taken_again_by = kNoCall; // the AllocTensor of a queue's only buffer, until the tensor's first use
};

class UnifiedBuffer
{
public:
    explicit UnifiedBuffer(Core &core) : core_(core) {}

    // Adds `count` buffers after the others, and gives the handle of the first.
    uint32_t reserve(AscendC::TPosition position, int count, int64_t bytes);
    // A buffer at a fixed address, which may overlap others and counts against no TPipe.
    uint32_t place(int64_t address, int64_t bytes);
    void release_all();
    int64_t used_bytes() const { return used_; }

    Buffer &buffer(uint32_t handle);
    std::vector<Buffer> &buffers() { return buffers_; }

    // The address of a tensor, once it is known to be alive, aligned and good for `bytes`. `role` is for messages,
    // and starts with "src" for a tensor that is only read.
    int64_t locate(const Local &tensor, const char *role, int64_t bytes, int64_t alignment = kBlock);

    // For the first use of a buffer that was taken again.
    void start_using(Buffer &home, const char *role);

    // Records an access by the current call, and reports any earlier one that it is not ordered after.
    void touch(Access access, int64_t address, int64_t bytes);

    // The compiler makes GetValue and SetValue wait for whichever pipe they conflict with.
    void touch_scalar(int64_t address, bool writes);

    // From now on these bytes are not data.
    void spoil(int64_t address, int64_t bytes, Cause cause);

    uint8_t *data(int64_t address) { return data_.data() + address; }
    Origin *origins(int64_t address) { return origins_.data() + address; }

private:
    struct Stamp {
        Clock clock;
        CallId call;
    };

    void report_hazard(Access access, int earlier, int64_t first_block, int64_t end_block);
    void check_lease(const Local &tensor, const Buffer &home, const char *role);
    void grow(int64_t bytes);
    std::string tally() const;

    Core &core_;
    std::vector<Buffer> buffers_;
    int64_t used_ = 0;
    std::vector<uint8_t> data_;
    std::vector<Origin> origins_;
    std::vector<Stamp> stamps_[4]; // by Access, then by block
    Clock latest_[4] = {};         // the greatest clock in each
};

// Raises each of `count` origins to the greatest among the `size` bytes of its element.
void gather_origins(const Origin *bytes, int64_t size, int64_t count, Origin *elements);

// Gives each byte the origin of its element.
void spread_origins(const Origin *elements, int64_t size, int64_t count, Origin *bytes);

bool all_data(const Origin *origins, int64_t count);
Origin greatest_origin(const Origin *origins, int64_t count);
} // namespace tilereduce::check::detail

#endif
