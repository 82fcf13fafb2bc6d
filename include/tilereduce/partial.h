/* Partial states: reducing data that arrives in chunks, or that lies in several processes.
 *
 * A state is plain bytes that the caller owns. It holds no pointer and needs no alignment, so memcpy, a pipe or MPI can
 * move it. It is not a storage format: a state made by another version of the library is refused.
 *
 * Every function takes the request that the state was started with. Two requests are the same if they agree on the
 * operator, the type, the rank, the reduced axes, the sizes of the kept axes, `cast_to`, the value of `initial`,
 * `ddof`, `norm`, `means_given` and `weight_dtype`; a state of another request is refused with a message that names the
 * difference. The sizes of the reduced axes, the strides and the byte orders describe one chunk, and matter only to
 * tr_partial_update. `gives_weight_sums` and `fill_index` matter only to tr_partial_result. `output_strides` and
 * `pair_stride` must be unset. A state whose chunks will have masks must be sized and started with `mask_strides` set,
 * to any strides; each chunk may then have a mask or not.
 *
 * However the data is cut, the error is within the bound of one call to tr_reduce, and nothing overflows on the way.
 * The bits of a float result may depend on where the cuts are, and on the order of the merges. They do not depend on
 * the thread count, the schedule or the instruction set.
 *
 * A call that fails leaves the state and the output untouched. Only one thread at a time may change a state. */
#ifndef TILEREDUCE_PARTIAL_H
#define TILEREDUCE_PARTIAL_H

#include <tilereduce/tilereduce.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Gives the size of a state: a short header, and a few bytes for each result. docs/c-api.md lists how many. */
TR_API tr_status tr_partial_size(const tr_request *request, size_t *bytes);

/* Makes the state of no elements. Only the header is written; the other bytes mean nothing until the first update or
 * merge. Here and below, `bytes` is the size of the state's memory, and must be at least what tr_partial_size gives. */
TR_API tr_status tr_partial_start(const tr_request *request, void *state, size_t bytes);

/* The data of one chunk. Zero the structure and set `input`; the other fields are optional. */
typedef struct tr_chunk {
    const void *input, *mask; /* as for tr_reduce */

    /* For a request with `means_given`: the means to measure from, of the result's type and dense in C order. */
    const void *means;

    /* For argmax and argmin, whose indices otherwise count through the chunks in turn: through all of the first in C
     * order, then all of the second. If a tensor is cut along several reduced axes, or its chunks come out of order,
     * set both of these. Each has one entry per axis: the shape of the whole tensor, and the indices in it of the
     * chunk's first element. Entries for kept axes are ignored. Indices are then those of one call on the whole tensor.
     * Either every chunk behind a result has an origin, or none has. */
    const int64_t *whole_shape, *origin;

    const void *weights; /* as for tr_reduce_weighted */
} tr_chunk;

/* Adds a chunk, whose shape and strides the request gives. A chunk may have no elements. The state must not overlap the
 * chunk's data. Plans and workspace are kept as for tr_reduce. */
TR_API tr_status tr_partial_update(const tr_request *request, const tr_chunk *chunk, void *state, size_t bytes);

/* Adds to `state` the elements behind `later`, which count as following its own. The two must not overlap. */
TR_API tr_status tr_partial_merge(const tr_request *request, void *state, size_t bytes, const void *later,
                                  size_t later_bytes);

/* Writes the results so far, dense in C order; the second of a pair follows the first. `initial` is included once,
 * however many states were merged. The state does not change, so more chunks may follow. With no elements at all, the
 * outcome is that of tr_reduce over an axis of size 0.
 *
 * `fewest` may be NULL. For an operator with the trait TR_AVERAGES it receives the smallest number of elements behind
 * any result, after the mask and leaving out NaNs; for any other, the number of elements that each result was shown.
 * If there are no results it receives INT64_MAX. A weighted mean gives 0 if the weights of some result add up to 0, and
 * otherwise the number that each result was shown. */
TR_API tr_status tr_partial_result(const tr_request *request, const void *state, size_t bytes, void *output,
                                   int64_t *fewest);

#ifdef __cplusplus
}
#endif

#endif
