#include "cub.h"

#include <cmath>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

/* Computed offsets spare CUB the reading of an array of them. */
struct row_edge {
    int64_t pitch, column;
    __host__ __device__ int64_t operator()(int64_t row) const { return row * pitch + column; }
};

template <class Element, class Total, class Op> static cudaError_t reduce(cub_job *job, Op op, Total initial)
{
    const auto *input = static_cast<const Element *>(job->input);
    auto *output = static_cast<Total *>(job->output);
    if (job->rows == 1)
        return cub::DeviceReduce::Reduce(job->workspace, job->workspace_bytes, input, output, job->length, op, initial);
    const thrust::counting_iterator<int64_t> rows(0);
    const auto starts = thrust::make_transform_iterator(rows, row_edge{job->pitch, 0});
    const auto ends = thrust::make_transform_iterator(rows, row_edge{job->pitch, job->length});
    return cub::DeviceSegmentedReduce::Reduce(job->workspace, job->workspace_bytes, input, output, job->rows, starts,
                                              ends, op, initial);
}

struct widening_sum {
    template <class A, class B> __device__ float operator()(A a, B b) const { return float(a) + float(b); }
};

/* Only what the rows of bench/cases.csv need. */
cudaError_t cub_reduce(cub_job *job)
{
    const bool adds = job->op == TR_SUM || job->op == TR_MEAN;
    const bool largest = job->op == TR_MAX || job->op == TR_ANY;
    if (adds && job->dtype == TR_FLOAT32)
        return reduce<float>(job, cuda::std::plus<>{}, 0.0F);
    if (adds && job->dtype == TR_FLOAT64)
        return reduce<double>(job, cuda::std::plus<>{}, 0.0);
    if (adds && job->dtype == TR_BFLOAT16)
        return reduce<__nv_bfloat16>(job, widening_sum{}, 0.0F);
    if (adds && job->dtype == TR_BOOL)
        return reduce<uint8_t>(job, cuda::std::plus<>{}, int64_t{0});
    if (largest && job->dtype == TR_FLOAT32)
        return reduce<float>(job, cuda::maximum<>{}, -INFINITY);
    if (largest && job->dtype == TR_FLOAT16)
        return reduce<__half>(job, cuda::maximum<>{}, __half(-INFINITY));
    if (largest && (job->dtype == TR_UINT8 || job->dtype == TR_BOOL))
        return reduce<uint8_t>(job, cuda::maximum<>{}, uint8_t{0});
    if (job->op == TR_PROD && job->dtype == TR_FLOAT32)
        return reduce<float>(job, cuda::std::multiplies<>{}, 1.0F);
    return cudaErrorNotSupported;
}
