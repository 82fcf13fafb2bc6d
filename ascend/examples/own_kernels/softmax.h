// Softmax along the rows of a float32 matrix. A row must fit in UB.
#ifndef SOFTMAX_H
#define SOFTMAX_H

#include "kernel_operator.h"

struct SoftmaxTiling {
    uint32_t rows, columns, rowsPerCore;
};

class KernelSoftmax
{
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, const SoftmaxTiling &tiling)
    {
        columns = static_cast<int32_t>(tiling.columns);
        firstRow = AscendC::GetBlockIdx() * tiling.rowsPerCore;
        endRow = firstRow + tiling.rowsPerCore < tiling.rows ? firstRow + tiling.rowsPerCore : tiling.rows;
        xGm.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(x));
        yGm.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(y));
        pipe.InitBuffer(inQueue, 2, columns * sizeof(float));
        pipe.InitBuffer(outQueue, 2, columns * sizeof(float));
        pipe.InitBuffer(scalarBuf, 32);
        // ReduceMax keeps a value and an index for each 64 elements.
        pipe.InitBuffer(scratchBuf, (columns + 63) / 64 * 2 * sizeof(float));
    }

    __aicore__ inline void Process()
    {
        for (uint64_t row = firstRow; row < endRow; row++) {
            CopyIn(row);
            Compute();
            CopyOut(row);
        }
    }

private:
    __aicore__ inline void CopyIn(uint64_t row)
    {
        AscendC::LocalTensor<float> x = inQueue.AllocTensor<float>();
        AscendC::DataCopyPad(x, xGm[row * columns], RowCopy(), {false, 0, 0, 0});
        inQueue.EnQue(x);
    }

    __aicore__ inline void Compute()
    {
        AscendC::LocalTensor<float> x = inQueue.DeQue<float>();
        AscendC::LocalTensor<float> y = outQueue.AllocTensor<float>();
        AscendC::LocalTensor<float> scalar = scalarBuf.Get<float>();
        AscendC::ReduceMax(scalar, x, scratchBuf.Get<float>(), columns);
        AscendC::Adds(y, x, -scalar.GetValue(0), columns);
        AscendC::Exp(y, y, columns);
        AscendC::ReduceSum(scalar, y, scratchBuf.Get<float>(), columns);
        AscendC::Muls(y, y, 1.0f / scalar.GetValue(0), columns);
        outQueue.EnQue(y);
        inQueue.FreeTensor(x);
    }

    __aicore__ inline void CopyOut(uint64_t row)
    {
        AscendC::LocalTensor<float> y = outQueue.DeQue<float>();
        AscendC::DataCopyPad(yGm[row * columns], y, RowCopy());
        outQueue.FreeTensor(y);
    }

    __aicore__ inline AscendC::DataCopyExtParams RowCopy() const
    {
        return {1, static_cast<uint32_t>(columns * sizeof(float)), 0, 0, 0};
    }

    AscendC::TPipe pipe;
    AscendC::TQue<AscendC::TPosition::VECIN, 1> inQueue;
    AscendC::TQue<AscendC::TPosition::VECOUT, 1> outQueue;
    AscendC::TBuf<AscendC::TPosition::VECCALC> scalarBuf, scratchBuf;
    AscendC::GlobalTensor<float> xGm, yGm;
    uint64_t firstRow = 0, endRow = 0;
    int32_t columns = 0;
};

inline __global__ __vector__ void softmax(GM_ADDR x, GM_ADDR y, SoftmaxTiling tiling)
{
    KernelSoftmax op;
    op.Init(x, y, tiling);
    op.Process();
}

#endif
