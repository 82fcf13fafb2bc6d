// The compiled half of the checker. Each Ascend C template strips its types and forwards to a function here.
#ifndef TILEREDUCE_CHECKER_RUNTIME_H
#define TILEREDUCE_CHECKER_RUNTIME_H

#include <kernel_tiling/kernel_tiling.h>
#include <tilereduce/checker/language.h>
#include <tilereduce/tilereduce.h>

namespace tilereduce::check::detail
{
// As a default argument, here() is the caller's line.
struct Site {
    const char *file;
    int line;

    static constexpr Site here(const char *file = __builtin_FILE(), int line = __builtin_LINE())
    {
        return {file, line};
    }
};

struct Call {
    const char *name;
    Site site;
};

// The last parameter of every checked call. Kernels never pass it.
#define TILEREDUCE_SITE ::tilereduce::check::detail::Site site = ::tilereduce::check::detail::Site::here()

template <typename T> constexpr tr_dtype type_of()
{
    if constexpr (std::is_const_v<T>) {
        return type_of<std::remove_const_t<T>>();
    } else if constexpr (std::is_same_v<T, bool>) {
        return TR_BOOL;
    } else if constexpr (std::is_integral_v<T>) {
        constexpr tr_dtype signed_types[] = {TR_INT8, TR_INT16, TR_INT32, TR_INT64};
        constexpr tr_dtype unsigned_types[] = {TR_UINT8, TR_UINT16, TR_UINT32, TR_UINT64};
        return (std::is_signed_v<T> ? signed_types : unsigned_types)[__builtin_ctz(sizeof(T))];
    } else if constexpr (std::is_same_v<T, bfloat16_t>) {
        return TR_BFLOAT16;
    } else {
        static_assert(std::is_same_v<T, half> || std::is_same_v<T, float> || std::is_same_v<T, double>,
                      "the checker does not model this element type");
        return static_cast<tr_dtype>(sizeof(T) == 2 ? TR_FLOAT16 : sizeof(T) == 4 ? TR_FLOAT32 : TR_FLOAT64);
    }
}

struct Local {
    tr_dtype type = TR_NO_DTYPE;
    uint32_t buffer = 0; // from 1
    uint32_t lease = 0;  // which AllocTensor of that buffer gave it
    int64_t offset = 0;  // bytes from the buffer's start
    int64_t bytes = 0;
    const AscendC::ShapeInfo *shape = nullptr;
};

struct Global {
    tr_dtype type = TR_NO_DTYPE;
    const void *base = nullptr;
    int64_t offset = 0;    // bytes from `base`
    int64_t declared = -1; // the bytes that SetGlobalBuffer was told of, if any
};

// Buffers and queues. A handle is 0 until InitBuffer.

enum class QueueState { Enqueued, Idle };

void open_pipe(const Call &call, void *pipe);
void close_pipe(void *pipe) noexcept;
void reset_pipe(const Call &call);
void *current_pipe();
uint32_t init_queue(const Call &call, AscendC::TPosition from, AscendC::TPosition to, int depth, int count,
                    int64_t bytes);
uint32_t init_buffer(const Call &call, AscendC::TPosition position, int64_t bytes);
Local whole_buffer(const Call &call, uint32_t buffer, tr_dtype type);
Local part_of_buffer(const Call &call, uint32_t buffer, tr_dtype type, int64_t elements, int64_t offset);
Local allocate(const Call &call, uint32_t queue, tr_dtype type);
bool enqueue(const Call &call, uint32_t queue, const Local &tensor);
Local dequeue(const Call &call, uint32_t queue, tr_dtype type);
void release(const Call &call, uint32_t queue, const Local &tensor);
int count_in_state(const Call &call, uint32_t queue, QueueState state);

// Tensors that no TPipe manages: at a fixed address, and over all the UB that no buffer holds.
Local place_tensor(const Call &call, tr_dtype type, int64_t address, int64_t elements);
Local free_memory(const Call &call, tr_dtype type);

// A copy that lasts as long as the core.
const AscendC::ShapeInfo *keep_shape(const AscendC::ShapeInfo &shape);

// Single elements.

void get_value(const Call &call, const Local &tensor, void *value);
void set_value(const Call &call, const Local &tensor, const void *value);
void get_value(const Call &call, const Global &tensor, void *value);
void set_value(const Call &call, const Global &tensor, const void *value);

// The host's address of an element, or of a whole local tensor. What passes through it goes unchecked.
void *expose(const Call &call, const Local &tensor, int64_t bytes);
void *expose(const Call &call, const Global &tensor);

// A null `line` stands for the whole data cache.
void clean_cache(const Call &call, const Global *line);

// Debugging.

void trap(const Call &call, const char *failed_condition);
void print(const char *format, ...);
void dump(const Call &call, const Local &tensor, uint32_t label, int64_t count);
void dump(const Call &call, const Global &tensor, uint32_t label, int64_t count);
int64_t calls_issued();

// Copies. Gaps are in bytes in global memory and in blocks in UB.

struct Bursts {
    int64_t count, bytes, source_gap, destination_gap;
    AscendC::PaddingMode mode;
};

struct Padding {
    bool given;
    int left, right;
    const void *value;
};

struct BlockBursts {
    int64_t count, blocks, source_gap, destination_gap;
};

void copy_padded(const Call &call, const Local &dst, const Global &src, const Bursts &bursts, const Padding &padding);
void copy_padded(const Call &call, const Global &dst, const Local &src, const Bursts &bursts);
void set_pad_value(const Call &call, tr_dtype type, const void *value);
BlockBursts whole_blocks(const Call &call, tr_dtype type, int64_t elements);
void copy_blocks(const Call &call, const Local &dst, const Global &src, const BlockBursts &bursts);
void copy_blocks(const Call &call, const Global &dst, const Local &src, const BlockBursts &bursts);
void copy_blocks(const Call &call, const Local &dst, const Local &src, const BlockBursts &bursts);

struct Slices {
    const AscendC::SliceInfo *local, *global;
    int64_t rank;
};

void copy_slices(const Call &call, bool inbound, const Local &local, const Global &global, const Slices &slices);

// Vector calls.

// From Exp on, each has one operand.
enum class Op {
    Duplicate,
    Copy,
    Add,
    Sub,
    Mul,
    Div,
    Max,
    Min,
    AddRelu,
    SubRelu,
    LeakyRelu,
    And,
    Or,
    ShiftLeft,
    ShiftRight,
    Exp,
    Ln,
    Sqrt,
    Rsqrt,
    Reciprocal,
    Abs,
    Relu,
    Not
};

void set_mask_mode(const Call &call, bool counter);
void set_mask(const Call &call, uint64_t high, uint64_t low);
void set_mask_length(const Call &call, int64_t length, int64_t element_bytes);

// The elements that a call covers: a count, or a mask over each of several repeats.
struct Extent {
    // The last two are for isSetMask = false, in a repeat form and in a count form.
    enum Form { Count, MaskLength, MaskBits, MaskRegister, CountRegister } form;
    int64_t count; // of elements in the count forms, else of repeats
    uint64_t mask[2];

