#include "cuda/tile.h"

#include "core/cache_tree.h"
#include "core/split.h"
#include "cuda/copy.h"
#include "cuda/divisor.h"
#include "cuda/steps.h"
#include "cuda/tuning.h"

enum {
    LANE_SHIFT = 4,
    FEWEST_ROWS = 2 * TR_CUDA_LANES, /* of a tile that keeps the lanes apart */
    MOST_LANE_BYTES = 4 << 10,       /* of such a tile's states */
    MOST_TILES = 1 << 24,
    RESERVED_BYTES = 1 << 10 /* of shared memory, which CUDA adds to each block's */
};

/* The blocks that the GPU runs at once. */
static int64_t slots_of(const tr_cuda_machine *machine, int64_t shared_bytes)
{
    return machine->processors *
           tr_min(TR_CUDA_RESIDENT_BLOCKS, machine->shared_bytes / (shared_bytes + RESERVED_BYTES));
}

static int64_t largest_tile_bytes(const tr_cuda_pass *pass)
{
    return pass->recipe.ordered ? TR_CUDA_ORDERED_TILE_BYTES : TR_CUDA_TILE_BYTES;
}

static int64_t source_bytes(const tr_cuda_pass *pass)
{
    return pass->slabs * pass->rows * pass->row_values << pass->value_shift;
}

static int64_t cell_bytes_of(const tr_cuda_pass *pass, const tr_cuda_view *view)
{
    return view->cell_rows * view->cell_columns << pass->value_shift;
}

/* The cells in a strip of about `bytes`: a whole number of the narrowest strips, evened out over the row. */
static int64_t strip_cells(const tr_cuda_pass *pass, const tr_cuda_view *view, int64_t bytes, int64_t least_bytes)
{
    const int64_t narrowest = tr_ceil_div(least_bytes, cell_bytes_of(pass, view));
    assert(narrowest >= 1);
    const int64_t widest = tr_max(narrowest, tr_round_down(bytes / cell_bytes_of(pass, view), narrowest));
    if (view->cells <= widest + narrowest / 2)
        return view->cells;
    return tr_round_up(tr_ceil_div(view->cells, tr_ceil_div(view->cells, widest)), narrowest);
}

/* Whether a block can keep all 16 lanes of every column. Rows that fill a cache line are better read lane by lane. */
static bool is_narrow(const tr_cuda_pass *pass, const tr_cuda_view *view)
{
    return view->cells * cell_bytes_of(pass, view) < TR_CUDA_NARROW_STRIP_BYTES &&
           TR_CUDA_LANES * pass->row_results * pass->recipe.state_bytes <= MOST_LANE_BYTES;
}

/* Chooses one of the three shapes of pass.h. A tile has about `enough` bytes, but up to `most` where that saves a
 * second launch. Returns false if no tile of these cells fits. */
static bool choose_tile(tr_cuda_pass *pass, const tr_cuda_view *view, int64_t most, int64_t enough)
{
    const int64_t cell_bytes = cell_bytes_of(pass, view);
    int64_t rows = tr_max(view->rows, 1);
    int64_t cells = strip_cells(pass, view, enough / rows, TR_CUDA_NARROW_STRIP_BYTES);
    if (rows * cells * cell_bytes > most && source_bytes(pass) <= TR_CUDA_CACHED_BYTES)
        cells = strip_cells(pass, view, 0, TR_CUDA_SECTOR_BYTES);
    pass->tile_slabs = 1;
    pass->spacing_shift = 0;
    if (rows * cells * cell_bytes <= most) {
        if (cells == view->cells)
            pass->tile_slabs = (uint32_t)tr_max(
                1, tr_min(view->slabs, enough / (rows * cells * cell_bytes + tr_cuda_slab_padding(pass))));
    } else {
        if (cell_bytes > most / FEWEST_ROWS)
            return false;
        if (pass->recipe.ordered && !is_narrow(pass, view)) {
            pass->spacing_shift = LANE_SHIFT;
            rows = tr_ceil_div(rows, TR_CUDA_LANES);
        }
        cells = strip_cells(pass, view, tr_max(TR_CUDA_STRIP_BYTES * enough / largest_tile_bytes(pass), enough / rows),
                            TR_CUDA_NARROW_STRIP_BYTES);
        const int64_t fitting = most / (cells * cell_bytes);
        if (fitting < (pass->recipe.ordered && pass->spacing_shift == 0 ? FEWEST_ROWS : 1))
            return false;
        if (fitting < rows)
            rows = pass->recipe.ordered ? (int64_t)1 << tr_floor_log2(fitting)
                                        : tr_ceil_div(rows, tr_ceil_div(rows, fitting));
    }
    pass->tile_rows = (uint32_t)rows;
    pass->strip_values = (uint32_t)(cells * view->cell_rows * view->cell_columns);
    pass->strip_results = (uint32_t)(cells * view->cell_columns);
    return true;
}

