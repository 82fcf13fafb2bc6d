// LocalTensor and GlobalTensor.
#ifndef TILEREDUCE_CHECKER_TENSORS_H
#define TILEREDUCE_CHECKER_TENSORS_H

#include <tilereduce/checker/runtime.h>

namespace AscendC
{
template <typename T> class LocalTensor
{
public:
    using PrimType = T;

    LocalTensor() = default;
    explicit LocalTensor(const checker::Local &from) : view(from) { view.type = checker::type_of<T>(); }
    LocalTensor(TPosition, uint32_t address, uint32_t count, TILEREDUCE_SITE)
        : view(checker::place_tensor({"LocalTensor", site}, checker::type_of<T>(), address, count))
    {
    }

    LocalTensor operator[](uint32_t offset) const
    {
        LocalTensor rest = *this;
        rest.view.offset += offset * kBytes;
        rest.view.bytes -= offset * kBytes;
        return rest;
    }

    template <typename U> LocalTensor<U> ReinterpretCast() const { return LocalTensor<U>(view); }
    uint32_t GetSize() const { return view.bytes < 0 ? 0 : static_cast<uint32_t>(view.bytes / kBytes); }
    void SetSize(uint32_t size) { view.bytes = size * kBytes; }
    void SetShapeInfo(const ShapeInfo &shape) { view.shape = checker::keep_shape(shape); }
    ShapeInfo GetShapeInfo() const { return view.shape ? *view.shape : ShapeInfo(); }

    T &operator()(uint32_t index, TILEREDUCE_SITE) const
    {
        return *static_cast<T *>(checker::expose({"operator()", site}, (*this)[index].view, kBytes));
    }

    uint64_t GetPhyAddr(uint32_t index = 0, TILEREDUCE_SITE) const
    {
        const LocalTensor rest = (*this)[index];
        return reinterpret_cast<uint64_t>(checker::expose({"GetPhyAddr", site}, rest.view, rest.GetSize() * kBytes));
    }

    T GetValue(uint32_t index, TILEREDUCE_SITE) const
    {
        T value;
        checker::get_value({"GetValue", site}, (*this)[index].view, &value);
        return value;
    }

    template <typename S> void SetValue(uint32_t index, S value, TILEREDUCE_SITE) const
    {
        const T element = static_cast<T>(value);
        checker::set_value({"SetValue", site}, (*this)[index].view, &element);
    }

    checker::Local view{checker::type_of<T>()};

private:
    static constexpr int64_t kBytes = sizeof(T);
};

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };

template <typename T> class GlobalTensor
{
public:
    using PrimType = T;

    void SetGlobalBuffer(__gm__ T *buffer) { view = {checker::type_of<T>(), buffer, 0, -1}; }

    void SetGlobalBuffer(__gm__ T *buffer, uint64_t elements)
    {
        view = {checker::type_of<T>(), buffer, 0, static_cast<int64_t>(elements * sizeof(T))};
    }

    GlobalTensor operator[](uint64_t offset) const
    {
        GlobalTensor rest = *this;
        rest.view.offset = static_cast<int64_t>(static_cast<uint64_t>(view.offset) + offset * sizeof(T));
        return rest;
    }

    uint64_t GetSize() const
    {
        return view.declared < view.offset ? 0 : static_cast<uint64_t>(view.declared - view.offset) / sizeof(T);
    }

    T &operator()(uint64_t index, TILEREDUCE_SITE) const
    {
        return *static_cast<T *>(checker::expose({"operator()", site}, (*this)[index].view));
    }

    T *GetPhyAddr(uint64_t index = 0) const
    {
        return reinterpret_cast<T *>(static_cast<char *>(const_cast<void *>(view.base)) + (*this)[index].view.offset);
    }

    // The L2 cache changes only the speed.
    void SetL2CacheHint(CacheMode) {}

    T GetValue(uint64_t index, TILEREDUCE_SITE) const
    {
        std::remove_const_t<T> value;
        checker::get_value({"GlobalTensor::GetValue", site}, (*this)[index].view, &value);
        return value;
    }

    void SetValue(uint64_t index, T value, TILEREDUCE_SITE) const
    {
        checker::set_value({"GlobalTensor::SetValue", site}, (*this)[index].view, &value);
    }

    checker::Global view{checker::type_of<T>()};
};
} // namespace AscendC

#endif
