// RMSNorm along the rows of a half matrix: y = x / sqrt(mean(x * x) + epsilon) * gamma, computed in float32.
#ifndef RMS_NORM_H
#define RMS_NORM_H

#include "kernel_operator.h"

struct RowNormTiling {
    uint32_t rows, columns;
    float inverseColumns, epsilon;
};

class KernelRmsNorm
{
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR gamma, GM_ADDR y, const RowNormTiling &given)
    {
        tiling = given;
        xGm.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(x));
        gammaGm.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(gamma), tiling.columns);
        yGm.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(y));
        pipe.InitBuffer(inQueue, 2, tiling.columns * sizeof(half));
        pipe.InitBuffer(outQueue, 2, tiling.columns * sizeof(half));
        pipe.InitBuffer(gammaBuf, tiling.columns * sizeof(float));
        pipe.InitBuffer(rowBuf, tiling.columns * sizeof(float));
        pipe.InitBuffer(squaresBuf, tiling.columns * sizeof(float));
        pipe.InitBuffer(rootBuf, 32);
    }

    // Rows are dealt to the cores in turn.
    __aicore__ inline void Process()
    {
        CopyIn(gammaGm);
        Widen(gammaBuf.Get<float>());
        for (uint64_t row = AscendC::GetBlockIdx(); row < tiling.rows; row += AscendC::GetBlockNum()) {
            CopyIn(xGm[row * tiling.columns]);
            Compute();
            CopyOut(yGm[row * tiling.columns]);
        }
    }

private:
    __aicore__ inline void CopyIn(const AscendC::GlobalTensor<half> &from)
    {
        AscendC::LocalTensor<half> narrow = inQueue.AllocTensor<half>();
        const AscendC::DataCopyParams params{1, static_cast<uint16_t>(tiling.columns * sizeof(half)), 0, 0};
        AscendC::DataCopyPad(narrow, from, params, AscendC::DataCopyPadParams());
        inQueue.EnQue(narrow);
    }

    __aicore__ inline void Widen(const AscendC::LocalTensor<float> &wide)
    {
        AscendC::LocalTensor<half> narrow = inQueue.DeQue<half>();
        AscendC::Cast(wide, narrow, AscendC::RoundMode::CAST_NONE, tiling.columns);
        inQueue.FreeTensor(narrow);
    }

    __aicore__ inline void Compute()
    {
        const auto count = static_cast<int32_t>(tiling.columns);
        AscendC::LocalTensor<float> row = rowBuf.Get<float>();
        AscendC::LocalTensor<float> squares = squaresBuf.Get<float>();
        AscendC::LocalTensor<float> root = rootBuf.Get<float>();
        Widen(row);
        AscendC::Mul(squares, row, row, count);
        // The squares are not needed again, so they can be their own scratch.
        AscendC::ReduceSum(root, squares, squares, count);
        AscendC::Muls(root, root, tiling.inverseColumns, 1);
        AscendC::Adds(root, root, tiling.epsilon, 1);
        AscendC::Sqrt(root, root, 1);
        AscendC::Muls(row, row, 1.0f / root.GetValue(0), count);
        AscendC::Mul(row, row, gammaBuf.Get<float>(), count);
        AscendC::LocalTensor<half> y = outQueue.AllocTensor<half>();
        AscendC::Cast(y, row, AscendC::RoundMode::CAST_RINT, count);
        outQueue.EnQue(y);
    }

    __aicore__ inline void CopyOut(const AscendC::GlobalTensor<half> &to)
    {
        AscendC::LocalTensor<half> y = outQueue.DeQue<half>();
        const AscendC::DataCopyParams params{1, static_cast<uint16_t>(tiling.columns * sizeof(half)), 0, 0};
        AscendC::DataCopyPad(to, y, params);
        outQueue.FreeTensor(y);
    }

    AscendC::TPipe pipe;
    AscendC::TQue<AscendC::TPosition::VECIN, 1> inQueue;
    AscendC::TQue<AscendC::TPosition::VECOUT, 1> outQueue;
    AscendC::TBuf<AscendC::TPosition::VECCALC> gammaBuf, rowBuf, squaresBuf, rootBuf;
    AscendC::GlobalTensor<half> xGm, gammaGm, yGm;
    RowNormTiling tiling{};
};

inline __global__ __vector__ void rms_norm(GM_ADDR x, GM_ADDR gamma, GM_ADDR y, RowNormTiling tiling)
{
    KernelRmsNorm op;
    op.Init(x, gamma, y, tiling);
    op.Process();
}

#endif
