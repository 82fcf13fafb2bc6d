#include "cpu/grouped/feed.h"

#include <string.h>

#include "cpu/kernels/quantile/loops.h"
#include "cpu/ops/kernel_facts.h"

/* From this many elements on, those that are not adjacent are worth a call of the shuffles that pack them. */
enum { LEAST_PACKED = 48 };

/* One call of tr_feed. A piece is the rows from `done` on that go through the buffers together. */
typedef struct feeding {
    const tr_batch *batch;
    const tr_group_plan *plan;
    const tr_isa *isa;
    const tr_pass *pass;
    const tr_group_tier *tier;
    tr_group_scratch *scratch;
    tr_block block;
    char *table;
    int done, rows;
} feeding;

/* Of adjacent columns only the first offset is needed. A transposition reads whole vectors of slices, so the last
 * slice is repeated. */
static void find_columns(const tr_batch *batch, tr_operand operand, int64_t *offsets)
{
    const tr_layout *columns = &batch->plan->operands[operand].columns;
    const tr_isa *isa = batch->plan->machine.isa;
    const int64_t count = batch->slices.count;
    const bool are_adjacent = tr_are_adjacent(columns, batch->slices);
    if (batch->pitch == 1) {
        offsets[0] = tr_layout_offset(columns, batch->slices.first);
        return;
    }
    tr_layout_number(columns, isa, batch->slices.first, are_adjacent ? 1 : count, (char *)offsets);
    for (int64_t i = count; !are_adjacent && i % TR_MAX_VECTOR_BYTES != 0; i++)
        offsets[i] = offsets[count - 1];
}

void tr_start_feeding(const tr_batch *batch, tr_group_scratch *scratch)
{
    const tr_pass *pass = &batch->planned->pass;
    find_columns(batch, pass->reads, scratch->column_offsets[pass->reads]);
    if (pass->masked)
        find_columns(batch, TR_MASK, scratch->column_offsets[TR_MASK]);
}

/* Copying */

/* Returns the offsets of the piece's rows in an operand. Those of the next rows follow, as far as they are known. */
static const int64_t *find_rows(const feeding *f, tr_operand operand)
{
    const tr_layout *rows = &f->plan->operands[operand].rows;
    const tr_block *block = &f->block;
    int64_t *offsets = f->scratch->row_offsets[operand];
    const int64_t end = block->positions ? block->count : f->plan->labels.length - block->first;
    const int known = (int)tr_min(f->rows + TR_ROWS_AHEAD, end - f->done);
    if (!block->positions) {
        _Static_assert(TR_ROWS_AHEAD * 8 >= TR_MAX_VECTOR_BYTES, "numbering writes a vector too much");
        const int numbered = (int)tr_min(known, TR_BLOCK_ROWS);
        tr_layout_number(rows, f->isa, block->first + f->done, numbered, (char *)offsets);
        for (int i = numbered; i < f->rows + TR_ROWS_AHEAD; i++)
            offsets[i] = offsets[i - 1] + rows->dims[0].stride;
        return offsets;
    }
    const int64_t *positions = block->positions + f->done;
    const ptrdiff_t stride = rows->dims[0].stride;
    for (int i = 0; i < known && rows->rank <= 1; i++)
        offsets[i] = positions[i] * stride;
    for (int i = 0; i < known && rows->rank > 1; i++)
        offsets[i] = tr_layout_offset(rows, positions[i]);
    /* The rows after the last are only prefetched. The next batch is likely to read the same ones, a tile further on.
     */
    for (int i = known; i < f->rows + TR_ROWS_AHEAD; i++)
        offsets[i] = offsets[i - known] + f->batch->slices.count * rows->element_bytes;
    return offsets;
}

/* Returns how many of the rows from the piece's first on are adjacent in each slice of an operand. */
static int64_t adjacent_rows(const feeding *f, const tr_layout *rows)
{
    if (f->block.positions || rows->swapped || rows->dims[0].stride != rows->element_bytes)
        return 0;
    const int64_t first = f->block.first + f->done;
    return rows->dims[0].size - (rows->rank > 1 ? first % rows->dims[0].size : first);
}

