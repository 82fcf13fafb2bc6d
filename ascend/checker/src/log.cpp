#include "log.h"

#include <cstdio>
#include <stdexcept>

namespace tilereduce::check::detail
{
namespace
{
struct Explanation {
    const char *before, *after, *cure;
};

// In the order of Cause.
constexpr Explanation kExplanations[] = {
    {"the copies of a row's first element with which ", " pads",
     "pad with the operation's identity (isPad, rightPadding and paddingValue), or compute on the true length"},
    {"UB that nothing has written since ", "",
     "fill the unused part with the operation's identity, or match the count and pitch to what was copied in"},
    {"UB that nothing has written since ", "",
     "a new tensor holds arbitrary bytes: fill the unused part with the operation's identity, or match the count and "
     "pitch to what was copied in"},
    {"the padding that ", " leaves unspecified", "set isPad, a rightPadding that is not 0, and paddingValue"},
    {"memory that ", " used as scratch", "give the call a scratch tensor of its own"},
    {"the source that ", " destroyed", "set isReuseSource to false, or keep a copy of the source"},
    {"global memory that no core had written when ", " read it",
     "read with the offsets and strides that the writer used, and only after a SyncAll"},
    {"the bytes past a tensor's end that ", " read", "compute on the true length, or copy it with DataCopyPad"},
};

bool same_call(const Call &a, const Call &b)
{
    return a.site.line == b.site.line && a.name == b.name && a.site.file == b.site.file;
}
} // namespace

std::string join(Pieces pieces)
{
    std::string text;
    for (const Piece &piece : pieces)
        text += piece.text_ ? std::string(piece.text_) : std::to_string(piece.number_);
    return text;
}

void require(bool condition, Pieces message)
{
    if (!condition)
        throw std::invalid_argument(join(message));
}

std::string real_text(double number)
{
    char text[32];
    std::snprintf(text, sizeof text, "%.9g", number);
    return text;
}

CallId Log::intern(const Call &call)
{
    CallId &id = recent_[(call.site.line * 16 + call.name[0] + call.name[1]) % std::size(recent_)];
    if (same_call(calls_[id], call))
        return id;
    for (id = 1; id < calls_.size(); id++)
        if (same_call(calls_[id], call))
            return id;
    calls_.push_back(call);
    return id;
}

std::string Log::describe(CallId call) const
{
    if (call == kNoCall)
        return "an earlier call";
    return join({"the ", calls_[call].name, " at ", calls_[call].site.file, ":", calls_[call].site.line});
}

Origin Log::number(const Source &source)
{
    const bool harmless = source.cause == Cause::FirstElement;
    const int first = harmless ? 1 : kLastFirstElement + 1;
    const int last = harmless ? kLastFirstElement : 255;
    int &count = harmless ? first_element_count_ : other_count_;
    for (int id = first; id < first + count; id++) {
        const Source &known = sources_[id];
        if (known.cause == source.cause && known.call == source.call && known.reduced_by == source.reduced_by)
            return static_cast<Origin>(id);
    }
    if (first + count == last) {
        // The last number stands for all the rest, which lose their lines.
        sources_[last] = {harmless ? Cause::FirstElement : Cause::NeverWritten, kNoCall, kNoCall};
        return static_cast<Origin>(last);
    }
    sources_[first + count] = source;
    return static_cast<Origin>(first + count++);
}

Origin Log::reduced(Origin origin, CallId call)
{
    const Source &source = sources_[origin];
    return origin == 0 || source.reduced_by != kNoCall ? origin : number({source.cause, source.call, call});
}

void Log::add_unwritten(Origin origin, CallId call, int core, const std::string &what, bool may_be_padding)
{
    const Source &source = sources_[origin];
    const Explanation &why = kExplanations[static_cast<int>(source.cause)];
    const std::string route =
        source.reduced_by == kNoCall ? "" : join({", through ", describe(source.reduced_by), ","});
    const bool defined = origin <= kLastFirstElement;
    const bool mild = defined || (may_be_padding && source.reduced_by == kNoCall);
    add(mild ? Severity::Warning : Severity::Error, defined ? "padding" : "unwritten", call, core,
        {what, route, " from ", why.before, describe(source.call), why.after}, why.cure);
}

void Log::add(Severity severity, const char *rule, CallId call, int core, Pieces message, const char *cure)
{
    const Level level = rules.level(rule);
    if (level == Level::Off)
        return;
    if (level != Level::Usual)
        severity = level == Level::Error ? Severity::Error : Severity::Warning;
    const Site &site = calls_[call].site;
    for (Finding &known : findings_) {
        if (call != kNoCall && known.line == site.line && known.severity == severity && known.rule == rule &&
            known.cure == cure && known.file == site.file) {
            known.count++;
            return;
        }
    }
    const std::string subject = call == kNoCall ? "" : join({calls_[call].name, " "});
    findings_.push_back({severity, rule, site.file, site.line, core, subject + join(message), cure, 1});
}
} // namespace tilereduce::check::detail
