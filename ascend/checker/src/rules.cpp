#include "rules.h"

#include "text.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

namespace tilereduce::check::detail
{
namespace
{
constexpr const char *kRules[] = {"alignment",      "assert",       "banned",         "cache",       "coverage",
                                  "doubtful-shape", "event",        "gm-bounds",      "half-sum",    "launch",
                                  "mode",           "over-read",    "overlap",        "padding",     "pipe-hazard",
                                  "pitch",          "position",     "queue",          "race",        "range",
                                  "scratch",        "shared-block", "sync-all",       "type",        "ub-bounds",
                                  "ub-budget",      "unwritten",    "use-after-free", "wrong-result"};

// In the order of Level, after Usual.
constexpr const char *kLevels[] = {"off", "warning", "error"};

// "Race = OFF" becomes "race=off".
std::string plain_form(std::string_view typed)
{
    std::string text;
    for (const unsigned char letter : typed)
        if (!std::isspace(letter))
            text += letter == '_' ? '-' : static_cast<char>(std::tolower(letter));
    return text;
}
} // namespace

void Rules::set(std::string_view list)
{
    const std::string text = plain_form(list);
    std::vector<Setting> settings = settings_;
    for (list = text; !list.empty();) {
        const std::string_view item = list.substr(0, list.find(','));
        list.remove_prefix(std::min(list.size(), item.size() + 1));
        const std::string_view name = item.substr(0, item.find('='));
        const auto *rule = std::find(std::begin(kRules), std::end(kRules), name);
        if (rule == std::end(kRules))
            throw std::invalid_argument(join({"there is no rule '", std::string(name), "'"}));
        const auto *level =
            std::find(std::begin(kLevels), std::end(kLevels), item.substr(std::min(item.size(), name.size() + 1)));
        if (level == std::end(kLevels))
            throw std::invalid_argument(join({"'", std::string(item), "' must end in =off, =warning or =error"}));
        settings.push_back({*rule, static_cast<Level>(level - kLevels + 1)});
    }
    settings_ = std::move(settings);
}

Level Rules::level(std::string_view rule) const
{
    for (auto setting = settings_.rbegin(); setting != settings_.rend(); ++setting)
        if (setting->rule == rule)
            return setting->level;
    return Level::Usual;
}
} // namespace tilereduce::check::detail
