#include "cuda/tile.h"

#include "core/cache_tree.h"
#include "core/split.h"
#include "cuda/steps.h"
#include "cuda/tuning.h"

enum {
    FEWEST_ROWS = 2 * TR_CUDA_LANES, /* of a tile that is only part of a slab */
    MOST_TREE_ROWS = 24,
    RESERVED_BYTES = 1 << 10 /* of shared memory, which CUDA adds to each block's */
};

static int64_t slots_of(const tr_cuda_pass *pass, const tr_cuda_machine *machine, int64_t shared_bytes)
{
    return machine->processors * tr_min(TR_CUDA_RESIDENT_BLOCKS(pass->recipe.state_bytes),
                                        machine->shared_bytes / (shared_bytes + RESERVED_BYTES));
}

/* Prefers whole slabs, then strips with all their rows, then the narrowest strips with a whole subtree of rows. Only
 * the first two stop at `enough` bytes, so that a small tile never costs a second launch. */
static bool choose_tile(tr_cuda_pass *pass, const tr_cuda_view *view, int64_t most, int64_t enough)
{
    const int64_t cell_bytes = view->cell_rows * view->cell_columns << pass->value_shift;
    const int64_t narrowest =
        tr_ceil_div(pass->recipe.ordered ? TR_CUDA_ORDERED_STRIP_BYTES : TR_CUDA_STRIP_BYTES, cell_bytes);
    int64_t rows = tr_max(view->rows, 1);
    int64_t cells = tr_max(narrowest, tr_round_down(enough / (rows * cell_bytes), narrowest));
    if (view->cells <= cells + narrowest / 2)
        cells = view->cells;
    const int64_t strip_bytes = cells * cell_bytes;
    if (rows * strip_bytes > most) {
        if (strip_bytes > most / FEWEST_ROWS)
            return false;
        rows = (int64_t)1 << tr_floor_log2(most / strip_bytes);
    }
    const bool whole_slabs = cells == view->cells && rows >= view->rows;
    pass->tile_slabs = (uint32_t)(whole_slabs ? tr_max(1, tr_min(view->slabs, enough / (rows * strip_bytes))) : 1);
    pass->tile_rows = (uint32_t)rows;
    pass->strip_bytes = (uint32_t)strip_bytes;
    pass->strip_results = tr_cuda_divisor_of(cells * view->cell_columns);
    return true;
}

/* A byte lies as far past a 16-byte boundary in shared memory as in the source, so misaligned rows too are copied 16
 * bytes at a time. The pieces are spaced for the bytes that those copies bring along. */
static void place_tile(tr_cuda_pass *pass)
{
    const int64_t slack = TR_CUDA_COPY_BYTES - 1;
    const bool one_piece = pass->strip_bytes == pass->row_bytes;
    const int64_t rows = (int64_t)pass->tile_slabs * pass->tile_rows;
    const int64_t spaced = pass->strip_bytes + slack;
    pass->tile_pitch = one_piece ? pass->strip_bytes : (uint32_t)(spaced + ((pass->row_bytes - spaced) & slack));
    pass->copies =
        tr_cuda_divisor_of(tr_ceil_div(one_piece ? rows * pass->strip_bytes + slack : spaced, TR_CUDA_COPY_BYTES));
    pass->shared_bytes = (uint32_t)tr_round_up(rows * pass->tile_pitch + slack, TR_CUDA_COPY_BYTES);
}

/* How many tiles a block takes: all of its strip, unless that leaves the chip idle or outgrows the cache tree. */
static int64_t choose_chunks(const tr_cuda_pass *pass, int64_t a_tiles, int64_t r_tiles, int64_t slots,
                             int64_t tree_rows)
{
    const int64_t groups = r_tiles <= TR_CUDA_TILES_PER_LAUNCH ? 1 : tr_group_count(a_tiles, r_tiles, slots);
    int64_t chunks = tr_ceil_div(r_tiles, groups);
    if (pass->recipe.ordered && groups > 1)
        chunks = (int64_t)1 << tr_ceil_log2(chunks);
    return tr_min(chunks, (int64_t)1 << tr_min(tree_rows, MOST_TREE_ROWS));
}

static bool deal_tiles(tr_cuda_pass *pass, const tr_cuda_view *view, const tr_cuda_machine *machine)
{
    /* The steps are planned for Base first, as their states decide how many blocks and tree rows there is room for. */
    pass->groups = 1;
    place_tile(pass);
    tr_cuda_plan_steps(pass, view);
    const int64_t room = (int64_t)TR_CUDA_SHARED_BYTES - pass->shared_bytes;
    if (room < 0)
        return false;

    const int64_t strips = tr_ceil_div(pass->row_bytes, pass->strip_bytes);
    const int64_t a_tiles = tr_ceil_div(view->slabs, pass->tile_slabs) * strips;
    const int64_t r_tiles = tr_max(1, tr_ceil_div(view->rows, pass->tile_rows));
    const int64_t tree_row_bytes = (int64_t)pass->steps[pass->tile_steps - 1].items * pass->recipe.state_bytes;
    const int64_t tree_rows = tr_min(room / tree_row_bytes, tr_ceil_log2(r_tiles));
    const int64_t slots = slots_of(pass, machine, pass->shared_bytes + tree_rows * tree_row_bytes);
    const int64_t chunks = choose_chunks(pass, a_tiles, r_tiles, slots, tree_rows);
    const int64_t groups = tr_ceil_div(r_tiles, chunks);
    if (a_tiles * groups > INT32_MAX)
        return false;
    pass->strips = (uint32_t)strips;
    pass->chunks = (uint32_t)chunks;
    pass->groups = (uint32_t)groups;
    pass->blocks = (uint32_t)(a_tiles * groups);
    if (groups > 1) {
        place_tile(pass);
        tr_cuda_plan_steps(pass, view);
    }
    pass->cache_tree = pass->shared_bytes;
    if (chunks > 1) /* the last tile is never stored */
        pass->shared_bytes += (uint32_t)(tr_cache_tree_rows(chunks - 1) * tree_row_bytes);
    return true;
}

bool tr_cuda_tile(tr_cuda_pass *pass, const tr_cuda_view *view, const tr_cuda_machine *machine)
{
    pass->slabs = view->slabs;
    pass->rows = view->rows;
    pass->row_results = view->cells * view->cell_columns;
    pass->row_bytes = pass->row_results * view->cell_rows << pass->value_shift;
    pass->source_bytes = view->slabs * view->rows * pass->row_bytes;
    const int64_t share = pass->source_bytes / slots_of(pass, machine, 0);
    for (int64_t most = TR_CUDA_TILE_BYTES; most >= TR_CUDA_SMALL_TILE_BYTES; most /= 2)
        if (choose_tile(pass, view, most, tr_min(most, tr_max(share, TR_CUDA_SMALL_TILE_BYTES))) &&
            deal_tiles(pass, view, machine))
            return true;
    return false;
}
