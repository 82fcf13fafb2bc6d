#include "core.h"

#include <cstring>
#include <utility>

namespace tilereduce::check::detail
{
namespace
{
constexpr int kMaxBuffers = 64;

// All in the order of Access.
constexpr int kAccessCount = 4;
constexpr pipe_t kPipeOf[kAccessCount] = {PIPE_MTE2, PIPE_V, PIPE_V, PIPE_MTE3};
constexpr bool kWrites[kAccessCount] = {true, true, false, false};

// The compiler orders vector calls on A2 and A3, and the hardware does on 950.
bool conflict(int a, int b)
{
    return (kWrites[a] || kWrites[b]) && !(kPipeOf[a] == PIPE_V && kPipeOf[b] == PIPE_V);
}

template <int size> void gather_sized(const Origin *__restrict bytes, int64_t count, Origin *__restrict elements)
{
    for (int64_t i = 0; i < count; i++)
        for (int k = 0; k < size; k++)
            elements[i] = std::max(elements[i], bytes[i * size + k]);
}

template <int size> void spread_sized(const Origin *__restrict elements, int64_t count, Origin *__restrict bytes)
{
    for (int64_t i = 0; i < count; i++)
        for (int k = 0; k < size; k++)
            bytes[i * size + k] = elements[i];
}
} // namespace

void gather_origins(const Origin *bytes, int64_t size, int64_t count, Origin *elements)
{
    static constexpr decltype(&gather_sized<1>) kBySize[] = {gather_sized<1>, gather_sized<2>, gather_sized<4>,
                                                             gather_sized<8>};
    kBySize[tr_floor_log2(size)](bytes, count, elements);
}

void spread_origins(const Origin *elements, int64_t size, int64_t count, Origin *bytes)
{
    static constexpr decltype(&spread_sized<1>) kBySize[] = {spread_sized<1>, spread_sized<2>, spread_sized<4>,
                                                             spread_sized<8>};
    kBySize[tr_floor_log2(size)](elements, count, bytes);
}

bool all_data(const Origin *origins, int64_t count)
{
    return count == 0 || (origins[0] == 0 && std::memcmp(origins, origins + 1, count - 1) == 0);
}

Origin greatest_origin(const Origin *origins, int64_t count)
{
    Origin greatest = 0;
    for (int64_t i = 0; i < count; i++)
        greatest = std::max(greatest, origins[i]);
    return greatest;
}

std::string UnifiedBuffer::tally() const
{
    std::string text;
    for (size_t first = 0, end = 0; first < buffers_.size(); first = end) {
        const Buffer &buffer = buffers_[first];
        while (end < buffers_.size() && buffers_[end].made_by == buffer.made_by && buffers_[end].bytes == buffer.bytes)
            end++;
        if (buffer.state != Buffer::Gone && buffer.state != Buffer::Placed)
            text +=
                join({"\n    ", end - first, " x ", buffer.bytes, " bytes from ", core_.log.describe(buffer.made_by)});
    }
    return text;
}

void UnifiedBuffer::grow(int64_t bytes)
{
    if (bytes <= static_cast<int64_t>(data_.size()))
        return;
    // Kernels may hold addresses of the data, so it does not move while it fits the chip.
    const int64_t capacity = core_.machine.platform.ub_bytes;
    data_.reserve(capacity);
    data_.resize(bytes, kPoison);
    origins_.reserve(capacity);
    origins_.resize(bytes, core_.log.origin(Cause::NeverWritten, core_.call));
    for (std::vector<Stamp> &stamps : stamps_) {
        stamps.reserve(capacity / kBlock);
        stamps.resize(tr_ceil_div(bytes, kBlock));
    }
}

uint32_t UnifiedBuffer::place(int64_t address, int64_t bytes)
{
    for (size_t i = 0; i < buffers_.size(); i++)
        if (buffers_[i].state == Buffer::Placed && buffers_[i].address == address && buffers_[i].bytes == bytes)
            return static_cast<uint32_t>(i + 1);
    if (address % kBlock != 0)
        core_.stop("alignment", {"puts a tensor at byte ", address, " of UB"}, "use a multiple of 32");
    if (bytes > 0 && address + bytes > core_.machine.platform.ub_bytes)
        core_.stop("ub-budget",
                   {"asks for bytes ", address, " to ", address + bytes, " of UB, which has ",
                    core_.machine.platform.ub_bytes},
                   "shrink the tile; each tensor takes a multiple of 32 bytes");
    buffers_.push_back({Buffer::Placed, AscendC::TPosition::VECIN, address, bytes, core_.call});
    return static_cast<uint32_t>(buffers_.size());
}

uint32_t UnifiedBuffer::reserve(AscendC::TPosition position, int count, int64_t bytes)
{
    bytes = tr_round_up(bytes, kBlock);
    const int64_t total = used_ + count * bytes;
    const int64_t capacity = core_.machine.platform.ub_bytes;
    // Turned down, this rule lets a kernel run in more UB than any chip has.
    if (total > capacity)
        core_.fault("ub-budget",
                    {"asks for ", count, " x ", bytes, " bytes, which brings UB to ", total, " of ", capacity,
                     " bytes: ", total - capacity, " too many (error 507035 on a chip)", tally()},
                    "shrink the tile; budget every buffer, scratch included, at its size rounded up to 32 bytes");
    const auto alive = [](const Buffer &buffer) {
        return buffer.state != Buffer::Gone && buffer.state != Buffer::Placed;
    };
    const int64_t buffer_count = count + std::count_if(buffers_.begin(), buffers_.end(), alive);
    if (buffer_count > kMaxBuffers)
        core_.fault("ub-budget", {"brings the kernel to ", buffer_count, " buffers; the limit is ", kMaxBuffers},
                    "carve several tensors out of one TBuf");

    const auto first = static_cast<uint32_t>(buffers_.size() + 1);
    for (int i = 0; i < count; i++)
        buffers_.push_back({Buffer::Plain, position, used_ + i * bytes, bytes, core_.call});
    grow(total);
    spoil(used_, total - used_, Cause::NeverWritten);
    used_ = total;
    core_.summary.peak_ub_bytes = std::max(core_.summary.peak_ub_bytes, total);
    return first;
}

void UnifiedBuffer::release_all()
{
    for (Buffer &buffer : buffers_)
        buffer.state = Buffer::Gone;
    used_ = 0;
}

Buffer &UnifiedBuffer::buffer(uint32_t handle)
{
    if (handle == 0 || handle > buffers_.size())
        core_.stop("queue", {"uses a tensor or buffer that has no memory"},
                   "call InitBuffer first, and take tensors from AllocTensor, DeQue or Get");
    Buffer &found = buffers_[handle - 1];
    if (found.state == Buffer::Gone)
        core_.stop(
            "queue",
            {"uses a buffer from ", core_.log.describe(found.made_by), ", whose TPipe was since reset or destroyed"},
            "keep the TPipe alive, and call InitBuffer again after Reset");
    return found;
}

void UnifiedBuffer::check_lease(const Local &tensor, const Buffer &home, const char *role)
{
    if (tensor.lease == home.lease)
        return;
    // Only vector calls fill the buffers of an output queue, and those run in order.
    const bool intact = home.state == Buffer::Idle && core_.queues[home.queue - 1].producer == PIPE_V;
    core_.log.add(intact ? Severity::Warning : Severity::Error, "use-after-free", core_.call, core_.index,
                  {"uses ", role, " after ", core_.log.describe(home.freed_by), " gave its ", home.bytes,
                   " bytes back to the queue", intact ? "" : ", which may hand them to another pipe"},
                  "call FreeTensor after the last use of the tensor and of every view of it");
}

// A kernel that reads a queue's only buffer as soon as it takes it means to get the old contents. One that writes it
// first does not, so whatever it leaves unwritten is stale.
void UnifiedBuffer::start_using(Buffer &home, const char *role)
{
    const CallId allocation = std::exchange(home.taken_again_by, kNoCall);
    if (std::strncmp(role, "src", 3) == 0)
        core_.warn("queue", {"reads what the buffer held before ", core_.log.describe(allocation)},
                   "this works only while the queue has one buffer: keep the tensor, or use a TBuf");
    else
        std::fill_n(origins(home.address), home.bytes, core_.log.origin(Cause::Stale, allocation));
}

int64_t UnifiedBuffer::locate(const Local &tensor, const char *role, int64_t bytes, int64_t alignment)
{
    Buffer &home = buffer(tensor.buffer);
    check_lease(tensor, home, role);
    if (home.taken_again_by != kNoCall)
        start_using(home, role);
    if (tensor.offset % alignment != 0)
        core_.fault("alignment",
                    {"needs ", role, " on a ", alignment, "-byte boundary, but it starts at byte ", tensor.offset,
                     " of its buffer"},
                    "step through UB by the padded row length: a multiple of 32 bytes of this tensor's own type");
    const int64_t end = home.address + tensor.offset + bytes;
    if (tensor.offset + bytes > home.bytes)
        core_.fault("ub-bounds",
                    {"needs bytes ", tensor.offset, " to ", tensor.offset + bytes, " of ", role, ", but ",
                     core_.log.describe(home.made_by), " gave its buffer ", home.bytes},
                    "size the buffer from the padded row length, and check the count and the strides");
    if (end > static_cast<int64_t>(data_.size())) {
        if (end > core_.machine.platform.ub_bytes)
            core_.stop("ub-bounds", {"reaches byte ", end, " of UB, which has ", core_.machine.platform.ub_bytes},
                       "check the count and the strides");
        grow(end);
    }
    if (home.state == Buffer::Placed)
        core_.summary.peak_ub_bytes = std::max(core_.summary.peak_ub_bytes, end);
    return home.address + tensor.offset;
}

void UnifiedBuffer::report_hazard(Access access, int earlier, int64_t first_block, int64_t end_block)
{
    const pipe_t pipe = kPipeOf[static_cast<int>(access)];
    const Clock completed = core_.pipes.completed(kPipeOf[earlier], pipe);
    int64_t blocks = 0;
    CallId other = kNoCall;
    for (int64_t block = first_block; block < end_block; block++) {
        const Stamp &stamp = stamps_[earlier][block];
        if (stamp.clock > completed && (kPipeOf[earlier] != pipe || stamp.clock != core_.pipes.now(pipe))) {
            blocks++;
            other = stamp.call;
        }
    }
    if (blocks > 0)
        core_.error("pipe-hazard",
                    {kWrites[static_cast<int>(access)] ? "writes " : "reads ", blocks * kBlock, " bytes of UB on pipe ",
                     kPipeNames[pipe], " that ", core_.log.describe(other), " may still be ",
                     kWrites[earlier] ? "writing" : "reading", " on pipe ", kPipeNames[kPipeOf[earlier]]},
                    ordering_cure(kPipeOf[earlier], pipe));
}

void UnifiedBuffer::touch(Access access, int64_t address, int64_t bytes)
{
    if (bytes == 0)
        return;
    const int own = static_cast<int>(access);
    const pipe_t pipe = kPipeOf[own];
    const int64_t first = address / kBlock, end = tr_ceil_div(address + bytes, kBlock);
    for (int earlier = 0; earlier < kAccessCount; earlier++)
        if (conflict(own, earlier) && latest_[earlier] > core_.pipes.completed(kPipeOf[earlier], pipe))
            report_hazard(access, earlier, first, end);
    latest_[own] = core_.pipes.now(pipe);
    std::fill(stamps_[own].begin() + first, stamps_[own].begin() + end, Stamp{latest_[own], core_.call});
}

void UnifiedBuffer::touch_scalar(int64_t address, bool writes)
{
    for (int earlier = 0; earlier < kAccessCount; earlier++) {
        const pipe_t pipe = kPipeOf[earlier];
        if ((writes || kWrites[earlier]) &&
            stamps_[earlier][address / kBlock].clock > core_.pipes.completed(pipe, PIPE_S))
            core_.pipes.wait(PIPE_S, core_.pipes.signal(pipe));
    }
}

void UnifiedBuffer::spoil(int64_t address, int64_t bytes, Cause cause)
{
    std::fill_n(origins(address), bytes, core_.log.origin(cause, core_.call));
}

void get_value(const Call &call, const Local &tensor, void *value)
{
    Core &core = enter(call);
    const int64_t size = size_of(tensor.type);
    const int64_t address = core.ub.locate(tensor, "the tensor", size, size);
    core.ub.touch_scalar(address, false);
    std::memcpy(value, core.ub.data(address), size);
    core.check_scalar(core.ub.origins(address), size);
}

void *expose(const Call &call, const Local &tensor, int64_t bytes)
{
    Core &core = enter(call);
    const int64_t address = core.ub.locate(tensor, "the tensor", bytes, size_of(tensor.type));
    if (bytes > 0)
        core.ub.touch_scalar(address, true);
    // The kernel may write them.
    std::fill_n(core.ub.origins(address), bytes, 0);
    return core.ub.data(address);
}

void set_value(const Call &call, const Local &tensor, const void *value)
{
    Core &core = enter(call);
    const int64_t size = size_of(tensor.type);
    const int64_t address = core.ub.locate(tensor, "the tensor", size, size);
    core.ub.touch_scalar(address, true);
    std::memcpy(core.ub.data(address), value, size);
    std::memset(core.ub.origins(address), 0, size);
}
} // namespace tilereduce::check::detail
