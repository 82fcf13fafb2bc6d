// Building messages.
#ifndef TILEREDUCE_CHECKER_TEXT_H
#define TILEREDUCE_CHECKER_TEXT_H

#include <string>

namespace tilereduce::check::detail
{
// Enough digits to tell floats apart.
std::string real_text(double number);

// One argument of join(). It holds a pointer, so it lasts no longer than the call.
class Piece
{
public:
    Piece(const char *text) : text_(text) {}
    Piece(const std::string &text) : text_(text.c_str()) {}
    template <typename T, typename = std::enable_if_t<std::is_integral_v<T>>>
    Piece(T number) : number_(static_cast<long long>(number))
    {
    }

private:
    friend std::string join(std::initializer_list<Piece> pieces);
    const char *text_ = nullptr;
    long long number_ = 0;
};

using Pieces = std::initializer_list<Piece>;

std::string join(Pieces pieces);

// For misuse by the host: throws std::invalid_argument unless the condition holds.
void require(bool condition, Pieces message);
} // namespace tilereduce::check::detail

#endif
