// The level of each rule, as the user has changed it.
#ifndef TILEREDUCE_CHECKER_RULES_H
#define TILEREDUCE_CHECKER_RULES_H

#include <string>
#include <string_view>
#include <vector>

namespace tilereduce::check::detail
{
// `Usual` leaves each finding the severity that its check gives it.
enum class Level { Usual, Off, Warning, Error };

class Rules
{
public:
    // Takes a list such as "banned=warning,race=off". Throws std::invalid_argument, and then changes nothing.
    void set(std::string_view list);

    Level level(std::string_view rule) const;

private:
    struct Setting {
        std::string_view rule;
        Level level;
    };

    std::vector<Setting> settings_{{"banned", Level::Off}}; // the last for a rule counts
};
} // namespace tilereduce::check::detail

#endif
