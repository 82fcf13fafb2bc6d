// TPipe, and the queues and buffers that it carves out of the Unified Buffer.
#ifndef TILEREDUCE_CHECKER_BUFFERS_H
#define TILEREDUCE_CHECKER_BUFFERS_H

#include <tilereduce/checker/tensors.h>

namespace AscendC
{
template <TPosition src, TPosition dst, int32_t depth> class TQueBind
{
    static_assert(depth > 0, "the checker does not model in-place queues, whose depth is 0");
    // A queue from or to global memory is a plain one at its other position.
    // NOLINTNEXTLINE(bugprone-branch-clone): a TQue has one position at both ends
    static constexpr TPosition kFrom = src == TPosition::GM ? dst : src, kTo = dst == TPosition::GM ? src : dst;
    static_assert(kFrom != TPosition::GM && (kFrom == kTo || (kFrom == TPosition::VECIN && kTo == TPosition::VECOUT)),
                  "within UB, the checker binds only VECIN to VECOUT");

public:
    template <typename T> LocalTensor<T> AllocTensor(TILEREDUCE_SITE)
    {
        return LocalTensor<T>(checker::allocate({"AllocTensor", site}, handle_, checker::type_of<T>()));
    }

    template <typename T> bool EnQue(const LocalTensor<T> &tensor, TILEREDUCE_SITE)
    {
        return checker::enqueue({"EnQue", site}, handle_, tensor.view);
    }

    template <typename T = uint8_t> LocalTensor<T> DeQue(TILEREDUCE_SITE)
    {
        return LocalTensor<T>(checker::dequeue({"DeQue", site}, handle_, checker::type_of<T>()));
    }

    template <typename T> void FreeTensor(LocalTensor<T> &tensor, TILEREDUCE_SITE)
    {
        checker::release({"FreeTensor", site}, handle_, tensor.view);
    }

    int32_t GetTensorCountInQue(TILEREDUCE_SITE)
    {
        return checker::count_in_state({"GetTensorCountInQue", site}, handle_, checker::QueueState::Enqueued);
    }

    bool HasTensorInQue(TILEREDUCE_SITE) { return GetTensorCountInQue(site) > 0; }
    bool VacantInQue(TILEREDUCE_SITE) { return GetTensorCountInQue(site) < depth; }

    bool HasIdleBuffer(TILEREDUCE_SITE)
    {
        return checker::count_in_state({"HasIdleBuffer", site}, handle_, checker::QueueState::Idle) > 0;
    }

private:
    friend class TPipe;
    uint32_t handle_ = 0;
};

template <TPosition pos, int32_t depth, auto format = 0> class TQue : public TQueBind<pos, pos, depth>
{
};

template <TPosition pos = TPosition::LCM> class TBuf
{
public:
    template <typename T> LocalTensor<T> Get(TILEREDUCE_SITE)
    {
        return LocalTensor<T>(checker::whole_buffer({"Get", site}, handle_, checker::type_of<T>()));
    }

    template <typename T> LocalTensor<T> Get(uint32_t elements, TILEREDUCE_SITE)
    {
        return LocalTensor<T>(checker::part_of_buffer({"Get", site}, handle_, checker::type_of<T>(), elements, 0));
    }

    template <typename T> LocalTensor<T> GetWithOffset(uint32_t elements, uint32_t bytes, TILEREDUCE_SITE)
    {
        return LocalTensor<T>(
            checker::part_of_buffer({"GetWithOffset", site}, handle_, checker::type_of<T>(), elements, bytes));
    }

    // The vendor's TBuf is a kind of queue, whose one buffer needs no ordering.
    template <typename T> LocalTensor<T> AllocTensor(TILEREDUCE_SITE) { return Get<T>(site); }
    template <typename T> void FreeTensor(LocalTensor<T> &) {}

private:
    friend class TPipe;
    uint32_t handle_ = 0;
};

class TPipe
{
public:
    TPipe(TILEREDUCE_SITE) { checker::open_pipe({"TPipe", site}, this); }
    TPipe(const TPipe &) = delete;
    TPipe &operator=(const TPipe &) = delete;
    ~TPipe() { Destroy(); }

    void Destroy() { checker::close_pipe(this); }
    void Reset(TILEREDUCE_SITE) { checker::reset_pipe({"Reset", site}); }

    template <TPosition src, TPosition dst, int32_t depth>
    bool InitBuffer(TQueBind<src, dst, depth> &queue, uint8_t count, uint32_t bytes, TILEREDUCE_SITE)
    {
        queue.handle_ = checker::init_queue({"InitBuffer", site}, queue.kFrom, queue.kTo, depth, count, bytes);
        return true;
    }

    template <TPosition pos> bool InitBuffer(TBuf<pos> &buffer, uint32_t bytes, TILEREDUCE_SITE)
    {
        buffer.handle_ = checker::init_buffer({"InitBuffer", site}, pos, bytes);
        return true;
    }

    // Older kernels give a TBuf a count too, as they would a queue.
    template <TPosition pos> bool InitBuffer(TBuf<pos> &buffer, uint8_t count, uint32_t bytes, TILEREDUCE_SITE)
    {
        for (int i = 1; i < count; i++)
            InitBuffer(buffer, bytes, site);
        return InitBuffer(buffer, bytes, site);
    }

    TEventID FetchEventID(HardEvent event, TILEREDUCE_SITE)
    {
        return static_cast<TEventID>(checker::free_event_id({"FetchEventID", site}, event, false));
    }

    template <HardEvent event> TEventID FetchEventID(TILEREDUCE_SITE) { return FetchEventID(event, site); }

    template <HardEvent event> TEventID AllocEventID(TILEREDUCE_SITE)
    {
        return static_cast<TEventID>(checker::free_event_id({"AllocEventID", site}, event, true));
    }

    template <HardEvent event> void ReleaseEventID(TEventID id, TILEREDUCE_SITE)
    {
        checker::release_event_id({"ReleaseEventID", site}, event, id);
    }
};

// Hands out UB from its start, for kernels that have no TPipe.
template <Hardware memory = Hardware::UB> class LocalMemAllocator
{
public:
    uint32_t GetCurAddr() const { return next_; }

    template <TPosition pos, typename T> LocalTensor<T> Alloc(uint32_t count, TILEREDUCE_SITE)
    {
        const LocalTensor<T> tensor(checker::place_tensor({"Alloc", site}, checker::type_of<T>(), next_, count));
        next_ += (count * sizeof(T) + ONE_BLK_SIZE - 1) / ONE_BLK_SIZE * ONE_BLK_SIZE;
        return tensor;
    }

    template <TPosition pos, typename T, uint32_t count> LocalTensor<T> Alloc(TILEREDUCE_SITE)
    {
        return Alloc<pos, T>(count, site);
    }
    template <typename T> LocalTensor<T> Alloc(uint32_t count, TILEREDUCE_SITE)
    {
        return Alloc<TPosition::LCM, T>(count, site);
    }
    template <typename T, uint32_t count> LocalTensor<T> Alloc(TILEREDUCE_SITE) { return Alloc<T>(count, site); }

private:
    uint32_t next_ = 0;
};

template <typename T, TPosition pos> bool PopStackBuffer(LocalTensor<T> &tensor, TILEREDUCE_SITE)
{
    tensor = LocalTensor<T>(checker::free_memory({"PopStackBuffer", site}, checker::type_of<T>()));
    return tensor.GetSize() > 0;
}
} // namespace AscendC

inline AscendC::TPipe *GetTPipePtr()
{
    return static_cast<AscendC::TPipe *>(AscendC::checker::current_pipe());
}

#endif
