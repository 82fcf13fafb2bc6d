// The pattern reductions, of a matrix along its rows (AR) or down its columns (RA).
#include "reduce.h"
#include "scratch.h"

#include <cstring>

namespace tilereduce::check::detail
{
namespace
{
// The greatest power of two below n, or 1.
int64_t power_below(int64_t n)
{
    return n <= 1 ? 1 : int64_t{1} << tr_floor_log2(n - 1);
}

// Folds the upper rows onto the lower until one is left.
template <typename Value> void fold_halves(Op step, tr_dtype type, Value *values, int64_t rows, int64_t width)
{
    for (; rows > 1; rows = power_below(rows))
        apply(step, type, values, values + power_below(rows) * width, (rows - power_below(rows)) * width);
}

TypeSupport types_of(tr_op op)
{
    switch (op) {
    case TR_SUM:
        return {set_of(TR_FLOAT32), set_of(TR_INT32, TR_UINT32) | kLongs};
    case TR_MAX:
    case TR_MIN:
        return {kFloats, set_of(TR_BFLOAT16) | kIntegers};
    case TR_ANY:
    case TR_ALL:
        return {set_of(TR_UINT8, TR_FLOAT32), 0};
    default:
        return {set_of(TR_FLOAT32), 0};
    }
}

// The bytes from one row to the next.
int64_t row_pitch(Core &core, tr_op op, const Matrix &matrix, int64_t size)
{
    const int64_t packed = matrix.columns * size, padded = tr_round_up(packed, kBlock);
    const char *cure = "pass true, and a column count of whole 32-byte blocks whose padding holds the identity";
    if (!core.is_950()) {
        if (!matrix.inner_pad)
            core.fault("range", {"needs srcInnerPad to be true on ", tr_ascend_chip_name(core.machine.platform.chip)},
                       cure);
        return padded;
    }
    const bool ignores_flag = op == TR_SUM || op == TR_MAX || op == TR_MIN;
    if (ignores_flag && matrix.inner_pad && packed != padded && matrix.rows > 1)
        core.warn("pitch", {"ignores srcInnerPad on 950, and steps by ", packed, " bytes a row, not ", padded}, cure);
    return ignores_flag || !matrix.inner_pad ? packed : padded;
}

// Shapes for which the vendor's A2 source gives wrong sums on a model of its instructions. No chip has confirmed it.
void check_doubtful_shape(Core &core, tr_op op, const Matrix &matrix)
{
    if (core.is_950() || !matrix.along_rows || (op != TR_SUM && op != TR_MEAN))
        return;
    const bool misplaced_scratch = matrix.reuse && matrix.rows > 248 && matrix.columns > 64;
    const bool wrapped_stride = matrix.rows > 16 && tr_round_up(matrix.columns, 8) == 2048;
    const bool repeated_offset = matrix.rows >= 4080 && matrix.columns <= 8;
    if (misplaced_scratch || wrapped_stride || repeated_offset)
        core.error("doubtful-shape",
                   {"of ", matrix.rows, " rows of ", matrix.columns,
                    " gives wrong sums with the vendor's source for A2 and A3"},
                   "reduce at most 248 rows in a call, or 16 when the padded width is 2048");
}

template <typename Value>
void require_zeros_and_ones(Core &core, const Value *values, const Origin *origins, int64_t count, int64_t size)
{
    for (int64_t i = 0; i < count; i++)
        if (values[i] != 0 && values[i] != 1 && origins[i * size] == 0)
            return core.error("range", {"takes only 0 and 1, and is given ", real_text(static_cast<double>(values[i]))},
                              "clamp the input first, or use ReduceMax or ReduceMin");
}

template <typename Value>
void compute(Core &core, tr_op op, tr_dtype type, const Matrix &matrix, int64_t to, int64_t from, int64_t pitch)
{
    UnifiedBuffer &ub = core.ub;
    const Op step = step_of(op);
    const int64_t size = size_of(type), m = matrix.rows, n = matrix.columns, lanes = matrix.along_rows ? m : n;
    // Short rows are turned into columns, so that each step of the fold is one long loop.
    const bool by_row = matrix.along_rows && n > 64;
    const std::unique_ptr<Value[]> storage(new Value[m * n + n]);
    Value *values = storage.get(), *spare = values + m * n;
    std::vector<Origin> origins(lanes);
    const bool clean = all_data(ub.origins(from), (m - 1) * pitch + n * size);
    for (int64_t row = 0; row < m; row++) {
        const Origin *row_origins = ub.origins(from + row * pitch);
        Value *loaded = matrix.along_rows ? spare : values + row * n;
        load(type, ub.data(from + row * pitch), n, loaded);
        if (op == TR_ANY || op == TR_ALL)
            require_zeros_and_ones(core, loaded, row_origins, n, size);
        if (!clean && matrix.along_rows)
            origins[row] = surviving(core, greatest_origin(row_origins, n * size), step);
        else if (!clean)
            gather_origins(row_origins, size, n, origins.data());
        if (by_row) {
            fold_halves(step, type, loaded, n, 1);
            values[row] = loaded[0];
        } else if (matrix.along_rows) {
            for (int64_t i = 0; i < n; i++)
                values[i * m + row] = loaded[i];
        }
    }
    for (int64_t i = 0; i < lanes && !clean && !matrix.along_rows; i++)
        origins[i] = core.log.reduced(origins[i], core.call);
    const int64_t reduced = matrix.along_rows ? n : m;
    if (!by_row)
        fold_halves(step, type, values, reduced, lanes);
    for (int64_t i = 0; i < lanes && op == TR_MEAN; i++)
        values[i] *= Value{1} / static_cast<Value>(reduced);
    store(type, values, lanes, ub.data(to));
    spread_origins(origins.data(), size, lanes, ub.origins(to));
}
} // namespace

int64_t matrix_scratch(tr_op op, const Matrix &matrix, int64_t size)
{
    const int64_t m = matrix.rows, n = matrix.columns, row_bytes = n * size;
    const bool logical = op == TR_ANY || op == TR_ALL;
    if (!matrix.along_rows)
        return matrix.reuse ? 0 : power_below(m) * tr_round_up(row_bytes, kBlock);
    if (logical && size == 1)
        return 2 * tr_round_up(n, kBlock) + kBlock * m;
    if (matrix.reuse)
        return op == TR_PROD ? kRepeat : 0;
    const int64_t k = power_below(m == 1 ? n + 1 : n);
    if (op == TR_PROD)
        return 4 * (tr_max(8, k) + 8 * m) + kRepeat;
    if (op == TR_SUM || op == TR_MEAN)
        return n <= 64 ? 0 : 4 * m * k;
    return row_bytes <= kBlock ? 0 : row_bytes < kRepeat ? kBlock * m : kRepeat * m;
}

void reduce_matrix(const Call &call, tr_op op, const Matrix &matrix, const Local &dst, const Local &src,
                   const Local *scratch)
{
    Core &core = enter(call);
    core.require_type(dst.type, types_of(op));
    const char *shape_cure = "srcShape is {rows, columns}, and neither may be 0";
    core.require_range("a row count of", matrix.rows, 1, core.machine.platform.ub_bytes, shape_cure);
    core.require_range("a column count of", matrix.columns, 1, core.machine.platform.ub_bytes, shape_cure);
    const int64_t size = size_of(dst.type);
    const int64_t pitch = row_pitch(core, op, matrix, size);
    check_doubtful_shape(core, op, matrix);

    Span from{0, (matrix.rows - 1) * pitch + matrix.columns * size};
    Span to{0, (matrix.along_rows ? matrix.rows : matrix.columns) * size};
    from.address = core.ub.locate(src, "src", from.bytes);
    to.address = core.ub.locate(dst, "dst", to.bytes);
    require_apart(core, "dst and src", to, from);
    core.start_vector_call(tr_ceil_div(from.bytes, kRepeat));

    const Span spare = borrow_scratch(core, scratch, matrix_scratch(op, matrix, size));
    require_apart(core, "dst and the scratch", to, spare);
    require_apart(core, "src and the scratch", from, spare);
    core.mask = {};

    core.ub.touch(matrix.reuse ? Access::VectorWrite : Access::VectorRead, from.address, from.bytes);
    core.ub.touch(Access::VectorWrite, to.address, to.bytes);
    if (is_floating(dst.type))
        compute<float>(core, op, dst.type, matrix, to.address, from.address, pitch);
    else
        compute<int64_t>(core, op, dst.type, matrix, to.address, from.address, pitch);
    if (matrix.reuse)
        core.ub.spoil(from.address, from.bytes, Cause::DestroyedSource);
}
} // namespace tilereduce::check::detail
