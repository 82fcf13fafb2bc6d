// DataCopyPad and DataCopy.
#ifndef TILEREDUCE_CHECKER_COPY_H
#define TILEREDUCE_CHECKER_COPY_H

#include <tilereduce/checker/tensors.h>

namespace AscendC
{
// These have constructors, as the vendor's do, so that the same initialisers compile and the same ones narrow.

struct DataCopyParams {
    DataCopyParams() = default;
    DataCopyParams(uint16_t count, uint16_t length, uint16_t source, uint16_t destination)
        : blockCount(count), blockLen(length), srcStride(source), dstStride(destination)
    {
    }

    uint16_t blockCount = 1, blockLen = 0, srcStride = 0, dstStride = 0;
};

// The strides have the 950's type. On A2 and A3 they are checked against 32 bits when the copy runs.
struct DataCopyExtParams {
    DataCopyExtParams() = default;
    constexpr DataCopyExtParams(uint16_t count, uint32_t length, int64_t source, int64_t destination, uint32_t reserved)
        : blockCount(count), blockLen(length), srcStride(source), dstStride(destination), rsv(reserved)
    {
    }

    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    int64_t srcStride = 0, dstStride = 0;
    uint32_t rsv = 0;
};

template <typename T> struct DataCopyPadExtParams {
    DataCopyPadExtParams() = default;
    DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
        : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value)
    {
    }

    bool isPad = false;
    uint8_t leftPadding = 0, rightPadding = 0;
    T paddingValue = 0;
};

// Here paddingValue holds the element's bits.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};
} // namespace AscendC

namespace tilereduce::check::detail
{
template <typename Params> Bursts bursts_of(const Params &params, AscendC::PaddingMode mode)
{
    return {params.blockCount, params.blockLen, params.srcStride, params.dstStride, mode};
}

template <typename T> Padding padding_of(const AscendC::DataCopyPadExtParams<T> &params)
{
    return {params.isPad, params.leftPadding, params.rightPadding, &params.paddingValue};
}
} // namespace tilereduce::check::detail

namespace AscendC
{
template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const DataCopyExtParams &params,
                 const DataCopyPadExtParams<T> &padding, TILEREDUCE_SITE)
{
    checker::copy_padded({"DataCopyPad", site}, dst.view, src.view, checker::bursts_of(params, mode),
                         checker::padding_of(padding));
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const DataCopyParams &params,
                 const DataCopyPadParams &padding, TILEREDUCE_SITE)
{
    checker::copy_padded({"DataCopyPad", site}, dst.view, src.view, checker::bursts_of(params, mode),
                         checker::padding_of(padding));
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T> &dst, const LocalTensor<T> &src, const DataCopyExtParams &params,
                 TILEREDUCE_SITE)
{
    checker::copy_padded({"DataCopyPad", site}, dst.view, src.view, checker::bursts_of(params, mode));
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T> &dst, const LocalTensor<T> &src, const DataCopyParams &params, TILEREDUCE_SITE)
{
    checker::copy_padded({"DataCopyPad", site}, dst.view, src.view, checker::bursts_of(params, mode));
}

template <typename T> void SetPadValue(T value, TILEREDUCE_SITE)
{
    checker::set_pad_value({"SetPadValue", site}, checker::type_of<T>(), &value);
}

#define TILEREDUCE_DATA_COPY(Destination, Source)                                                                      \
    template <typename T>                                                                                              \
    void DataCopy(const Destination<T> &dst, const Source<T> &src, const DataCopyParams &params, TILEREDUCE_SITE)      \
    {                                                                                                                  \
        checker::copy_blocks({"DataCopy", site}, dst.view, src.view,                                                   \
                             {params.blockCount, params.blockLen, params.srcStride, params.dstStride});                \
    }                                                                                                                  \
    template <typename T>                                                                                              \
    void DataCopy(const Destination<T> &dst, const Source<T> &src, uint32_t count, TILEREDUCE_SITE)                    \
    {                                                                                                                  \
        checker::copy_blocks({"DataCopy", site}, dst.view, src.view,                                                   \
                             checker::whole_blocks({"DataCopy", site}, checker::type_of<T>(), count));                 \
    }

TILEREDUCE_DATA_COPY(LocalTensor, GlobalTensor)
TILEREDUCE_DATA_COPY(GlobalTensor, LocalTensor)
TILEREDUCE_DATA_COPY(LocalTensor, LocalTensor)
#undef TILEREDUCE_DATA_COPY

template <typename T>
void DataCopy(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const SliceInfo *dstSlices,
              const SliceInfo *srcSlices, uint32_t rank = 1, TILEREDUCE_SITE)
{
    checker::copy_slices({"DataCopy", site}, true, dst.view, src.view, {dstSlices, srcSlices, rank});
}

template <typename T>
void DataCopy(const GlobalTensor<T> &dst, const LocalTensor<T> &src, const SliceInfo *dstSlices,
              const SliceInfo *srcSlices, uint32_t rank = 1, TILEREDUCE_SITE)
{
    checker::copy_slices({"DataCopy", site}, false, src.view, dst.view, {srcSlices, dstSlices, rank});
}
} // namespace AscendC

#endif
