// The vector unit's arithmetic. Values of a floating type are worked on as float, and integers as int64_t.
#ifndef TILEREDUCE_CHECKER_NUMERIC_H
#define TILEREDUCE_CHECKER_NUMERIC_H

#include <tilereduce/checker/runtime.h>

namespace tilereduce::check::detail
{
using TypeSet = uint32_t;

template <typename... Types> constexpr TypeSet set_of(Types... types)
{
    return ((TypeSet{1} << types) | ...);
}

constexpr TypeSet kFloats = set_of(TR_FLOAT16, TR_FLOAT32);
constexpr TypeSet kBytes = set_of(TR_INT8, TR_UINT8);
constexpr TypeSet kLongs = set_of(TR_INT64, TR_UINT64);
constexpr TypeSet kSigned = set_of(TR_INT16, TR_INT32);
constexpr TypeSet kUnsigned = set_of(TR_UINT16, TR_UINT32);
constexpr TypeSet kIntegers = kBytes | kSigned | kUnsigned | kLongs;

struct TypeSupport {
    TypeSet everywhere, only_950;
};

inline int64_t size_of(tr_dtype type)
{
    return static_cast<int64_t>(tr_dtype_size(type));
}

inline bool is_floating(tr_dtype type)
{
    return tr_describe_dtype(type)->kind == TR_FLOATING;
}

// Storing rounds floats to the nearest, and wraps integers.
void load(tr_dtype type, const uint8_t *bytes, int64_t count, float *values);
void load(tr_dtype type, const uint8_t *bytes, int64_t count, int64_t *values);
void store(tr_dtype type, const float *values, int64_t count, uint8_t *bytes);
void store(tr_dtype type, const int64_t *values, int64_t count, uint8_t *bytes);

// a[i] = a[i] op b[i], rounded as `type` would hold it. Calls with one operand ignore `b`.
void apply(Op op, tr_dtype type, float *a, const float *b, int64_t count);
void apply(Op op, tr_dtype type, int64_t *a, const int64_t *b, int64_t count);

// The same on elements as they are stored.
void combine(Op op, tr_dtype type, uint8_t *a, const uint8_t *b, int64_t count);

// Cast. Conversion to an integer saturates, and turns NaN into 0.
void convert(tr_dtype from, const uint8_t *source, int64_t count, AscendC::RoundMode mode, tr_dtype to,
             uint8_t *destination);
} // namespace tilereduce::check::detail

#endif
