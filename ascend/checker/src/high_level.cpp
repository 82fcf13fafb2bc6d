// The high-level calls. Each is one step of the vector pipe, computed in float with the host's functions.
#include "reduce.h"
#include "scratch.h"
#include "walk.h"

#include <cmath>
#include <cstring>
#include <numeric>

namespace tilereduce::check::detail
{
namespace
{
struct Function {
    float (*compute)(float);
    int half_repeats, float_repeats;
};

#define TILEREDUCE_ENTRY(Name, formula, half_repeats, float_repeats)                                                   \
    {[](float x) { return static_cast<float>(formula); }, half_repeats, float_repeats},
constexpr Function kFunctions[] = {TILEREDUCE_MATH_FUNCTIONS(TILEREDUCE_ENTRY)};
#undef TILEREDUCE_ENTRY

// Wraps, as the vector unit's products do. A negative exponent leaves nothing of any base but 1 and -1.
int64_t integer_power(int64_t base, int64_t exponent)
{
    if (exponent < 0 && base != 1 && base != -1)
        return 0;
    uint64_t result = 1, square = base;
    for (uint64_t left = std::abs(exponent); left > 0; left /= 2, square *= square)
        result *= left % 2 != 0 ? square : 1;
    return static_cast<int64_t>(result);
}

void power(tr_dtype type, const uint8_t *base, const uint8_t *exponent, uint8_t *result)
{
    if (is_floating(type)) {
        float x = 0, y = 0;
        load(type, base, 1, &x);
        load(type, exponent, 1, &y);
        x = std::pow(x, y);
        return store(type, &x, 1, result);
    }
    int64_t x = 0, y = 0;
    load(type, base, 1, &x);
    load(type, exponent, 1, &y);
    x = integer_power(x, y);
    store(type, &x, 1, result);
}

Span access(Core &core, const Local &tensor, const char *role, int64_t count, Access how)
{
    const int64_t bytes = count * size_of(tensor.type), address = core.ub.locate(tensor, role, bytes);
    core.ub.touch(how, address, bytes);
    return {address, bytes};
}

// Rows of a tensor as floats.
class Rows
{
public:
    Rows(Core &core, const Local &tensor, const char *role, int64_t rows, int64_t columns, Access how)
        : span(access(core, tensor, role, rows * columns, how)), ub_(core.ub), type_(tensor.type),
          size_(size_of(type_)), columns_(columns)
    {
    }

    std::vector<float> read(int64_t row) const
    {
        std::vector<float> values(columns_);
        load(type_, ub_.data(at(row, 0)), columns_, values.data());
        return values;
    }

    Origin origin(int64_t row, int64_t first, int64_t count) const
    {
        return greatest_origin(ub_.origins(at(row, first)), count * size_);
    }

    void write(int64_t row, int64_t column, float value, Origin from) const
    {
        store(type_, &value, 1, ub_.data(at(row, column)));
        std::memset(ub_.origins(at(row, column)), from, size_);
    }

    void fill(int64_t row, float value, Origin from) const
    {
        for (int64_t column = 0; column < columns_; column++)
            write(row, column, value, from);
    }

    const Span span;

private:
    int64_t at(int64_t row, int64_t column) const { return span.address + (row * columns_ + column) * size_; }