    static Extent of(int64_t count) { return {Count, count, {}}; }
    static Extent of_count(int64_t count, bool sets_mask) { return {sets_mask ? Count : CountRegister, count, {}}; }
    static Extent of(uint64_t mask, int64_t repeats) { return {MaskLength, repeats, {mask, 0}}; }
    static Extent of_bits(const uint64_t *mask, int64_t repeats, size_t element_bytes)
    {
        // Kernels may pass a single word when a repeat has no more than 64 elements.
        return {MaskBits, repeats, {mask[0], element_bytes < 4 ? mask[1] : 0}};
    }
};

struct Operand {
    const Local *tensor = nullptr;
    int64_t block_stride = 1, repeat_stride = 8;
};

// A null operand is absent; `scalar`, if any, stands for the last one.
void elementwise(const Call &call, Op op, const Extent &extent, const Operand &dst, const Operand &src0,
                 const Operand &src1, const void *scalar);
void cast(const Call &call, AscendC::RoundMode mode, const Extent &extent, const Operand &dst, const Operand &src);
void broadcast_blocks(const Call &call, int repeats, const Operand &dst, const Local &src);
void set_dequantize_scale(const Call &call, float scale);

// dst = src0 * src1 + dst; or, if `scales_dst`, src0 * dst + src1.
void multiply_add(const Call &call, bool scales_dst, const Extent &extent, const Operand &dst, const Operand &src0,
                  const Operand &src1, const void *scalar);

// With a null `dst`, the bits go to the compare register.
void compare(const Call &call, AscendC::CMPMODE mode, const Extent &extent, const Local *dst, const Operand &src0,
             const Operand &src1, const void *scalar);
void read_compare_register(const Call &call, const Local &dst);
void select(const Call &call, AscendC::SELMODE mode, const Extent &extent, const Operand &dst, const Local &bits,
            const Operand &src0, const Operand &src1, const void *scalar);
void gather(const Call &call, const Extent &extent, const Operand &dst, const Local &src, const Local &offsets,
            int64_t base);
// Without a `pattern`, `built_in` numbers one of the seven fixed ones. Returns how many elements were kept.
uint64_t gather_mask(const Call &call, const Local &dst, const Local &src, const Local *pattern, int built_in,
                     bool counted, int64_t count, const AscendC::GatherMaskParams &params);
void gather_blocks(const Call &call, int repeats, const Operand &dst, const Local &src, const Local &offsets);
void create_index(const Call &call, const Extent &extent, const Operand &dst, const void *first);

struct Matrix {
    int64_t rows, columns;
    bool along_rows, inner_pad, reuse;
};

// What one result of a low-level reduction covers.
enum class Group { Repeat, Block, Pair };

void reduce_all(const Call &call, tr_op op, const Extent &extent, const Local &dst, const Operand &src,
                const Local &scratch, bool with_index);
void reduce_matrix(const Call &call, tr_op op, const Matrix &matrix, const Local &dst, const Local &src,
                   const Local *scratch);
void reduce_groups(const Call &call, AscendC::ReduceType type, Group group, const Extent &extent, const Operand &dst,
                   const Operand &src, AscendC::ReduceOrder order);
void read_accumulator(const Call &call, tr_dtype type, void *value);

// High-level calls. With a null `scratch` they borrow free UB.

// The name, the host's function, and the 256-byte repeats of scratch that A2 needs for half and for float.
#define TILEREDUCE_MATH_FUNCTIONS(X)                                                                                   \
    X(Sigmoid, 1 / (1 + std::exp(-x)), 1, 1)                                                                           \
    X(Tanh, std::tanh(x), 4, 1)                                                                                        \
    X(Sin, std::sin(x), 8, 2)                                                                                          \
    X(Cos, std::cos(x), 8, 2)                                                                                          \
    X(Tan, std::tan(x), 10, 4)                                                                                         \
    X(Asin, std::asin(x), 6, 2)                                                                                        \
    X(Acos, std::acos(x), 6, 2)                                                                                        \
    X(Atan, std::atan(x), 12, 5)                                                                                       \
    X(Sinh, std::sinh(x), 4, 1)                                                                                        \
    X(Cosh, std::cosh(x), 6, 2)                                                                                        \
    X(Asinh, std::asinh(x), 3, 3)                                                                                      \
    X(Acosh, std::acosh(x), 2, 1)                                                                                      \
    X(Atanh, std::atanh(x), 4, 1)                                                                                      \
    X(Erf, std::erf(x), 8, 3)                                                                                          \
    X(Log, std::log(x), 0, 0)                                                                                          \
    X(Floor, std::floor(x), 2, 0)                                                                                      \
    X(Ceil, std::ceil(x), 2, 1)                                                                                        \
    X(Round, std::nearbyint(x), 1, 0)                                                                                  \
    X(Trunc, std::trunc(x), 2, 1)                                                                                      \
    X(Sign, (x > 0) - (x < 0), 3, 3)

#define TILEREDUCE_ENUMERATOR(Name, ...) Name,
enum class Math { TILEREDUCE_MATH_FUNCTIONS(TILEREDUCE_ENUMERATOR) Power };
#undef TILEREDUCE_ENUMERATOR

// A tensor if there is one, else a scalar if there is one.
struct Argument {
    const Local *tensor = nullptr;
    const void *scalar = nullptr;
};

constexpr int64_t kWholeTensor = -1;

void math(const Call &call, Math function, const Local &dst, const Argument &first, const Argument &second,
          const Local *scratch, int64_t count);
void broadcast(const Call &call, const Local &dst, const Local &src, int rank, int axis, const uint32_t *dst_shape,
               const uint32_t *src_shape, const Local *scratch);
void softmax(const Call &call, const Local &dst, const Local *sums, const Local *maxima, const Local &src,
             const Local *scratch, const SoftMaxTiling &tiling, const AscendC::SoftMaxShapeInfo &given_shape);
bool adjust_softmax(const Call &call, const Local &results, const Local &maxima, uint32_t from, float to,
                    const AscendC::SoftMaxShapeInfo &shape);
void sum_rows(const Call &call, bool mean, tr_dtype accumulator, const Local &dst, const Local &src,
              const Local *scratch, const AscendC::SumParams &shape);
void rms_norm(const Call &call, const Local &dst, const Local &src, const Local &gamma, const Local *scratch,
              float epsilon, const RmsNormTiling &tiling);

// Atomics and filling.

void set_atomic(const Call &call, Op op, tr_dtype type);
void end_atomic(const Call &call);
// `value` receives what the element held before.
void atomic_scalar(const Call &call, Op op, const Global &element, void *value);
void fill_global(const Call &call, const Global &dst, uint64_t count, const void *value);

// Ordering and cores.

int64_t block_index();
int64_t block_count();
uint64_t tiling_key();
void read_tiling(const Call &call, const void *address, void *tiling, size_t bytes);
uint8_t *user_workspace(const Call &call, uint8_t *workspace);
void set_system_workspace(const Call &call, uint8_t *workspace);
uint8_t *system_workspace();
void pipe_barrier(const Call &call, pipe_t pipe);
void set_flag(const Call &call, AscendC::HardEvent event, int id);
void wait_flag(const Call &call, AscendC::HardEvent event, int id);
int free_event_id(const Call &call, AscendC::HardEvent event, bool reserve);
void release_event_id(const Call &call, AscendC::HardEvent event, int id);
void sync_all(const Call &call);
void sync_all(const Call &call, const Global &flags, const Local &scratch, int cores);
} // namespace tilereduce::check::detail

namespace AscendC
{
namespace checker = tilereduce::check::detail;
}

#endif
