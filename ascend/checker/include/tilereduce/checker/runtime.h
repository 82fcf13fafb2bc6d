// The compiled half of the checker. Each Ascend C template strips its types and forwards to a function here.
#ifndef TILEREDUCE_CHECKER_RUNTIME_H
#define TILEREDUCE_CHECKER_RUNTIME_H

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
    if constexpr (std::is_same_v<T, bool>) {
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

// Single elements.

void get_value(const Call &call, const Local &tensor, void *value);
void set_value(const Call &call, const Local &tensor, const void *value);
void get_value(const Call &call, const Global &tensor, void *value);
void set_value(const Call &call, const Global &tensor, const void *value);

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

// Vector calls.

enum class Op { Duplicate, Add, Sub, Mul, Div, Max, Min, Exp, Ln, Sqrt, Rsqrt, Reciprocal, Abs, Relu };

// The elements that a call covers: a count, or a mask over each of several repeats.
struct Extent {
    enum Form { Count, MaskLength, MaskBits } form;
    int64_t count; // of elements in the Count form, else of repeats
    uint64_t mask[2];

    static Extent of(int64_t count) { return {Count, count, {}}; }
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

// Ordering and cores.

int64_t block_index();
int64_t block_count();
uint64_t tiling_key();
void read_tiling(const Call &call, const void *address, void *tiling, size_t bytes);
uint8_t *user_workspace(const Call &call, uint8_t *workspace);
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
