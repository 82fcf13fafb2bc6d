#include "cuda/copy.h"

#include <stdlib.h>

#include "cuda/divisor.h"
#include "cuda/tuning.h"

enum {
    FARTHEST = 1 << 30, /* that each of a strided copy's two strides may reach, so that their sum fits 32 bits */
    SLACK = TR_CUDA_VECTOR_BYTES - 1,          /* the most that a vector brings along at one end of a piece */
    SHORTEST_SPACED = 2 * TR_CUDA_VECTOR_BYTES /* shorter pieces would be mostly padding */
};

static int64_t tile_values(const tr_cuda_pass *pass)
{
    return (int64_t)pass->tile_slabs * pass->tile_rows * pass->strip_values;
}

/* Whether the source's innermost axis holds a whole number of runs of `values`. */
static bool is_within_axis(const tr_cuda_layout *layout, int64_t values)
{
    return layout->rank == 1 || layout->axes[0].size % values == 0;
}

static bool is_one_piece(const tr_cuda_pass *pass)
{
    const tr_cuda_layout *layout = &pass->source_layout;
    const bool within_slab = pass->tile_slabs == 1 && pass->rows > 0;
    return !pass->copy.by_rows &&
           (layout->rank == 1 || (within_slab && is_within_axis(layout, pass->rows * pass->row_values)));
}

/* Whether a slab's rows are all one stride apart. */
static bool find_row_stride(const tr_cuda_pass *pass, int64_t *stride)
{
    const tr_cuda_layout *layout = &pass->source_layout;
    int64_t apart = pass->row_values;
    int axis = 0;
    for (; axis + 1 < layout->rank && apart % layout->axes[axis].size == 0; axis++)
        apart /= layout->axes[axis].size;
    *stride = apart * layout->axes[axis].stride;
    return axis + 1 == layout->rank || layout->axes[axis].size % (apart * pass->rows) == 0;
}

/* Whether the pieces each have one stride in the source, and start one distance apart there. */
static bool find_piece_stride(const tr_cuda_pass *pass, int64_t *stride)
{
    const tr_cuda_layout *layout = &pass->source_layout;
    const tr_cuda_axis *inner = &layout->axes[0];
    const int64_t length = pass->copy.length.value;
    if (!pass->copy.by_rows) { /* of an axis that is longer than a tile, the first piece is only the end */
        *stride = is_one_piece(pass) ? length * inner->stride
                                     : layout->axes[1].stride - (inner->size - length) * inner->stride;
        return true;
    }
    if (!is_within_axis(layout, pass->row_values) || !find_row_stride(pass, stride))
        return false;
    *stride *= 1 << pass->spacing_shift;
    return true;
}

static void set_strides(tr_cuda_pass *pass, int64_t piece_stride)
{
    tr_cuda_copy *copy = &pass->copy;
    const int64_t byte_stride = pass->source_layout.axes[0].stride / (1 << pass->value_shift);
    const int64_t pieces = tile_values(pass) / copy->length.value + 2;
    if (llabs(piece_stride) >= FARTHEST / pieces || llabs(byte_stride) >= FARTHEST / (pieces * copy->pitch))
        return;
    copy->strided = true;
    copy->byte_stride = (int32_t)byte_stride;
    copy->gap = (int32_t)(piece_stride - copy->pitch * byte_stride);
}

int64_t tr_cuda_slab_padding(const tr_cuda_pass *pass)
{
    const int64_t row_bytes = pass->row_values << pass->value_shift;
    const int64_t bytes = pass->rows * row_bytes;
    const bool crowded = bytes % (2 * TR_CUDA_VECTOR_BYTES) == 0 && row_bytes < 2 * TR_CUDA_VECTOR_BYTES;
    const bool is_plain = pass->source_layout.dense && pass->row_values == pass->row_results;
    return crowded && is_plain && bytes > 0 && bytes <= TR_CUDA_PADDED_SLAB_BYTES ? TR_CUDA_VECTOR_BYTES : 0;
}

tr_cuda_pitches tr_cuda_place_tile(tr_cuda_pass *pass)
{
    const tr_cuda_axis *inner = &pass->source_layout.axes[0];
    const int64_t slab_values = pass->rows * pass->row_values;
    const int64_t padding = pass->tile_slabs > 1 ? tr_cuda_slab_padding(pass) : 0;
    tr_cuda_copy *copy = &pass->copy;
    *copy = (tr_cuda_copy){.by_rows = pass->strip_values < pass->row_values || pass->spacing_shift > 0};
    const int64_t length = copy->by_rows ? pass->strip_values
                           : padding     ? slab_values
                                         : tr_min(inner->size, tile_values(pass));
    copy->length = tr_cuda_divisor_of(tr_max(2, length));
    int64_t apart = 0;
    const bool even = find_piece_stride(pass, &apart);

    /* Pieces that are rows or slabs can be spaced out, which leaves room for what their end vectors bring along. If the
     * source's own gaps are no wider than that, they are copied too. A step over cells needs evenly spaced rows. */
    const bool are_rows = copy->by_rows || (!padding && inner->size == pass->row_values && length == inner->size);
    const bool are_slabs = padding || (!are_rows && pass->row_values == pass->row_results && pass->tile_slabs > 1 &&
                                       inner->size == slab_values);
    const int64_t bytes = (int64_t)copy->length.value << pass->value_shift;
    copy->pitch = (int32_t)(bytes + padding);
    const bool has_gaps = even && apart > bytes && (copy->by_rows || pass->source_layout.rank == 2);
    if ((are_rows || are_slabs) && has_gaps && bytes >= SHORTEST_SPACED && inner->stride == 1 << pass->value_shift)
        copy->pitch = (int32_t)tr_min(apart, bytes + SLACK + ((apart - bytes - SLACK) & SLACK));
    copy->minus_pitch = -copy->pitch;
    copy->reciprocal = UINT32_MAX / (uint32_t)copy->pitch + 1;
    if (even)
        set_strides(pass, apart);

    const int64_t row_pitch = are_rows && length > 1 ? copy->pitch : (int64_t)pass->strip_values << pass->value_shift;
    const tr_cuda_pitches pitches = {are_slabs ? copy->pitch : pass->tile_rows * row_pitch, row_pitch};
    pass->shared_bytes = (uint32_t)tr_round_up(pass->tile_slabs * pitches.slab + SLACK, TR_CUDA_VECTOR_BYTES);
    return pitches;
}

/* Whether no vector of any tile holds parts of two pieces. */
static bool is_aligned(const tr_cuda_pass *pass)
{
    const tr_cuda_layout *layout = &pass->source_layout;
    const int64_t counts = layout->axes[0].size | (pass->copy.by_rows ? pass->row_values | pass->strip_values : 0);
    uint64_t bits = (uintptr_t)pass->source | (uint64_t)counts << pass->value_shift;
    for (int axis = 1; axis < layout->rank; axis++)
        bits |= (uint64_t)layout->axes[axis].stride;
    return bits % TR_CUDA_VECTOR_BYTES == 0;
}

bool tr_cuda_can_copy_vectors(const tr_cuda_pass *pass)
{
    const tr_cuda_layout *layout = &pass->source_layout;
    const tr_cuda_copy *copy = &pass->copy;
    if (layout->axes[0].stride != 1 << pass->value_shift || pass->rows == 0 || copy->pitch + copy->gap < 0)
        return false;
    const bool spaced = (uint32_t)copy->pitch > copy->length.value << pass->value_shift;
    return spaced || is_one_piece(pass) || is_aligned(pass);
}
