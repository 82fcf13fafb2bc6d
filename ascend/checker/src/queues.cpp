// TPipe, TQue and TBuf. A queue orders its producer and consumer by the flags that a kernel could set itself.
#include "core.h"

namespace tilereduce::check::detail
{
using AscendC::TPosition;

namespace
{
constexpr int kMaxQueueBuffers = 8;

Core &enter_pipe(const Call &call)
{
    Core &core = enter(call);
    if (!core.pipe_object)
        core.stop("queue", {"uses a TPipe that was destroyed"}, "make a new TPipe");
    return core;
}

Queue &queue_of(Core &core, uint32_t handle)
{
    if (handle == 0 || handle > core.queues.size())
        core.stop("queue", {"uses a queue that has no buffers"}, "call TPipe::InitBuffer on it first");
    return core.queues[handle - 1];
}

Local tensor_of(Core &core, uint32_t handle, tr_dtype type)
{
    const Buffer &buffer = core.ub.buffer(handle);
    return {type, handle, buffer.lease, 0, buffer.bytes};
}

// The buffer of a tensor that the kernel hands back to a queue.
Buffer &held_buffer(Core &core, uint32_t queue, const Local &tensor)
{
    queue_of(core, queue);
    Buffer &buffer = core.ub.buffer(tensor.buffer);
    if (buffer.queue != queue)
        core.stop("queue",
                  {"is given a tensor of another queue or TBuf, the one from ", core.log.describe(buffer.made_by)},
                  "hand each tensor to the queue that it came from");
    if (buffer.lease != tensor.lease)
        core.stop("queue", {"is given a tensor that was already freed"}, "call FreeTensor once, and last");
    if (buffer.state == Buffer::Enqueued)
        core.stop("queue", {"is given a tensor that is still in the queue, from ", core.log.describe(buffer.moved_by)},
                  "call DeQue first");
    return buffer;
}

void signal(Core &core, Buffer &buffer, Buffer::State state, pipe_t from, pipe_t to)
{
    buffer.state = state;
    // A tensor that is passed on untouched carries nothing.
    if (state == Buffer::Enqueued && buffer.taken_again_by != kNoCall)
        core.ub.start_using(buffer, "the tensor");
    buffer.moved_by = core.call;
    buffer.signalled = core.pipes.signal(from);
    // The 950's queues lock their buffers, and take no event ids.
    if (core.is_950() || from == to)
        return;
    Flag &flag = free_flag(core, event_between(from, to));
    if (flag.set_by != kNoCall)
        core.fault("event",
                   {"needs the event id that is still set by ", core.log.describe(flag.set_by), "; a chip may hang"},
                   "take the id from AllocEventID if a flag stays set across queue calls");
    flag.queue_call = core.call;
    buffer.flag = &flag;
}

void await(Core &core, Buffer &buffer, pipe_t pipe)
{
    core.pipes.wait(pipe, buffer.signalled);
    if (buffer.flag)
        buffer.flag->queue_call = kNoCall;
    buffer.flag = nullptr;
}

Local take(Core &core, uint32_t handle, pipe_t pipe, tr_dtype type)
{
    Buffer &buffer = core.ub.buffer(handle);
    await(core, buffer, pipe);
    buffer.state = Buffer::Held;
    buffer.moved_by = core.call;
    return tensor_of(core, handle, type);
}
} // namespace

void open_pipe(const Call &call, void *pipe)
{
    Core &core = enter(call);
    if (core.pipe_object)
        core.stop("queue", {"is made while another is alive"}, "share one TPipe, or Destroy the first");
    core.pipe_object = pipe;
}

void check_queues_drained(Core &core)
{
    for (const Buffer &buffer : core.ub.buffers())
        if (buffer.state == Buffer::Held || buffer.state == Buffer::Enqueued)
            core.log.add(buffer.state == Buffer::Held ? Severity::Warning : Severity::Error, "queue", buffer.moved_by,
                         core.index,
                         {buffer.state == Buffer::Held ? "gives a tensor that is never freed"
                                                       : "has no DeQue, so its flag is still set when the TPipe ends"},
                         "take every tensor through AllocTensor, EnQue, DeQue and FreeTensor");
}

void forget_buffers(Core &core)
{
    for (Buffer &buffer : core.ub.buffers())
        if (buffer.queue != 0 && buffer.state != Buffer::Gone)
            await(core, buffer, core.queues[buffer.queue - 1].producer);
    for (auto &event : core.flags)
        for (Flag &flag : event)
            flag.reserved = false;
    core.ub.release_all();
}

void reset_pipe(const Call &call)
{
    Core &core = enter_pipe(call);
    check_queues_drained(core);
    forget_buffers(core);
}

void *current_pipe()
{
    return current_core().pipe_object;
}

uint32_t init_queue(const Call &call, TPosition from, TPosition to, int depth, int count, int64_t bytes)
{
    Core &core = enter_pipe(call);
    core.require_range("a buffer count of", count, 1, kMaxQueueBuffers, "use 1, or 2 for double buffering");
    int at_position = count;
    for (const Buffer &buffer : core.ub.buffers())
        at_position += buffer.queue != 0 && buffer.state != Buffer::Gone && buffer.position == from;
    if (at_position > kMaxQueueBuffers)
        core.fault("queue", {"makes ", at_position, " queue buffers at one position; the limit is ", kMaxQueueBuffers},
                   "merge small tensors into one buffer, or drop some double buffering");

    const uint32_t first = core.ub.reserve(from, count, bytes);
    core.queues.push_back({from == TPosition::VECIN ? PIPE_MTE2 : PIPE_V, to == TPosition::VECOUT ? PIPE_MTE3 : PIPE_V,
                           depth, first, count});
    const auto handle = static_cast<uint32_t>(core.queues.size());
    for (int i = 0; i < count; i++) {
        Buffer &buffer = core.ub.buffer(first + i);
        buffer.state = Buffer::Idle;
        buffer.queue = handle;
    }
    return handle;
}

uint32_t init_buffer(const Call &call, TPosition position, int64_t bytes)
{
    return enter_pipe(call).ub.reserve(position, 1, bytes);
}

Local whole_buffer(const Call &call, uint32_t buffer, tr_dtype type)
{
    return tensor_of(enter(call), buffer, type);
}

Local part_of_buffer(const Call &call, uint32_t buffer, tr_dtype type, int64_t elements, int64_t offset)
{
    Core &core = enter(call);
    Local part = tensor_of(core, buffer, type);
    part.offset = offset;
    part.bytes = elements * size_of(type);
    core.ub.locate(part, "the tensor", part.bytes);
    return part;
}

Local place_tensor(const Call &call, tr_dtype type, int64_t address, int64_t elements)
{
    Core &core = enter(call);
    const int64_t bytes = elements * size_of(type);
    return {type, core.ub.place(address, tr_round_up(bytes, kBlock)), 0, 0, bytes};
}

Local free_memory(const Call &call, tr_dtype type)
{
    Core &core = enter(call);
    const int64_t used = core.ub.used_bytes();
    const int64_t left = tr_max(tr_round_down(core.machine.platform.ub_bytes - used, kBlock), 0);
    return {type, core.ub.place(used, left), 0, 0, left};
}

Local allocate(const Call &call, uint32_t queue, tr_dtype type)
{
    Core &core = enter(call);
    Queue &from = queue_of(core, queue);
    for (int tried = 0; tried < from.count; tried++) {
        const uint32_t handle = from.first_buffer + from.next;
        from.next = (from.next + 1) % from.count;
        Buffer &buffer = core.ub.buffer(handle);
        if (buffer.state == Buffer::Idle) {
            if (from.count == 1 && buffer.lease > 0)
                buffer.taken_again_by = core.call;
            else
                core.ub.spoil(buffer.address, buffer.bytes, Cause::Stale);
            return take(core, handle, from.producer, type);
        }
    }
    core.stop("queue",
              {"hangs: all ", from.count, " buffers of the queue are in use, one since ",
               core.log.describe(core.ub.buffer(from.first_buffer).moved_by)},
              "call FreeTensor first, or give InitBuffer more buffers");
}

bool enqueue(const Call &call, uint32_t queue, const Local &tensor)
{
    Core &core = enter(call);
    Buffer &buffer = held_buffer(core, queue, tensor);
    Queue &into = queue_of(core, queue);
    if (static_cast<int>(into.enqueued.size()) == into.depth) {
        core.error("queue", {"fails: the queue already holds its depth of ", into.depth},
                   "call DeQue first, or raise the depth in TQue's template arguments");
        return false;
    }
    into.enqueued.push_back(tensor.buffer);
    signal(core, buffer, Buffer::Enqueued, into.producer, into.consumer);
    return true;
}

Local dequeue(const Call &call, uint32_t queue, tr_dtype type)
{
    Core &core = enter(call);
    Queue &from = queue_of(core, queue);
    if (from.enqueued.empty())
        core.stop("queue", {"finds the queue empty"}, "call EnQue first, on the same queue");
    const uint32_t handle = from.enqueued.front();
    from.enqueued.erase(from.enqueued.begin());
    return take(core, handle, from.consumer, type);
}

void release(const Call &call, uint32_t queue, const Local &tensor)
{
    Core &core = enter(call);
    Buffer &buffer = held_buffer(core, queue, tensor);
    const Queue &into = queue_of(core, queue);
    buffer.lease++;
    signal(core, buffer, Buffer::Idle, into.consumer, into.producer);
    buffer.freed_by = core.call;
}

int count_in_state(const Call &call, uint32_t queue, QueueState state)
{
    Core &core = enter(call);
    const Queue &of = queue_of(core, queue);
    int count = 0;
    for (int i = 0; i < of.count; i++)
        count +=
            core.ub.buffer(of.first_buffer + i).state == (state == QueueState::Idle ? Buffer::Idle : Buffer::Enqueued);
    return count;
}
} // namespace tilereduce::check::detail