    UnifiedBuffer &ub_;
    const tr_dtype type_;
    const int64_t size_, columns_;
};

// Checks the shape of a call on padded rows, and starts it.
void start_rows(Core &core, tr_dtype type, int64_t rows, int64_t columns, int64_t true_columns)
{
    core.require_type(type, {kFloats, 0});
    const char *cure = "pass the tiling and the shape of this tile";
    core.require_range("a row count of", rows, 1, core.machine.platform.ub_bytes, cure);
    core.require_range("a padded row length of", columns, 1, core.machine.platform.ub_bytes, cure);
    core.require_range("a row length of", true_columns, 1, columns, cure);
    if (columns * size_of(type) % kBlock != 0)
        core.fault("alignment", {"has rows of ", columns * size_of(type), " bytes"}, "pad each row to 32 bytes");
    core.start_vector_call(tr_ceil_div(rows * columns * size_of(type), kRepeat));
    core.mask = {};
}

// The call's own shape comes first, then the tensor's, then the tiling's.
AscendC::SoftMaxShapeInfo softmax_shape(const AscendC::SoftMaxShapeInfo &given, const AscendC::ShapeInfo *info,
                                        const SoftMaxTiling &tiling)
{
    if (given.srcM != 0 && given.srcK != 0)
        return given;
    if (!info || info->shapeDim == 0)
        return {tiling.srcM, tiling.srcK, tiling.srcM, tiling.srcK};
    const int last = std::min<int>(info->shapeDim, AscendC::ShapeInfo::kMaxRank) - 1;
    const uint32_t rows = std::accumulate(info->shape, info->shape + last, 1U, std::multiplies<>());
    return {rows, info->shape[last], rows, info->originalShape[last]};
}
} // namespace

int64_t math_scratch(Math function, tr_dtype type, bool with_scalar)
{
    if (function == Math::Power)
        return kRepeat * (type == TR_FLOAT16 ? 14 : (type == TR_FLOAT32 ? 5 : 6) + with_scalar);
    const Function &entry = kFunctions[static_cast<int>(function)];
    return kRepeat * (type == TR_FLOAT16 ? entry.half_repeats : entry.float_repeats);
}

int64_t broadcast_scratch(int64_t source_count, int64_t rows, int64_t columns, int64_t size)
{
    // Bytes are widened to half first.
    const int64_t widened = size == 1 ? 2 * (tr_round_up(source_count, 16) + tr_round_up(rows * columns, 16)) : 0;
    const int64_t per_block = kBlock / tr_max(size, 2);
    return widened + kBlock * (per_block + (columns % per_block == 0 ? 0 : tr_round_up(columns, per_block)));
}

int64_t softmax_scratch(bool is_950, int64_t rows, int64_t columns, int64_t size)
{
    const int64_t per_block = kBlock / size;
    return 4 * (is_950 ? tr_max(rows * (8 + columns) + 256 + tr_round_up(rows, 8), rows * (per_block + columns))
                       : per_block + columns + 64);
}

int64_t sum_scratch(int64_t columns, int64_t size)
{
    return tr_round_up(tr_ceil_div(columns * size, kRepeat) * size, kBlock);
}

int64_t rms_norm_scratch(int64_t columns, int64_t size)
{
    return 4 * (columns * 4 / size + 8);
}

void math(const Call &call, Math function, const Local &dst, const Argument &first, const Argument &second,
          const Local *scratch, int64_t count)
{
    Core &core = enter(call);
    UnifiedBuffer &ub = core.ub;
    const tr_dtype type = dst.type;
    const int64_t size = size_of(type);
    const bool is_power = function == Math::Power;
    core.require_type(type, is_power
                                ? TypeSupport{kFloats | set_of(TR_INT32), (kIntegers & ~kLongs) | set_of(TR_BFLOAT16)}
                                : TypeSupport{kFloats, 0});
    if (count == kWholeTensor)
        count = (first.tensor ? *first.tensor : second.tensor ? *second.tensor : dst).bytes / size;
    if (Walk(core, Extent::of(count), size).empty())
        return;
    const Span to = access(core, dst, "dst", count, Access::VectorWrite);
    const int64_t needed = core.is_950() ? 0 : math_scratch(function, type, !first.tensor || !second.tensor);
    const Argument *arguments[] = {&first, &second};
    Span from[2] = {};
    for (int i = 0; i < 2; i++) {
        if (arguments[i]->tensor)
            from[i] = access(core, *arguments[i]->tensor, "src", count, Access::VectorRead);
        if (arguments[i]->tensor && from[i].address == to.address)
            core.warn("overlap", {"works in place, which the manual does not support"}, "give dst a tensor of its own");
        else
            require_apart(core, "dst and src", to, from[i]);
    }
    const Span spare = borrow_scratch(core, scratch, needed);
    for (const Span &operand : {to, from[0], from[1]})
        require_apart(core, "an operand and the scratch", operand, spare);

    for (int64_t at = 0; at < to.bytes; at += size) {
        const uint8_t *operands[2];
        Origin origin = 0;
        for (int i = 0; i < 2; i++) {
            const bool tensor = arguments[i]->tensor != nullptr;
            operands[i] = tensor ? ub.data(from[i].address + at) : static_cast<const uint8_t *>(arguments[i]->scalar);
            origin = std::max(origin, greatest_origin(ub.origins(from[i].address + at), tensor ? size : 0));
        }
        if (is_power) {
            power(type, operands[0], operands[1], ub.data(to.address + at));
        } else {
            float value = 0;
            load(type, operands[0], 1, &value);
            value = kFunctions[static_cast<int>(function)].compute(value);
            store(type, &value, 1, ub.data(to.address + at));
        }
        std::memset(ub.origins(to.address + at), origin, size);
    }
}

void broadcast(const Call &call, const Local &dst, const Local &src, int rank, int axis, const uint32_t *dst_shape,
               const uint32_t *src_shape, const Local *scratch)
{
    Core &core = enter(call);
    core.require_type(dst.type, {kFloats | kBytes, kIntegers | set_of(TR_BFLOAT16, TR_BOOL)});
    core.require_range("dim", rank, 1, 2, "merge neighbouring axes");
    core.require_range("axis", axis, 0, rank - 1, "name the axis whose size is 1 in the source");
    const int64_t size = size_of(dst.type), rows = rank == 2 ? dst_shape[0] : 1, columns = dst_shape[rank - 1];
    const int64_t source_rows = rank == 2 ? src_shape[0] : 1, source_columns = src_shape[rank - 1];
    const int64_t source_count = source_rows * source_columns;
    const bool trivial = source_count == 1 || (source_rows == rows && source_columns == columns);
    const bool down = axis == 0 && source_rows == 1 && source_columns == columns;
    if (!trivial && !down && !(axis == 1 && source_columns == 1 && source_rows == rows))
        core.stop(
            "range",
            {"cannot stretch ", source_rows, " x ", source_columns, " to ", rows, " x ", columns, " on axis ", axis},
            "the source has size 1 on that axis, and the result's size on the other");
    if (!trivial && down && columns * size % kBlock != 0 && !core.is_950())
        core.fault("alignment", {"repeats a row of ", columns * size, " bytes"}, "pad the row to 32 bytes");
    core.require_range("an element count of", tr_min(rows, 1 << 30) * columns, 0, INT32_MAX, "check dstShape");
    if (Walk(core, Extent::of(rows * columns), size).empty())
        return;
    const Span from = access(core, src, "src", source_count, Access::VectorRead);
    const Span to = access(core, dst, "dst", rows * columns, Access::VectorWrite);
    require_apart(core, "dst and src", to, from);
    const bool needs_none = core.is_950() || (size > 1 && (trivial || down));
    require_apart(core, "src and the scratch", from,
                  borrow_scratch(core, scratch, needs_none ? 0 : broadcast_scratch(source_count, rows, columns, size)));
    for (int64_t i = 0; i < rows * columns; i++) {
        const int64_t element = from.address + (i / columns % source_rows * source_columns + i % source_columns) * size;
        std::memmove(core.ub.data(to.address + i * size), core.ub.data(element), size);
        std::memmove(core.ub.origins(to.address + i * size), core.ub.origins(element), size);
    }
}

void softmax(const Call &call, const Local &dst, const Local *sums, const Local *maxima, const Local &src,
             const Local *scratch, const SoftMaxTiling &tiling, const AscendC::SoftMaxShapeInfo &given_shape)
{
    Core &core = enter(call);
    const AscendC::SoftMaxShapeInfo shape = softmax_shape(given_shape, src.shape, tiling);
    const int64_t rows = shape.srcM, columns = shape.srcK, length = shape.oriSrcK;
    start_rows(core, src.type, rows, columns, length);
    const Rows from(core, src, "src", rows, columns, Access::VectorRead);
    const Rows to(core, dst, "dst", rows, columns, Access::VectorWrite);
    if (to.span.address != from.span.address)
        require_apart(core, "dst and src", to.span, from.span);
    const int64_t size = size_of(sums ? sums->type : src.type);
    const Span spare = borrow_scratch(core, scratch, softmax_scratch(core.is_950(), rows, columns, size));
    require_apart(core, "src and the scratch", from.span, spare);
    require_apart(core, "dst and the scratch", to.span, spare);
    std::vector<Rows> statistics; // each row's sum and maximum fill a block
    if (sums) {
        statistics.emplace_back(core, *sums, "sumTensor", rows, kBlock / size, Access::VectorWrite);
        statistics.emplace_back(core, *maxima, "maxTensor", rows, kBlock / size, Access::VectorWrite);
    }
    const Origin padding = core.log.origin(Cause::ArbitraryPadding, core.call);
    for (int64_t row = 0; row < rows; row++) {
        std::vector<float> values = from.read(row);
        const Origin origin = core.log.reduced(from.origin(row, 0, length), core.call);
        float greatest = values[0];
        for (int64_t i = 1; i < length; i++)
            apply(Op::Max, TR_FLOAT32, &greatest, &values[i], 1);
        double sum = 0;
        for (int64_t i = 0; i < length; i++)
            sum += values[i] = std::exp(values[i] - greatest);
        for (int64_t i = 0; i < columns; i++)
            to.write(row, i, values[i] / static_cast<float>(sum), i < length ? origin : padding);
        if (sums) {
            statistics[0].fill(row, static_cast<float>(sum), origin);
            statistics[1].fill(row, greatest, origin);
        }
    }
}

// `from` holds the bits of a maximum.
bool adjust_softmax(const Call &call, const Local &results, const Local &maxima, uint32_t from, float to,
                    const AscendC::SoftMaxShapeInfo &shape)
{
    Core &core = enter(call);
    start_rows(core, results.type, shape.srcM, shape.srcK, shape.srcK);
    const int64_t size = size_of(maxima.type);
    const Span blocks = access(core, maxima, "maxTensor", shape.srcM * kBlock / size, Access::VectorRead);
    const Rows rows(core, results, "softMaxRes", shape.srcM, shape.srcK, Access::VectorWrite);
    bool changed = false;
    for (int64_t row = 0; row < shape.srcM; row++) {
        if (std::memcmp(core.ub.data(blocks.address + row * kBlock), &from, size) == 0) {
            rows.fill(row, to, 0);
            changed = true;
        }
    }
    return changed;
}

void sum_rows(const Call &call, bool mean, tr_dtype accumulator, const Local &dst, const Local &src,
              const Local *scratch, const AscendC::SumParams &shape)
{
    Core &core = enter(call);
    start_rows(core, src.type, shape.outter, shape.inner, shape.n);
    warn_of_half_sum(core, Op::Add, accumulator);
    const Rows from(core, src, "src", shape.outter, shape.inner, Access::VectorRead);
    const Rows to(core, dst, "dst", shape.outter, 1, Access::VectorWrite);
    require_apart(core, "dst and src", to.span, from.span);
    // A row of one repeat is summed by one instruction.
    const int64_t size = size_of(accumulator);
    const bool needs_none = core.is_950() || shape.n * size <= kRepeat;
    require_apart(core, "src and the scratch", from.span,
                  borrow_scratch(core, scratch, needs_none ? 0 : sum_scratch(shape.n, size)));
    for (int64_t row = 0; row < shape.outter; row++) {
        const std::vector<float> values = from.read(row);
        const double sum = std::accumulate(values.begin(), values.begin() + shape.n, 0.0);
        to.write(row, 0, static_cast<float>(mean ? sum / shape.n : sum),
                 core.log.reduced(from.origin(row, 0, shape.n), core.call));
    }
}

void rms_norm(const Call &call, const Local &dst, const Local &src, const Local &gamma, const Local *scratch,
              float epsilon, const RmsNormTiling &tiling)
{
    Core &core = enter(call);
    const int64_t rows = int64_t{tiling.bLength} * tiling.sLength, columns = tiling.hLength;
    const int64_t length = tiling.originalHLength;
    start_rows(core, src.type, rows, columns, length);
    const Rows from(core, src, "src", rows, columns, Access::VectorRead);
    const Rows weights(core, gamma, "gamma", 1, columns, Access::VectorRead);
    const Rows to(core, dst, "dst", rows, columns, Access::VectorWrite);
    require_apart(core, "dst and gamma", to.span, weights.span);
    require_apart(core, "src and the scratch", from.span,
                  borrow_scratch(core, scratch, core.is_950() ? 0 : rms_norm_scratch(columns, size_of(src.type))));
    const std::vector<float> scales = weights.read(0);
    const Origin padding = core.log.origin(Cause::ArbitraryPadding, core.call);
    for (int64_t row = 0; row < rows; row++) {
        const std::vector<float> values = from.read(row);
        const Origin origin = core.log.reduced(from.origin(row, 0, length), core.call);
        const double squares = std::inner_product(values.begin(), values.begin() + length, values.begin(), 0.0);
        const float root = std::sqrt(static_cast<float>(squares) * tiling.reciprocalOfHLength + epsilon);
        for (int64_t i = 0; i < columns; i++)
            to.write(row, i, values[i] / root * scales[i],
                     i < length ? std::max(origin, weights.origin(0, i, 1)) : padding);
    }
}
} // namespace tilereduce::check::detail
