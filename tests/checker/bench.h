// Runs a few lines as a kernel, for the tests of single rules and calls.
#ifndef TESTS_CHECKER_BENCH_H
#define TESTS_CHECKER_BENCH_H

#include "harness.h"

// A kernel with 1024 floats of input and of workspace.
struct Bench : Kernel {
    Bench(GM_ADDR input, GM_ADDR workspace) : x(global<float>(input)), w(global<float>(workspace)) {}

    // A tensor that copies may use, with nothing to order them.
    LocalTensor<float> bare(uint32_t count = 256)
    {
        TBuf<TPosition::VECIN> buffer;
        pipe.InitBuffer(buffer, count * sizeof(float));
        return buffer.Get<float>();
    }

    template <HardEvent event> void order()
    {
        const TEventID id = GetTPipePtr()->FetchEventID(event);
        SetFlag<event>(id);
        WaitFlag<event>(id);
    }

    GlobalTensor<float> x, w;
};

inline Report run(const std::function<void(Bench &)> &body, tr_ascend_chip which = TR_ASCEND_950, int blocks = 1,
                  const char *rules = "")
{
    Device device(chip(which));
    device.set_rules(rules);
    GM_ADDR x = device.input("x", std::vector<float>(1024, 1));
    GM_ADDR workspace = device.workspace(1024 * sizeof(float));
    device.launch(blocks, [&] {
        Bench bench(x, workspace);
        body(bench);
    });
    return device.report();
}

// For a one-line kernel, which is the line to blame.
#define LINE(...) (blamed_line = __LINE__, [&]([[maybe_unused]] Bench &k) { __VA_ARGS__; })

constexpr DataCopyExtParams kBlock{1, 32, 0, 0, 0};

#endif
