// What the checker's tests share: a kernel's usual buffers, and assertions on reports.
#ifndef TESTS_CHECKER_HARNESS_H
#define TESTS_CHECKER_HARNESS_H

#include <kernel_operator.h>
#include <tilereduce/check.h>

#include <cmath>
#include <csetjmp>
#include <cstdarg>
#include <cstring>

extern "C" {
#include <cmocka.h>
}

using namespace AscendC;
using namespace tilereduce::check;

using InQueue = TQue<TPosition::VECIN, 1>;
using OutQueue = TQue<TPosition::VECOUT, 1>;

inline int blamed_line = 0;

// Marks where the next expect_error or expect_warning must point.
inline void blame_next_line(int line = __builtin_LINE())
{
    blamed_line = line + 1;
}

inline tr_ascend_platform chip(tr_ascend_chip which = TR_ASCEND_950)
{
    return tr_ascend_default_platform(which);
}

inline void expect_clean(const Report &report)
{
    if (!report.findings.empty())
        fail_msg("expected no findings, but got\n%s", report.text().c_str());
}

// A `line` of 0 stands for a finding that has none, and -1 for any.
inline void expect_finding(const Report &report, Severity severity, const char *rule, const char *words, int line)
{
    for (const Finding &finding : report.findings)
        if (finding.severity == severity && finding.rule == rule && (line < 0 || finding.line == line) &&
            finding.message.find(words) != std::string::npos &&
            (!finding.cure.empty() || finding.rule == "wrong-result"))
            return;
    fail_msg("expected [%s] '%s' at line %d, but got\n%s", rule, words, line, report.text().c_str());
}

inline void expect_error(const Report &report, const char *rule, const char *words, int line = -2)
{
    expect_finding(report, Severity::Error, rule, words, line == -2 ? blamed_line : line);
    assert_false(report.ok());
}

inline void expect_warning(const Report &report, const char *rule, const char *words)
{
    expect_finding(report, Severity::Warning, rule, words, blamed_line);
    if (!report.ok())
        fail_msg("expected only warnings, but got\n%s", report.text().c_str());
}

inline void expect_wrong_result(const Report &report, const char *words)
{
    expect_error(report, "wrong-result", words, -1);
}

template <typename T> GlobalTensor<T> global(GM_ADDR address, int64_t offset = 0)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<T *>(address) + offset);
    return tensor;
}

// Rows of `length` elements, with gaps in bytes (global) and blocks (UB).
template <typename T>
DataCopyExtParams rows_of(int64_t rows, int64_t length, int64_t source_gap = 0, int64_t destination_gap = 0)
{
    return {static_cast<uint16_t>(rows), static_cast<uint32_t>(length * sizeof(T)), source_gap, destination_gap, 0};
}

// An input queue, an output queue, and scratch tensors on demand.
struct Kernel {
    explicit Kernel(uint32_t in_bytes = 1024, uint32_t out_bytes = 1024)
    {
        pipe.InitBuffer(in, 1, in_bytes);
        pipe.InitBuffer(out, 1, out_bytes);
    }

    template <typename T> LocalTensor<T> scratch(uint32_t count)
    {
        TBuf<> buffer;
        pipe.InitBuffer(buffer, count * sizeof(T));
        return buffer.Get<T>();
    }

    template <typename T> LocalTensor<T> filled(uint32_t count, T value)
    {
        const LocalTensor<T> tensor = scratch<T>(count);
        Duplicate(tensor, value, static_cast<int32_t>(count));
        return tensor;
    }

    template <typename T>
    LocalTensor<T> load(const GlobalTensor<T> &from, const DataCopyExtParams &rows,
                        const DataCopyPadExtParams<T> &padding = {})
    {
        const LocalTensor<T> tensor = in.AllocTensor<T>();
        DataCopyPad(tensor, from, rows, padding);
        in.EnQue(tensor);
        return in.DeQue<T>();
    }

    // Passes a tensor of the output queue through it.
    template <typename T> LocalTensor<T> ready(const LocalTensor<T> &results)
    {
        out.EnQue(results);
        return out.DeQue<T>();
    }

    template <typename T> void store(const GlobalTensor<T> &to, const LocalTensor<T> &results, int64_t count)
    {
        const LocalTensor<T> copy = out.AllocTensor<T>();
        DataCopy(copy, results, static_cast<uint32_t>((count * sizeof(T) + 31) / 32 * 32 / sizeof(T)));
        LocalTensor<T> outgoing = ready(copy);
        DataCopyPad(to, outgoing, rows_of<T>(1, count));
        out.FreeTensor(outgoing);
    }

    TPipe pipe;
    InQueue in;
    OutQueue out;
};

template <typename T>
void sum_rows(const LocalTensor<T> &sums, const LocalTensor<T> &tile, uint32_t rows, uint32_t columns)
{
    const uint32_t shape[] = {rows, columns};
    ReduceSum<T, Pattern::Reduce::AR, true>(sums, tile, shape, true);
}

template <typename T>
void sum_columns(const LocalTensor<T> &sums, const LocalTensor<T> &tile, uint32_t rows, uint32_t columns)
{
    const uint32_t shape[] = {rows, columns};
    ReduceSum<T, Pattern::Reduce::RA, true>(sums, tile, shape, true);
}

#endif
