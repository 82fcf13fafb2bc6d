// A report as text.
#include "text.h"

#include <tilereduce/check.h>

#include <cstdio>

namespace tilereduce::check
{
using detail::join;

namespace
{
std::string burst_lengths(const Traffic &traffic)
{
    if (traffic.bursts == 0)
        return "-";
    if (traffic.shortest_burst == traffic.longest_burst)
        return join({traffic.longest_burst});
    return join({traffic.shortest_burst, "/", traffic.bytes / traffic.bursts, "/", traffic.longest_burst});
}

using Row = std::vector<std::string>;

Row cells_of(const CoreSummary &core)
{
    return {join({core.in.copies}),    join({core.in.bytes}),       burst_lengths(core.in),
            join({core.out.copies}),   join({core.out.bytes}),      burst_lengths(core.out),
            join({core.vector_calls}), join({core.vector_repeats}), join({core.peak_ub_bytes})};
}

std::string aligned(const std::vector<Row> &rows)
{
    std::vector<size_t> widths(rows[0].size());
    for (const Row &row : rows)
        for (size_t i = 0; i < row.size(); i++)
            widths[i] = std::max(widths[i], row[i].size());
    std::string text;
    for (const Row &row : rows) {
        for (size_t i = 0; i < row.size(); i++)
            text.append(widths[i] - row[i].size() + (i == 0 ? 0 : 2), ' ').append(row[i]);
        text += '\n';
    }
    return text;
}
} // namespace

bool Report::ok() const
{
    for (const Finding &finding : findings)
        if (finding.severity == Severity::Error)
            return false;
    return true;
}

std::string Report::text() const
{
    std::string text;
    for (const Finding &finding : findings) {
        if (!finding.file.empty())
            text += join({finding.file, ":", finding.line, ": "});
        text += finding.severity == Severity::Error ? "error: " : "warning: ";
        if (finding.core >= 0)
            text += join({"core ", finding.core, ": "});
        text += join({finding.message, " [", finding.rule, "]"});
        if (finding.count > 1)
            text += join({" (", finding.count, " times)"});
        text += finding.cure.empty() ? "\n" : join({"\n    cure: ", finding.cure, "\n"});
    }
    return text;
}

std::string Report::summary() const
{
    std::vector<Row> rows = {{"cores", "copies in", "bytes in", "burst in", "copies out", "bytes out", "burst out",
                              "vector calls", "repeats", "peak UB"}};
    for (size_t first = 0, end = 0; first < cores.size(); first = end) {
        Row row = cells_of(cores[first]);
        while (end < cores.size() && cells_of(cores[end]) == row)
            end++;
        row.insert(row.begin(), end - first == 1 ? join({first}) : join({first, "-", end - 1}));
        rows.push_back(row);
    }
    return aligned(rows) + "Each row is for one core. Bursts are in bytes: shortest/mean/longest.\n";
}
} // namespace tilereduce::check