/* The loop stores whole vectors, a row at a time, so a shorter row only spills into those that it stores next. */
static bool can_transpose(const feeding *f, int size)
{
    const int64_t bytes = f->batch->pitch * size;
    const int vector = f->isa->vector_bytes;
    return f->plan->kind == TR_APART && !f->block.positions && (bytes < vector || (bytes & (vector - 1)) == 0);
}

static void transpose(const feeding *f, const tr_lines *slices, int size, char *room)
{
    f->isa->quantile->transpose(room, f->batch->pitch * size, slices, f->batch->pitch, f->rows, size);
}

/* Packs each slice's part of the piece by itself, and then transposes those. */
static void pack_and_transpose(const feeding *f, const tr_operand_view *view, const int64_t *columns, char *room)
{
    const int size = view->rows.element_bytes;
    const int64_t count = f->batch->slices.count;
    char *packed = f->scratch->states[1][0];
    int64_t *offsets = f->scratch->packed_offsets;
    for (int64_t i = 0; i < TR_MOST_TRANSPOSED_SLICES; i++)
        offsets[i] = tr_min(i, count - 1) * f->rows * size;
    for (int64_t i = 0; i < count; i++)
        tr_layout_gather(&view->rows, f->isa, view->data + columns[i], f->block.first + f->done, f->rows,
                         packed + offsets[i]);
    transpose(f, &(tr_lines){.base = packed, .offsets = offsets, .end = packed + count * f->rows * size}, size, room);
}

/* Copies a piece of an operand to `room`, as rows of the batch's pitch. */
static void copy_piece(const feeding *f, tr_operand operand, char *room)
{
    const tr_operand_view *view = &f->plan->operands[operand];
    const tr_range slices = f->batch->slices;
    const int64_t first = f->block.first + f->done;
    tr_grid grid = {view->data,
                    view->end,
                    NULL,
                    f->scratch->column_offsets[operand],
                    f->rows,
                    slices.count,
                    f->batch->pitch,
                    view->rows.element_bytes,
                    view->rows.swapped};
    const ptrdiff_t row_bytes = grid.pitch * grid.size;
    if (grid.pitch == 1 && !f->block.positions) {
        tr_layout_gather(&view->rows, f->isa, view->data + grid.columns[0], first, f->rows, room);
    } else if (grid.pitch > 1 && tr_are_adjacent(&view->columns, slices)) {
        grid.rows = find_rows(f, operand);
        f->isa->grouped->grids->copy(room, &grid);
    } else if (can_transpose(f, grid.size) && adjacent_rows(f, &view->rows) >= f->rows) {
        const ptrdiff_t ahead = view->rows.highest > TR_SLICE_AHEAD_BYTES ? TR_SLICE_AHEAD_BYTES : 0;
        const char *base = view->data + tr_layout_offset(&view->rows, first);
        transpose(f, &(tr_lines){.base = base, .offsets = grid.columns, .end = view->end, .ahead = ahead}, grid.size,
                  room);
    } else if (can_transpose(f, grid.size) && view->rows.packing.items > 0 && f->rows >= LEAST_PACKED &&
               grid.pitch <= TR_MOST_TRANSPOSED_SLICES) {
        pack_and_transpose(f, view, grid.columns, room);
    } else if (slices.count >= LEAST_PACKED && view->columns.packing.items > 0) {
        grid.rows = find_rows(f, operand);
        for (int row = 0; row < f->rows; row++, room += row_bytes) {
            tr_layout_gather(&view->columns, f->isa, view->data + grid.rows[row], slices.first, slices.count, room);
            memset(room + slices.count * grid.size, 0, (size_t)(row_bytes - slices.count * grid.size));
        }
    } else {
        grid.rows = find_rows(f, operand);
        f->isa->grouped->grids->pick(room, &grid);
    }
}

