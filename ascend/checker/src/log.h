// What the checker remembers in order to word its findings: calls, the origins of unwritten bytes, and the findings.
#ifndef TILEREDUCE_CHECKER_LOG_H
#define TILEREDUCE_CHECKER_LOG_H

#include "rules.h"
#include "text.h"

#include <tilereduce/check.h>

namespace tilereduce::check::detail
{
// Numbers the distinct calls from 1.
using CallId = uint32_t;
constexpr CallId kNoCall = 0;

// Why a byte holds nothing that a kernel should use.
enum class Cause {
    FirstElement,
    NeverWritten,
    Stale,
    ArbitraryPadding,
    Scratch,
    DestroyedSource,
    UnwrittenGlobal,
    PastTheEnd
};

// Shadows each byte of memory: 0 for data, else a Cause with its call. Of several, the greatest is passed on.
using Origin = uint8_t;

// Origins up to this one are copies of a row's first element: well defined, and harmless to max and min.
constexpr Origin kLastFirstElement = 31;

class Log
{
public:
    CallId intern(const Call &call);
    const char *name(CallId call) const { return calls_[call].name; }
    std::string describe(CallId call) const;

    Origin origin(Cause cause, CallId call) { return number({cause, call, kNoCall}); }

    // The origin of a result that `call` reduced from such bytes. The first reduction is usually the line to mend.
    Origin reduced(Origin origin, CallId call);

    // Reports that `what` delivers bytes that are not data. If they `may_be_padding` that nobody uses, that is an error
    // only once a reduction has mixed them with data.
    void add_unwritten(Origin origin, CallId call, int core, const std::string &what, bool may_be_padding = false);

    // A rule that one line breaks again is only counted.
    void add(Severity severity, const char *rule, CallId call, int core, Pieces message, const char *cure);

    const std::vector<Finding> &findings() const { return findings_; }

    Rules rules;

private:
    struct Source {
        Cause cause;
        CallId call, reduced_by;
    };

    Origin number(const Source &source);

    std::vector<Call> calls_{Call{"", {"", 0}}};
    CallId recent_[4096] = {}; // by line and name, in front of the search through calls_
    Source sources_[256] = {};
    int first_element_count_ = 0, other_count_ = 0;
    std::vector<Finding> findings_;
};
} // namespace tilereduce::check::detail

#endif
