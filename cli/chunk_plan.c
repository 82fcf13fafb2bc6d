#include "chunk_plan.h"

#include "memory_limit.h"

enum {
    CHUNK_BYTES = 8 << 20, /* The cuts, and so the last bits of a long stream's results, depend on this. */

    /* A chunk of a wide file is one run of bytes from each row. Disks reach their speed on long runs, and a short run
     * shares much of its first and last pages with other chunks. */
    LONG_RUN_BYTES = 1 << 20,
    SHORT_RUN_BYTES = 32 << 10,
    PAGE_BYTES = 4 << 10,

    /* The library reads rows of up to this length whole, so it goes through a mapped file of them in order. */
    NARROW_ROW_BYTES = 256 << 10
};

cli_tensor cli_longest_tensor(const cli_input *input)
{
    cli_tensor tensor = input->tensor;
    if (input->open_ended)
        tensor.shape.sizes[0] = PTRDIFF_MAX / 2 / cli_tensor_bytes(&input->tensor);
    return tensor;
}

/* Starts from one element, or from one slice if there is a `job`, and grows along the innermost axes up to `budget`. */
static cli_tensor grow_chunk(const cli_tensor *whole, const cli_job *job, int64_t budget)
{
    cli_tensor chunk = *whole;
    for (int axis = 0; axis < whole->shape.rank; axis++)
        if (!job || !cli_job_spans(job, whole, axis))
            chunk.shape.sizes[axis] = 1;
    for (int depth = whole->shape.rank - 1; depth >= 0; depth--) {
        const int axis = cli_axis_at_depth(whole, depth);
        if (chunk.shape.sizes[axis] == whole->shape.sizes[axis])
            continue;
        const int64_t room = budget / cli_tensor_bytes(&chunk);
        if (room < whole->shape.sizes[axis]) {
            chunk.shape.sizes[axis] = room > 1 ? room : 1;
            break;
        }
        chunk.shape.sizes[axis] = whole->shape.sizes[axis];
    }
    return chunk;
}

/* The bytes of a chunk that lie together in the input. */
static int64_t run_bytes(const cli_tensor *whole, const cli_tensor *chunk)
{
    int64_t bytes = (int64_t)tr_dtype_size(whole->dtype);
    for (int depth = whole->shape.rank - 1; depth >= 0; depth--) {
        const int axis = cli_axis_at_depth(whole, depth);
        bytes *= chunk->shape.sizes[axis];
        if (chunk->shape.sizes[axis] < whole->shape.sizes[axis])
            break;
    }
    return bytes;
}

/* A row is one index of the outermost axis that the job spans, and a block is all of that axis. So a block is the
 * shortest run of the input that holds only whole slices. */
typedef struct block {
    int64_t bytes;
    int64_t row_bytes;
    int64_t slice_bytes;
} block;

static block find_block(const cli_job *job, const cli_tensor *whole)
{
    int64_t bytes = (int64_t)tr_dtype_size(whole->dtype);
    block found = {bytes, bytes, bytes};
    for (int depth = whole->shape.rank - 1; depth >= 0; depth--) {
        const int axis = cli_axis_at_depth(whole, depth);
        const int64_t size = whole->shape.sizes[axis];
        if (size > 1 && cli_job_spans(job, whole, axis))
            found = (block){bytes * size, bytes, found.slice_bytes * size};
        bytes *= size;
    }
    return found;
}

static bool plan_stream(const cli_job *job, const cli_tensor *whole, cli_tensor *chunk)
{
    const int64_t block_bytes = find_block(job, whole).bytes;
    if (block_bytes > CLI_HELD_BYTES && cli_job_has_states(job))
        *chunk = grow_chunk(whole, NULL, CHUNK_BYTES);
    else
        *chunk = grow_chunk(whole, job, block_bytes > CHUNK_BYTES ? block_bytes : CHUNK_BYTES);
    return cli_tensor_bytes(chunk) < cli_tensor_bytes(whole);
}

/* Given a mapped block, the library takes a strip of columns at a time. The system reads ahead into the next strips,
 * and if the block does not fit in memory, has dropped that again by the time it is needed. */
static bool plan_file(const cli_job *job, const cli_tensor *whole, cli_tensor *chunk)
{
    const block found = find_block(job, whole);
    const bool has_states = cli_job_has_states(job);
    if (found.bytes <= CHUNK_BYTES || found.bytes == found.slice_bytes ||
        (has_states && found.row_bytes <= NARROW_ROW_BYTES))
        return false;
    const int64_t memory = cli_memory_limit();
    if (found.bytes <= memory / 4 * 3)
        return false;
    const int64_t most = memory / 4;
    for (int64_t budget = CHUNK_BYTES;; budget *= 2) {
        *chunk = grow_chunk(whole, job, budget < most ? budget : most);
        if (budget >= most || run_bytes(whole, chunk) >= LONG_RUN_BYTES)
            break;
    }
    if (cli_tensor_bytes(chunk) <= most && run_bytes(whole, chunk) >= (has_states ? SHORT_RUN_BYTES : PAGE_BYTES))
        return true;
    *chunk = grow_chunk(whole, NULL, CHUNK_BYTES);
    return has_states;
}

bool cli_plan_chunks(const cli_job *job, const cli_input *input, cli_shape *chunk)
{
    const cli_tensor whole = cli_longest_tensor(input);
    const bool is_file = input->source.file_size > 0;
    if (job->on_gpu || input->source.complete || cli_tensor_bytes(&whole) <= (is_file ? CHUNK_BYTES : CLI_HELD_BYTES))
        return false;
    cli_tensor planned;
    if (!(is_file ? plan_file : plan_stream)(job, &whole, &planned))
        return false;
    *chunk = planned.shape;
    return true;
}