/* Points a source at the elements of a piece: where they lie if they are dense rows already, and else at a copy. */
static void read_piece(const feeding *f, tr_source *source)
{
    const tr_operand_view *view = &f->plan->operands[f->pass->reads];
    const int64_t first_column = f->scratch->column_offsets[f->pass->reads][0];
    const ptrdiff_t row_bytes = f->batch->pitch * view->rows.element_bytes;
    const bool is_whole_row = f->plan->kind == TR_ADJACENT && f->batch->slices.count == f->batch->pitch &&
                              tr_are_adjacent(&view->columns, f->batch->slices);
    const bool rows_follow = !f->block.positions && view->rows.rank == 1 && view->rows.dims[0].stride == row_bytes;
    if (f->batch->pitch == 1 ? adjacent_rows(f, &view->rows) >= f->rows
                             : is_whole_row && (rows_follow || f->rows == 1)) {
        const int64_t position = f->block.positions ? f->block.positions[f->done] : f->block.first + f->done;
        source->data = view->data + first_column + tr_layout_offset(&view->rows, position);
        source->end = source->data + f->rows * row_bytes;
        return;
    }
    copy_piece(f, f->pass->reads, f->scratch->copied);
    source->data = f->scratch->copied;
    source->end = source->data + f->rows * row_bytes;
}

/* Making states */

/* Gives each element of the piece the shift of its group. */
static const char *copy_shifts(const feeding *f)
{
    const int32_t *slots = f->scratch->slots + f->done;
    const char *shifts = f->batch->shifts;
    const ptrdiff_t bytes = f->batch->pitch * f->plan->program.shift_bytes;
    const int rows = f->rows;
    char *room = f->scratch->staging.arguments;
    for (ptrdiff_t row = 0; row < rows && bytes == 4; row++)
        memcpy(room + row * 4, shifts + (ptrdiff_t)slots[row] * 4, 4);
    for (ptrdiff_t row = 0; row < rows && bytes == 8; row++)
        memcpy(room + row * 8, shifts + (ptrdiff_t)slots[row] * 8, 8);
    for (ptrdiff_t row = 0; row < rows && bytes > 8; row++)
        memcpy(room + row * bytes, shifts + slots[row] * bytes, (size_t)bytes);
    memset(room + rows * bytes, 0, TR_MAX_VECTOR_BYTES);
    return room;
}

/* Runs a kernel on the piece as if that were one long row, so that it only turns each element into a state. */
static void make_states(const feeding *f, tr_kernel kernel, tr_source *source, char *room)
{
    /* The fields are set one by one, as gcc would first clear them all with an instruction that is slow to start. */
    tr_tile tile;
    tile.source = *source;
    tile.target = (tr_states){room, TR_MAP_BYTES};
    tile.blocks = tile.rows = tile.trees = 1;
    tile.width = tile.last_width = f->rows * f->batch->pitch;
    tile.block_stride = tile.row_stride = tile.width * tr_kernels[kernel].input_bytes;
    tile.leaves_before = tile.gaps.run = tile.row_ahead = tile.cache_tree_stride = 0;
    tile.unfinished = tile.one_result = false;
    tile.cache_tree = NULL;
    tile.decided = NULL;
    f->isa->kernels[kernel]->columns(&tile);
    char *end = room + tile.width * tr_kernels[kernel].lane_bytes;
    memset(end, 0, TR_MAX_VECTOR_BYTES);
    *source = (tr_source){
        .data = room, .plane_stride = TR_MAP_BYTES, .end = end + TR_MAX_VECTOR_BYTES, .key = &f->pass->state_key};
}