static void plan_tile(tr_cuda_pass *pass, const tr_cuda_view *view)
{
    const tr_cuda_pitches pitches = tr_cuda_place_tile(pass);
    tr_cuda_plan_steps(pass, view, pitches.slab, pitches.row);
}

/* Cuts the `lane_tiles` of each lane among about `wanted` groups, with at most `most` tiles to a block, and returns the
 * groups. Where order matters, a block's tiles are a subtree: some of one lane, or else lanes that fold together. */
static int64_t deal_rows(tr_cuda_pass *pass, int64_t lane_tiles, int64_t wanted, int64_t most)
{
    const int64_t lanes = 1 << pass->spacing_shift;
    int64_t tiles = tr_ceil_div(lanes * lane_tiles, wanted);
    if (pass->recipe.ordered && (wanted > 1 || lanes > 1))
        tiles = wanted < lanes ? (lanes >> tr_floor_log2(wanted)) << tr_ceil_log2(lane_tiles)
                               : (int64_t)1 << tr_ceil_log2(tiles);
    tiles = tr_min(tiles, most);
    const int64_t tiles_of_a_lane = lanes > 1 ? tr_min(tiles, (int64_t)1 << tr_ceil_log2(lane_tiles)) : tiles;
    const int64_t lane_groups = lanes / (tiles / tiles_of_a_lane);
    pass->tiles = (uint32_t)tiles;
    pass->lane_tiles = tr_cuda_divisor_of(tiles_of_a_lane);
    pass->lane_groups_shift = tr_floor_log2(lane_groups);
    return tr_ceil_div(lane_tiles, tiles_of_a_lane) * lane_groups;
}

static int64_t cache_tree_rows(const tr_cuda_pass *pass, int64_t tiles)
{
    return tiles == 1             ? 0
           : pass->recipe.ordered ? tr_cache_tree_rows(tiles - 1)
                                  : 1; /* the last tile is never stored */
}

static bool deal_tiles(tr_cuda_pass *pass, const tr_cuda_view *view, const tr_cuda_machine *machine)
{
    const int64_t lane_tiles = tr_max(1, tr_ceil_div(view->rows, (int64_t)pass->tile_rows << pass->spacing_shift));
    const int64_t r_tiles = lane_tiles << pass->spacing_shift;
    const int64_t strips = tr_ceil_div(pass->row_values, pass->strip_values);
    const int64_t a_tiles = tr_ceil_div(view->slabs, pass->tile_slabs) * strips;

    /* The steps are planned for Base first, as their states decide how many blocks and tree rows there is room for. */
    pass->tiles = (uint32_t)tr_min(r_tiles, MOST_TILES);
    pass->groups = tr_cuda_divisor_of(1);
    plan_tile(pass, view);
    const int64_t room = (int64_t)TR_CUDA_SHARED_BYTES - pass->shared_bytes;
    const int64_t tree_row_bytes = r_tiles > 1 ? pass->steps[pass->step_count - 1].items * pass->recipe.state_bytes : 1;
    if (room < tr_min(cache_tree_rows(pass, r_tiles), 4) * tree_row_bytes)
        return false;
    const int64_t tree_rows = tr_min(room / tree_row_bytes, cache_tree_rows(pass, pass->tiles));
    const int64_t slots = slots_of(machine, pass->shared_bytes + tr_min(tree_rows, 4) * tree_row_bytes);
    const int64_t wanted = tr_group_count(a_tiles, r_tiles, slots);
    const int64_t groups =
        deal_rows(pass, lane_tiles, wanted, pass->recipe.ordered ? (int64_t)1 << tree_rows : MOST_TILES);
    if (a_tiles * groups > INT32_MAX)
        return false;

    pass->strips = tr_cuda_divisor_of(strips);
    pass->groups = tr_cuda_divisor_of(groups);
    pass->blocks = (uint32_t)(a_tiles * groups);
    if (groups > 1)
        plan_tile(pass, view);
    pass->cache_tree = (int32_t)pass->shared_bytes;
    pass->shared_bytes += (uint32_t)(cache_tree_rows(pass, pass->tiles) * tree_row_bytes);
    return true;
}

bool tr_cuda_tile(tr_cuda_pass *pass, const tr_cuda_view *view, const tr_cuda_machine *machine)
{
    pass->slabs = view->slabs;
    pass->rows = view->rows;
    pass->row_results = view->cells * view->cell_columns;
    pass->row_values = pass->row_results * view->cell_rows;
    const int64_t share = source_bytes(pass) / slots_of(machine, largest_tile_bytes(pass));
    for (int64_t most = largest_tile_bytes(pass); most >= TR_CUDA_SMALL_TILE_BYTES / 2; most /= 2)
        if (choose_tile(pass, view, most, tr_min(most, tr_max(share, TR_CUDA_SMALL_TILE_BYTES))) &&
            deal_tiles(pass, view, machine))
            return true;
    return false;
}
