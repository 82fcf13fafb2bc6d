// Reductions of a run of elements. Sums follow the order that the manual gives, and round to the tensor's type at every
// step.
#include "reduce.h"
#include "walk.h"

#include <cstring>

namespace tilereduce::check::detail
{
using AscendC::ReduceOrder;
using AscendC::ReduceType;

namespace
{
// A tree of neighbouring pairs. It leaves its result in values[0].
template <typename Value> void fold_pairs(Op step, tr_dtype type, Value *values, int64_t count)
{
    constexpr int64_t kBatch = 128;
    Value right[kBatch];
    for (; count > 1; count = (count + 1) / 2) {
        for (int64_t done = 0; done < count / 2; done += kBatch) {
            const int64_t pairs = std::min(kBatch, count / 2 - done);
            for (int64_t i = 0; i < pairs; i++) {
                right[i] = values[2 * (done + i) + 1];
                values[done + i] = values[2 * (done + i)];
            }
            apply(step, type, values + done, right, pairs);
        }
        if (count % 2 != 0)
            values[count / 2] = values[count - 1];
    }
}

void write_result(Core &core, int64_t address, const void *bytes, int64_t size, Origin origin)
{
    core.ub.touch(Access::VectorWrite, address, size);
    std::memcpy(core.ub.data(address), bytes, size);
    std::memset(core.ub.origins(address), origin, size);
}

// Gathers runs of UB and reduces them: a tree within each group, and then across the groups.
template <typename Value> class Reducer
{
public:
    Reducer(Core &core, Op step, tr_dtype type) : core_(core), step_(step), type_(type), size_(size_of(type)) {}

    // `index` numbers the run's first element.
    void add(int64_t address, int64_t count, int64_t index)
    {
        core_.ub.touch(Access::VectorRead, address, count * size_);
        origin_ = std::max(origin_, greatest_origin(core_.ub.origins(address), count * size_));
        Value *run = group_ + filled_;
        load(type_, core_.ub.data(address), count, run);
        filled_ += count;
        for (int64_t i = 0; i < count && step_ != Op::Add; i++) {
            if (best_index_ < 0 || beats(run[i])) {
                best_ = run[i];
                best_index_ = index + i;
            }
        }
    }

    void end_group()
    {
        fold_pairs(step_, type_, group_, filled_);
        partials_.push_back(group_[0]);
        filled_ = 0;
    }

    bool empty() const { return filled_ == 0 && partials_.empty(); }

    Reduced finish(bool in_sequence)
    {
        if (filled_ > 0)
            end_group();
        const auto count = static_cast<int64_t>(partials_.size());
        for (int64_t i = 1; in_sequence && i < count; i++)
            apply(step_, type_, partials_.data(), &partials_[i], 1);
        if (!in_sequence)
            fold_pairs(step_, type_, partials_.data(), count);
        Reduced reduced{{}, best_index_, surviving(core_, origin_, step_)};
        store(type_, partials_.data(), 1, reduced.value);
        return reduced;
    }

private:
    bool beats(Value value) const
    {
        if constexpr (std::is_integral_v<Value>) {
            const Value flip = type_ == TR_UINT64 ? INT64_MIN : 0;
            return step_ == Op::Max ? (value ^ flip) > (best_ ^ flip) : (value ^ flip) < (best_ ^ flip);
        } else {
            return !__builtin_isnan(best_) && !(step_ == Op::Max ? value <= best_ : value >= best_);
        }
    }

    Core &core_;
    const Op step_;
    const tr_dtype type_;
    const int64_t size_;
    Value group_[kRepeat / 2];
    int64_t filled_ = 0;
    std::vector<Value> partials_;
    Value best_ = 0;
    int64_t best_index_ = -1;
    Origin origin_ = 0;
};

template <typename Value> Reduced reduce_walk(Core &core, Op step, tr_dtype type, const Walk &walk, const Stream &src)
{
    Reducer<Value> reducer(core, step, type);
    const int64_t lanes = kRepeat / src.size;
    for (int64_t repeat = 0; repeat < walk.repeats(); repeat++) {
        for (const Run &run : walk.runs(repeat)) {
            for (int64_t first = run.first; first < run.first + run.count; first += lanes) {
                reducer.add(src.at(repeat, first), std::min(lanes, run.first + run.count - first),
                            repeat * lanes + first);
                if (walk.counted())
                    reducer.end_group();
            }
        }
        if (!walk.counted())
            reducer.end_group();
    }
    return reducer.finish(walk.counted() && !core.is_950());
}

// The part of one repeat that lies in [first, first + count). False if the mask leaves none.
template <typename Value>
bool reduce_part(Core &core, Op step, tr_dtype type, const Walk &walk, const Stream &src, int64_t repeat,
                 const Run &part, Reduced &reduced)
{
    Reducer<Value> reducer(core, step, type);
    for (const Run &run : walk.runs(repeat)) {
        const int64_t first = std::max(run.first, part.first);
        const int64_t end = std::min(run.first + run.count, part.first + part.count);
        if (first < end)
            reducer.add(src.at(repeat, first), end - first, first);
    }
    if (reducer.empty())
        return false;
    reduced = reducer.finish(false);
    return true;
}

int64_t scratch_bytes(const Core &core, Op step, const Walk &walk, int64_t repeats, int64_t size, bool with_index)
{
    if (step == Op::Add)
        return walk.counted() && !core.is_950() ? 0 : tr_round_up(repeats * size, kBlock);
    if (core.is_950())
        return 0;
    // Each round leaves a value and an index for each repeat. An index needs the earlier rounds kept.
    int64_t total = 0;
    for (int round = 0; round < (with_index ? 3 : 1) && (round < 2 || repeats > 0); round++) {
        total += tr_round_up(2 * repeats * size, kBlock);
        repeats = round > 0 && repeats == 1 ? 0 : tr_ceil_div(2 * repeats * size, kRepeat);
    }
    return total;
}
} // namespace

void warn_of_half_sum(Core &core, Op step, tr_dtype type)
{
    if (step == Op::Add && type == TR_FLOAT16)
        core.warn("half-sum", {"accumulates in half, which has 11 bits and overflows at 65504"},
                  "Cast to float, sum, and round once at the end");
}

Op step_of(tr_op op)
{
    return op == TR_MAX || op == TR_ANY   ? Op::Max
           : op == TR_MIN || op == TR_ALL ? Op::Min
           : op == TR_PROD                ? Op::Mul
                                          : Op::Add;
}

Origin surviving(Core &core, Origin origin, Op step)
{
    return origin <= kLastFirstElement && (step == Op::Max || step == Op::Min) ? 0
                                                                               : core.log.reduced(origin, core.call);
}

int64_t use_scratch(Core &core, const Local &scratch, int64_t bytes)
{
    const int64_t available = core.ub.buffer(scratch.buffer).bytes - scratch.offset;
    if (bytes > available)
        core.fault("scratch", {"needs ", bytes, " bytes of scratch and is given ", available},
                   "enlarge it, and add it to the UB budget; a pattern call needs least with isReuseSource");
    bytes = std::clamp<int64_t>(available, 0, bytes);
    const int64_t address = core.ub.locate(scratch, "the scratch", bytes);
    core.ub.touch(Access::VectorWrite, address, bytes);
    core.ub.spoil(address, bytes, Cause::Scratch);
    return address;
}

Span borrow_scratch(Core &core, const Local *scratch, int64_t bytes)
{
    if (scratch)
        return bytes == 0 ? Span{} : Span{use_scratch(core, *scratch, bytes), bytes};
    const int64_t left = core.machine.platform.ub_bytes - core.ub.used_bytes();
    if (bytes > left)
        core.fault("scratch", {"borrows ", bytes, " bytes of scratch from the unallocated UB, which is ", left},
                   "pass a scratch tensor, and add it to the UB budget");
    return {};
}

void require_apart(Core &core, const char *roles, const Span &a, const Span &b)
{
    const int64_t shared = tr_min(a.address + a.bytes, b.address + b.bytes) - tr_max(a.address, b.address);
    if (shared > 0)
        core.fault("overlap", {"has ", roles, " overlap by ", shared, " bytes"}, "give it separate tensors");
}

void read_accumulator(const Call &call, tr_dtype type, void *value)
{
    Core &core = enter(call);
    if (core.accumulator_type != type)
        core.error("mode", {"follows no ReduceSum of ", tr_dtype_name(type), " in the count form"},
                   "call ReduceSum with a count first");
    std::memcpy(value, core.accumulator.value, size_of(type));
    core.check_scalar(&core.accumulator.origin, 1);
}

void reduce_all(const Call &call, tr_op op, const Extent &extent, const Local &dst, const Operand &src,
                const Local &scratch, bool with_index)
{
    Core &core = enter(call);
    const Op step = step_of(op);
    const int64_t size = size_of(dst.type);
    const TypeSet integers = step == Op::Add ? set_of(TR_INT32, TR_UINT32) : kSigned | kUnsigned;
    core.require_type(dst.type, {kFloats, integers | (extent.form == Extent::Count ? kLongs : 0)});
    warn_of_half_sum(core, step, dst.type);
    const Walk walk(core, extent, size, INT32_MAX);
    if (walk.empty())
        return;

    const Stream from = walk.locate(src, "src");
    const int64_t to =
        core.ub.locate(dst, "dst", with_index ? 2 * size : size, step == Op::Add ? size : tr_min(2 * size, 8));
    const Reduced reduced = is_floating(dst.type) ? reduce_walk<float>(core, step, dst.type, walk, from)
                                                  : reduce_walk<int64_t>(core, step, dst.type, walk, from);
    const int64_t repeats = walk.counted() ? tr_ceil_div(walk.span() * size, kRepeat) : walk.repeats();
    use_scratch(core, scratch, scratch_bytes(core, step, walk, repeats, size, with_index));
    write_result(core, to, reduced.value, size, reduced.origin);
    if (with_index)
        write_result(core, to + size, &reduced.index, size, reduced.origin);
    if (step != Op::Add || !walk.counted())
        return;
    core.accumulator = reduced;
    core.accumulator_type = dst.type;
    // On A2 and A3 the scalar unit waits for this sum, and stores it.
    if (!core.is_950())
        core.pipes.wait(PIPE_S, core.pipes.signal(PIPE_V));
}

void reduce_groups(const Call &call, ReduceType type, Group group, const Extent &extent, const Operand &dst,
                   const Operand &src, ReduceOrder order)
{
    Core &core = enter(call);
    core.warn("banned", {"is a low-level reduction, whose masks, strides and repeat limit are easy to get wrong"},
              "use ReduceSum, ReduceMax or ReduceMin in the count or pattern form");
    const Op step = type == ReduceType::SUM ? Op::Add : type == ReduceType::MAX ? Op::Max : Op::Min;
    const tr_dtype element = src.tensor->type;
    const TypeSet integers = step == Op::Add ? set_of(TR_INT32, TR_UINT32) : kSigned | kUnsigned;
    core.require_type(element, {kFloats, group == Group::Repeat ? integers : 0});
    warn_of_half_sum(core, step, element);
    core.require_range("dstRepStride", dst.repeat_stride, 0, UINT16_MAX, "it counts the results of one repeat");
    const int64_t size = size_of(element), lanes = kRepeat / size;
    const Walk walk(core, extent, size);
    if (walk.empty())
        return;

    order = step == Op::Add ? ReduceOrder::ORDER_ONLY_VALUE : order;
    const int64_t width = group == Group::Repeat ? lanes : group == Group::Block ? kBlock / size : 2;
    const int64_t result_bytes = order == ReduceOrder::ORDER_ONLY_VALUE   ? size
                                 : order == ReduceOrder::ORDER_ONLY_INDEX ? 4
                                                                          : 2 * size;
    const int64_t repeat_bytes = lanes / width * result_bytes;
    const auto groups = [&](int64_t repeat) { return tr_ceil_div(walk.runs(repeat).span(), width); };
    const auto end_of = [&](int64_t repeat) {
        return repeat * dst.repeat_stride * repeat_bytes + groups(repeat) * result_bytes;
    };
    const int64_t last = walk.repeats() - 1;
    const Stream from = walk.locate(src, "src");
    const int64_t to = core.ub.locate(*dst.tensor, "dst", tr_max(end_of(last), end_of(tr_max(last - 1, 0))),
                                      tr_min(repeat_bytes, kBlock));
    const auto reduce = is_floating(element) ? reduce_part<float> : reduce_part<int64_t>;
    for (int64_t repeat = 0; repeat < walk.repeats(); repeat++) {
        for (int64_t i = 0; i < groups(repeat); i++) {
            Reduced reduced{};
            if (!reduce(core, step, element, walk, from, repeat, {i * width, width}, reduced))
                continue;
            const int64_t at = to + repeat * dst.repeat_stride * repeat_bytes + i * result_bytes;
            if (order != ReduceOrder::ORDER_ONLY_INDEX)
                write_result(core, at + (order == ReduceOrder::ORDER_INDEX_VALUE ? size : 0), reduced.value, size,
                             reduced.origin);
            if (order != ReduceOrder::ORDER_ONLY_VALUE)
                write_result(core, at + (order == ReduceOrder::ORDER_VALUE_INDEX ? size : 0), &reduced.index,
                             order == ReduceOrder::ORDER_ONLY_INDEX ? result_bytes : size, reduced.origin);
        }
    }
}
} // namespace tilereduce::check::detail