/* Joins each key with the position of its element. */
static void locate(const feeding *f, tr_map_args *args, tr_source *source, char *room)
{
    int64_t *origins = (int64_t *)f->scratch->staging.elements;
    const int64_t pitch = f->batch->pitch;
    const int64_t first = f->block.first + f->done;
    const bool counts_up = pitch == 1 && !f->block.positions;
    if (counts_up)
        f->isa->copy->number((char *)origins, &(tr_rectangle){.rows = 1, .columns = f->rows, .column_stride = 1},
                             first);
    for (int row = 0; row < f->rows && !counts_up; row++)
        f->isa->copy->number((char *)(origins + row * pitch), &(tr_rectangle){.rows = 1, .columns = pitch},
                             f->block.positions ? f->block.positions[f->done + row] : first + row);
    args->plane_stride = args->target_plane_stride = TR_MAP_BYTES;
    args->positions.origins = origins;
    args->positions.row_distance = 0;
    f->isa->maps[f->pass->locate](room, source->data, f->rows * pitch, args);
    source->data = room;
}

/* Takes the piece through the pass's staging and the first `kernels` of its tier. */
static void stage_piece(const feeding *f, int kernels, tr_source *source)
{
    tr_group_scratch *scratch = f->scratch;
    const tr_pass *pass = f->pass;
    const tr_kernel_facts *facts = &tr_kernels[f->tier->kernels[0]];
    const int64_t count = f->rows * f->batch->pitch;
    tr_map_args args = pass->args;
    if (pass->masked) {
        copy_piece(f, TR_MASK, scratch->staging.mask);
        memset(scratch->staging.mask + count, 0, TR_MAX_VECTOR_BYTES);
        args.input.mask = facts->traits & TR_MASKED ? NULL : scratch->staging.mask;
    }
    if (pass->shifted && (kernels > 0 || !(facts->traits & TR_SHIFTED)))
        source->shifts = args.shifts = copy_shifts(f);
    if (pass->staging.length > 0) {
        tr_chain_run(&pass->staging, f->isa, scratch->staged, source->data, count, &args, scratch->staging.chain);
        source->data = scratch->staged;
        source->end = source->data + count * facts->input_bytes;
    }
    source->mask_base = tr_mask_base(source->data, (uintptr_t)scratch->staging.mask, facts->input_bytes);
    for (int i = 0; i < kernels; i++)
        make_states(f, f->tier->kernels[i], source, scratch->states[i % 2][0]);
    if (f->tier->locates)
        locate(f, &args, source, scratch->states[1][0]);
}

/* Merging */

/* Returns the loops that can do the tier's last kernel themselves, or NULL. */
static const tr_routing_loops *fused_loops(const feeding *f)
{
    const tr_kernel last = f->tier->kernels[f->tier->kernel_count - 1];
    if (f->tier->locates)
        return NULL;
    if (last == f->tier->accumulator)
        return &tr_table_of(f->plan, f->tier)->routing;
    const tr_routing_loops *fused = &f->isa->grouped->fused[last][f->plan->kind == TR_ONE_SLICE];
    return fused->runs ? fused : NULL;
}

/* Returns where the next block of labels, or of one slice, lies if it is dense. */
static tr_hint hint_at(const feeding *f, const char *data, const tr_layout *layout)
{
    const int64_t next = f->block.first + f->done + TR_BLOCK_ROWS;
    if (!layout->dense || f->block.positions || next >= f->plan->labels.length)
        return (tr_hint){f->table, 0};
    return (tr_hint){data + next * layout->element_bytes, layout->element_bytes};
}

static void merge_piece(const feeding *f, const tr_routing_loops *loops, tr_source source, const int64_t *offsets)
{
    tr_group_scratch *scratch = f->scratch;
    const tr_operand_view *view = &f->plan->operands[f->pass->reads];
    tr_routing routing = {source,
                          offsets,
                          tr_entries_of(f->batch, 1),
                          scratch->slots + f->done,
                          scratch->run_ends,
                          f->rows,
                          f->table,
                          {hint_at(f, f->plan->labels.data, &f->plan->labels.layout),
                           hint_at(f, view->data + scratch->column_offsets[f->pass->reads][0], &view->rows)}};
    routing.source.shifts = f->batch->shifts;
    if (!f->block.has_runs) {
        loops->scatter(&routing);
        return;
    }
    routing.count = f->isa->grouped->labels->find_runs(routing.slots, f->rows, scratch->run_slots, scratch->run_ends);
    routing.slots = scratch->run_slots;
    loops->runs(&routing);
}

