// The macros that declare a custom operator's tiling structure.
//
// CANN makes two types of one declaration: a class with setters for the host, and a plain structure for the kernel.
// Here one structure is both.
#ifndef TILEREDUCE_REGISTER_TILINGDATA_BASE_H
#define TILEREDUCE_REGISTER_TILINGDATA_BASE_H

#include <stddef.h>
#include <stdint.h>

namespace tilereduce::check::detail
{
// Throws std::invalid_argument if the structure does not fit.
void save_tiling(void *buffer, size_t capacity, const void *tiling, size_t bytes);
} // namespace tilereduce::check::detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names
#define BEGIN_TILING_DATA_DEF(Name)                                                                                    \
    struct Name {                                                                                                      \
        size_t GetDataSize() const { return sizeof(Name); }                                                            \
        void SaveToBuffer(void *buffer, size_t capacity) const                                                         \
        {                                                                                                              \
            ::tilereduce::check::detail::save_tiling(buffer, capacity, this, sizeof(Name));                            \
        }

#define TILING_DATA_FIELD_DEF(Type, field)                                                                             \
    void set_##field(Type new_##field)                                                                                 \
    {                                                                                                                  \
        field = new_##field;                                                                                           \
    }                                                                                                                  \
    Type get_##field() const                                                                                           \
    {                                                                                                                  \
        return field;                                                                                                  \
    }                                                                                                                  \
    Type field = 0;

#define TILING_DATA_FIELD_DEF_ARR(Type, count, field)                                                                  \
    void set_##field(const Type *new_##field)                                                                          \
    {                                                                                                                  \
        __builtin_memcpy(field, new_##field, sizeof field);                                                            \
    }                                                                                                                  \
    Type *get_##field()                                                                                                \
    {                                                                                                                  \
        return field;                                                                                                  \
    }                                                                                                                  \
    Type field[count] = {};

#define TILING_DATA_FIELD_DEF_STRUCT(Type, field) Type field;
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
#define END_TILING_DATA_DEF };
// clang-format on

// `tilereduce-check cc` reads this line from the header's text, to learn which structure GET_TILING_DATA unpacks.
#define REGISTER_TILING_DATA_CLASS(op, Name)

#endif
