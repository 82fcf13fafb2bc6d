#include "numeric.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace tilereduce::check::detail
{
using AscendC::RoundMode;

namespace
{
template <typename Stored, typename Value, typename Convert>
void load_as(const uint8_t *__restrict bytes, int64_t count, Value *__restrict values, Convert convert)
{
    for (int64_t i = 0; i < count; i++) {
        Stored stored;
        std::memcpy(&stored, bytes + i * sizeof stored, sizeof stored);
        values[i] = convert(stored);
    }
}

template <typename Value, typename Convert>
void store_as(const Value *__restrict values, int64_t count, uint8_t *__restrict bytes, Convert convert)
{
    for (int64_t i = 0; i < count; i++) {
        const auto stored = convert(values[i]);
        std::memcpy(bytes + i * sizeof stored, &stored, sizeof stored);
    }
}

template <typename Stored> void load_integers(const uint8_t *bytes, int64_t count, int64_t *values)
{
    load_as<Stored>(bytes, count, values, [](Stored stored) { return static_cast<int64_t>(stored); });
}

template <typename Value, typename Function> void each(Value *a, const Value *b, int64_t count, Function function)
{
    for (int64_t i = 0; i < count; i++)
        a[i] = function(a[i], b[i]);
}

// NaN wins, and +0 is above -0.
float greater(float a, float b)
{
    const float tie = bit_cast<float>(bit_cast<uint32_t>(a) & bit_cast<uint32_t>(b));
    return a > b || a != a ? a : a == b ? tie : b;
}

bool is_signed(tr_dtype type)
{
    return tr_describe_dtype(type)->kind == TR_SIGNED;
}

// Unused lanes hold anything, so no divisor may trap.
uint64_t quotient(uint64_t x, uint64_t y, tr_dtype type)
{
    if (y == 0)
        return ~uint64_t{0};
    if (!is_signed(type))
        return x / y;
    return y == ~uint64_t{0} ? 0 - x : static_cast<uint64_t>(static_cast<int64_t>(x) / static_cast<int64_t>(y));
}

// The operands are widened to 64 bits, and the caller narrows the result. `y` is 0 for a call with one operand.
uint64_t integer_result(Op op, tr_dtype type, uint64_t x, uint64_t y)
{
    const auto less = [&] { return type == TR_UINT64 ? x < y : static_cast<int64_t>(x) < static_cast<int64_t>(y); };
    switch (op) {
    case Op::Add:
        return x + y;
    case Op::Sub:
        return x - y;
    case Op::Mul:
        return x * y;
    case Op::Div:
        return quotient(x, y, type);
    case Op::Reciprocal:
        return quotient(1, x, type);
    case Op::Max:
    case Op::Relu:
        return less() ? y : x;
    case Op::Min:
        return less() ? x : y;
    case Op::Abs:
        return less() ? 0 - x : x;
    case Op::AddRelu:
    case Op::SubRelu:
        return std::max<int16_t>(static_cast<int16_t>(op == Op::AddRelu ? x + y : x - y), 0);
    case Op::And:
        return x & y;
    case Op::Or:
        return x | y;
    case Op::Not:
        return ~x;
    case Op::ShiftLeft:
        return y < 64 ? x << y : 0;
    case Op::ShiftRight:
        return is_signed(type) ? static_cast<int64_t>(x) >> std::min<uint64_t>(y, 63) : y < 64 ? x >> y : 0;
    default:
        return x;
    }
}

template <typename Value> void combine_as(Op op, tr_dtype type, uint8_t *a, const uint8_t *b, int64_t count)
{
    constexpr int64_t kBatch = 256;
    const int64_t size = size_of(type);
    Value x[kBatch], y[kBatch];
    for (int64_t done = 0; done < count; done += kBatch) {
        const int64_t batch = std::min(kBatch, count - done);
        load(type, a + done * size, batch, x);
        load(type, b + done * size, batch, y);
        apply(op, type, x, y, batch);
        store(type, x, batch, a + done * size);
    }
}

long double round_to_integer(long double value, RoundMode mode)
{
    switch (mode) {
    case RoundMode::CAST_FLOOR:
        return std::floor(value);
    case RoundMode::CAST_CEIL:
        return std::ceil(value);
    case RoundMode::CAST_ROUND:
        return std::round(value);
    case RoundMode::CAST_TRUNC:
        return std::trunc(value);
    case RoundMode::CAST_ODD:
        return value == std::trunc(value) ? value : 2 * std::floor(value / 2) + 1;
    default:
        return std::nearbyint(value);
    }
}

// To the precision of a floating type. A mode that rounds towards zero stops at the greatest finite value.
long double round_to_floating(long double value, tr_dtype type, RoundMode mode)
{
    if (value == 0 || !std::isfinite(value))
        return value;
    const tr_dtype_info &format = *tr_describe_dtype(type);
    const int digits = format.fraction_bits + 1;
    const int top_exponent = (1 << (format.exponent_bits - 1)) - 1;
    const int unit = std::max(std::ilogb(value), 1 - top_exponent) - digits + 1;
    const long double rounded = std::ldexp(round_to_integer(std::ldexp(value, -unit), mode), unit);
    const long double greatest = std::ldexp(2 - std::ldexp(1.0L, 1 - digits), top_exponent);
    const bool inwards = mode == RoundMode::CAST_TRUNC || mode == RoundMode::CAST_ODD ||
                         mode == (value > 0 ? RoundMode::CAST_FLOOR : RoundMode::CAST_CEIL);
    if (std::fabs(rounded) <= greatest)
        return rounded;
    return std::copysign(inwards ? greatest : HUGE_VALL, value);
}

void convert_one(tr_dtype from, const uint8_t *source, RoundMode mode, tr_dtype to, uint8_t *destination)
{
    float real = 0;
    int64_t integer = 0;
    if (is_floating(from))
        load(from, source, 1, &real);
    else
        load(from, source, 1, &integer);
    const long double value = is_floating(from) ? static_cast<long double>(real) : static_cast<long double>(integer);
    if (is_floating(to)) {
        // Between floats, Cast rounds to a whole number.
        real = static_cast<float>(from == to ? round_to_integer(value, mode) : round_to_floating(value, to, mode));
        return store(to, &real, 1, destination);
    }
    const long double limit = std::ldexp(1.0L, static_cast<int>(8 * size_of(to)) - is_signed(to));
    const long double whole = std::isnan(value) ? 0 : round_to_integer(value, mode);
    integer = static_cast<int64_t>(std::clamp(whole, is_signed(to) ? -limit : 0, limit - 1));
    store(to, &integer, 1, destination);
}
} // namespace

void load(tr_dtype type, const uint8_t *bytes, int64_t count, float *values)
{
    if (type == TR_FLOAT16)
        load_as<uint16_t>(bytes, count, values, [](uint16_t bits) { return half_value(bits); });
    else if (type == TR_BFLOAT16)
        load_as<uint16_t>(bytes, count, values, [](uint16_t bits) { return bfloat16_value(bits); });
    else if (type == TR_UINT8)
        load_as<uint8_t>(bytes, count, values, [](uint8_t byte) { return static_cast<float>(byte); });
    else
        std::memcpy(values, bytes, count * sizeof(float));
}

void store(tr_dtype type, const float *values, int64_t count, uint8_t *bytes)
{
    if (type == TR_FLOAT16)
        store_as(values, count, bytes, [](float value) { return half_bits(value); });
    else if (type == TR_BFLOAT16)
        store_as(values, count, bytes, [](float value) { return bfloat16_bits(value); });
    else if (type == TR_UINT8)
        store_as(values, count, bytes, [](float value) {
            // Adding 2^23 rounds to a whole number, and leaves it in the low bits.
            return static_cast<uint8_t>(bit_cast<uint32_t>((value > 0 ? std::min(value, 255.0f) : 0.0f) + 0x1p23f));
        });
    else
        std::memcpy(bytes, values, count * sizeof(float));
}

void load(tr_dtype type, const uint8_t *bytes, int64_t count, int64_t *values)
{
    const int64_t size = size_of(type);
    if (size == 1)
        (is_signed(type) ? load_integers<int8_t> : load_integers<uint8_t>)(bytes, count, values);
    else if (size == 2)
        (is_signed(type) ? load_integers<int16_t> : load_integers<uint16_t>)(bytes, count, values);
    else if (size == 4)
        (is_signed(type) ? load_integers<int32_t> : load_integers<uint32_t>)(bytes, count, values);
    else
        load_integers<int64_t>(bytes, count, values);
}

void store(tr_dtype type, const int64_t *values, int64_t count, uint8_t *bytes)
{
    const int64_t size = size_of(type);
    if (size == 1)
        store_as(values, count, bytes, [](int64_t value) { return static_cast<uint8_t>(value); });
    else if (size == 2)
        store_as(values, count, bytes, [](int64_t value) { return static_cast<uint16_t>(value); });
    else if (size == 4)
        store_as(values, count, bytes, [](int64_t value) { return static_cast<uint32_t>(value); });
    else
        std::memcpy(bytes, values, count * sizeof(int64_t));
}

void apply(Op op, tr_dtype type, float *a, const float *b, int64_t count)
{
    switch (op) {
    case Op::Duplicate:
    case Op::Copy:
    case Op::And:
    case Op::Or:
    case Op::Not:
    case Op::ShiftLeft:
    case Op::ShiftRight:
        return;
    case Op::AddRelu:
        each(a, b, count, [](float x, float y) { return greater(x + y, 0); });
        break;
    case Op::SubRelu:
        each(a, b, count, [](float x, float y) { return greater(x - y, 0); });
        break;
    case Op::LeakyRelu:
        each(a, b, count, [](float x, float y) { return x < 0 ? x * y : x; });
        break;
    case Op::Max:
        return each(a, b, count, [](float x, float y) { return greater(x, y); });
    case Op::Min:
        return each(a, b, count, [](float x, float y) { return -greater(-x, -y); });
    case Op::Abs:
        return each(a, a, count, [](float x, float) { return std::fabs(x); });
    case Op::Relu:
        return each(a, a, count, [](float x, float) { return greater(x, 0); });
    case Op::Add:
        each(a, b, count, [](float x, float y) { return x + y; });
        break;
    case Op::Sub:
        each(a, b, count, [](float x, float y) { return x - y; });
        break;
    case Op::Mul:
        each(a, b, count, [](float x, float y) { return x * y; });
        break;
    case Op::Div:
        each(a, b, count, [](float x, float y) { return x / y; });
        break;
    case Op::Exp:
        each(a, a, count, [](float x, float) { return std::exp(x); });
        break;
    case Op::Ln:
        each(a, a, count, [](float x, float) { return std::log(x); });
        break;
    case Op::Sqrt:
        each(a, a, count, [](float x, float) { return std::sqrt(x); });
        break;
    case Op::Rsqrt:
        each(a, a, count, [](float x, float) { return 1 / std::sqrt(x); });
        break;
    case Op::Reciprocal:
        each(a, a, count, [](float x, float) { return 1 / x; });
        break;
    }
    if (type == TR_FLOAT16)
        each(a, a, count, [](float x, float) { return half_value(half_bits(x)); });
    else if (type == TR_BFLOAT16)
        each(a, a, count, [](float x, float) { return bfloat16_value(bfloat16_bits(x)); });
}

void apply(Op op, tr_dtype type, int64_t *a, const int64_t *b, int64_t count)
{
    const bool unary = op == Op::Copy || op >= Op::Exp;
    for (int64_t i = 0; i < count; i++)
        a[i] = static_cast<int64_t>(integer_result(op, type, a[i], unary ? 0 : b[i]));
}

void combine(Op op, tr_dtype type, uint8_t *a, const uint8_t *b, int64_t count)
{
    (is_floating(type) ? combine_as<float> : combine_as<int64_t>)(op, type, a, b, count);
}

void convert(tr_dtype from, const uint8_t *source, int64_t count, RoundMode mode, tr_dtype to, uint8_t *destination)
{
    const int64_t from_size = size_of(from), to_size = size_of(to);
    const auto through_float = [](tr_dtype type) { return is_floating(type) || type == TR_UINT8; };
    if (from != to && through_float(from) && through_float(to) && mode <= RoundMode::CAST_RINT) {
        constexpr int64_t kBatch = 1024;
        float values[kBatch];
        for (int64_t done = 0; done < count; done += kBatch) {
            load(from, source + done * from_size, std::min(kBatch, count - done), values);
            store(to, values, std::min(kBatch, count - done), destination + done * to_size);
        }
        return;
    }
    for (int64_t i = 0; i < count; i++)
        convert_one(from, source + i * from_size, mode, to, destination + i * to_size);
}
} // namespace tilereduce::check::detail