/* Merges as many rows as can be read in place, which is all but those whose spare lanes would pass the tensor's end. */
static void merge_in_place(feeding *f, const tr_routing_loops *loops)
{
    const tr_operand_view *view = &f->plan->operands[TR_DATA];
    const tr_source source = {.data = view->data + f->scratch->column_offsets[TR_DATA][0], .key = &f->pass->args.key};
    const ptrdiff_t last_offset = view->end - source.data - f->batch->pitch * view->rows.element_bytes;
    f->rows = f->block.count - f->done;
    const int64_t *offsets = find_rows(f, TR_DATA);
    if (view->rows.highest - view->rows.element_bytes > last_offset) {
        const int rows = f->rows;
        int safe = view->rows.rank == 1 && offsets[0] <= offsets[rows - 1] && offsets[rows - 1] <= last_offset &&
                           !f->block.positions
                       ? rows
                       : 0;
        while (safe < rows && offsets[safe] <= last_offset)
            safe++;
        f->rows = safe;
    }
    if (f->rows > 0)
        merge_piece(f, loops, source, offsets);
    f->done += f->rows;
}

/* Returns how many rows fit in buffers of `elements`. A piece that is transposed ends where its rows stop being
 * adjacent. */
static int rows_that_fit(const feeding *f, int64_t elements)
{
    const tr_layout *rows = &f->plan->operands[f->pass->reads].rows;
    int64_t most = elements / f->batch->pitch;
    most = most > 16 ? tr_round_down(most, 16) : most;
    if (f->plan->kind == TR_APART && rows->rank > 1 && rows->dims[0].size >= TR_ROWS_AHEAD &&
        adjacent_rows(f, rows) > 0)
        most = tr_min(most, adjacent_rows(f, rows));
    return (int)tr_min(most, f->block.count - f->done);
}

void tr_feed(const tr_batch *batch, tr_group_scratch *scratch, tr_block block, char *table)
{
    const tr_group_plan *plan = batch->plan;
    feeding f = {batch, plan, plan->machine.isa, &batch->planned->pass, tr_tier_of(batch), scratch, block, NULL, 0, 0};
    f.table = table;
    const tr_routing_loops *fused = fused_loops(&f);
    const tr_routing_loops *loops = fused ? fused : &tr_table_of(plan, f.tier)->routing;
    const int kernels = f.tier->kernel_count - (fused != NULL);
    const bool is_staged = kernels > 0 || f.pass->staging.length > 0;
    const int size = tr_kernels[fused ? f.tier->kernels[kernels] : f.tier->accumulator].input_bytes;
    int known_offsets = 0;

    for (; f.done < block.count; f.done += f.rows) {
        const bool in_place = !is_staged && plan->kind == TR_ADJACENT && f.pass->reads == TR_DATA;
        if (in_place)
            merge_in_place(&f, loops);
        f.rows = rows_that_fit(&f, is_staged ? TR_MAP_LENGTH : TR_COPIED_ELEMENTS);
        if (f.rows == 0)
            return;
        tr_source source = {.key = &f.pass->args.key};
        read_piece(&f, &source);
        if (is_staged)
            stage_piece(&f, kernels, &source);
        for (; plan->kind != TR_ONE_SLICE && known_offsets < f.rows + TR_ROWS_AHEAD; known_offsets++)
            scratch->buffer_offsets[known_offsets] = known_offsets * batch->pitch * size;
        merge_piece(&f, loops, source, scratch->buffer_offsets);
    }
}
