/* Four panels: the tiles and their cores, one core's UB, how partial results meet, and the modelled timeline. */
#include "plan_svg.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

#include "plan_request.h"
#include "support/report.h"

/* In pixels. */
enum { WIDTH = 960, HEIGHT = 760, LEFT = 20, RIGHT = 500, PANEL = 440, TOP = 85, BOTTOM = 470, LINE = 18 };
enum { GRID_HEIGHT = 290, TIMELINE_HEIGHT = 220 };

/* The most tiles that are drawn along a side, and the most partial rows. */
enum { MOST_CELLS = 24, MOST_GROUPS = 64 };

static const char *const activity_colours[] = {
    [TR_ASCEND_LAUNCH] = "#e5e7eb",   [TR_ASCEND_COPY_IN] = "#60a5fa", [TR_ASCEND_VECTOR] = "#f59e0b",
    [TR_ASCEND_COPY_OUT] = "#059669", [TR_ASCEND_BARRIER] = "#fca5a5", [TR_ASCEND_COMBINE] = "#7c3aed"};

__attribute__((format(printf, 5, 6))) static void label(FILE *page, const char *style, double x, double y,
                                                        const char *format, ...)
{
    fprintf(page, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">", style, x, y);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(page, format, arguments);
    va_end(arguments);
    fputs("</text>\n", page);
}

static void box(FILE *page, const char *colour, double x, double y, double width, double height)
{
    fprintf(page, "<rect fill=\"%s\" x=\"%.2f\" y=\"%.2f\" width=\"%.2f\" height=\"%.2f\"/>\n", colour, x, y, width,
            height);
}

static int64_t at_most(int64_t count, int64_t limit)
{
    return count < limit ? count : limit;
}

/* The tile that a cell shows. A long side shows its first tiles and its last, with a gap between them. */
static int64_t tile_of_cell(int64_t cell, int64_t tiles)
{
    if (tiles <= MOST_CELLS || cell < MOST_CELLS - 5)
        return cell;
    return cell == MOST_CELLS - 5 ? -1 : tiles - (MOST_CELLS - cell);
}

static void draw_tiles(FILE *page, const plan_outcome *outcome)
{
    static const char *const colours[] = {"#bfdbfe", "#fde68a", "#bbf7d0", "#fecaca", "#ddd6fe", "#a5f3fc", "#fed7aa"};
    const tr_ascend_assessment *found = &outcome->assessment;
    const int64_t columns = at_most(found->a_tiles, MOST_CELLS);
    const int64_t rows = at_most(found->r_tiles, MOST_CELLS);
    label(page, "title", LEFT, TOP, "1. Tiles, each with the number of its core");
    label(page, "note", LEFT, TOP + LINE, "%" PRId64 " across (A, kept) by %" PRId64 " down (R, reduced)",
          found->a_tiles, found->r_tiles);
    label(page, "note", LEFT, TOP + 2 * LINE, "A full tile has %" PRId64 " bytes, in bursts of %" PRId64,
          found->tile_bytes, found->burst_bytes);
    for (int64_t cell = 0; cell < rows * columns; cell++) {
        const int64_t row = cell / columns;
        const int64_t a = tile_of_cell(cell % columns, found->a_tiles);
        const int64_t r = tile_of_cell(row, found->r_tiles);
        const double width = (double)PANEL / (double)columns;
        const double height = (double)GRID_HEIGHT / (double)rows;
        const double x = LEFT + (double)(cell % columns) * width;
        const double y = TOP + 3 * LINE + (double)row * height;
        const int core = tr_ascend_core_of_tile(&outcome->plan, a, r);
        if (a >= 0 && r >= 0)
            box(page, core < 0 ? "#e5e7eb" : colours[(size_t)core % (sizeof colours / sizeof *colours)], x, y,
                width - 1, height - 1);
        if (core >= 0)
            label(page, "cell", x + width / 2, y + height / 2 + 3, "%d", core);
        else
            label(page, "cell", x + width / 2, y + height / 2 + 3, "%s", a < 0 || r < 0 ? "..." : "any");
    }
}

static void draw_ub(FILE *page, const plan_outcome *outcome)
{
    enum { BAR_LEFT = RIGHT + 150, BAR = PANEL - 150 };
    const tr_ascend_ub_map *map = &outcome->assessment.ub;
    label(page, "title", RIGHT, TOP, "2. One core's Unified Buffer: %" PRId64 " of %" PRId64 " bytes", map->total_bytes,
          outcome->platform.ub_bytes);
    double x = BAR_LEFT;
    for (int i = 0; i < map->region_count; i++) {
        const tr_ascend_region *region = &map->regions[i];
        const double y = TOP + LINE * (i + 1);
        const double width = (double)BAR * (double)region->bytes / (double)outcome->platform.ub_bytes;
        label(page, "note", RIGHT, y, "%s %d x %" PRId64, region->name, region->count, region->bytes);
        box(page, "#f3f4f6", BAR_LEFT, y - 11, BAR, 14);
        for (int copy = 0; copy < region->count; copy++) {
            box(page, "#1d4ed8", x, y - 11, fmax(width - 1, 1), 14);
            x += width;
        }
    }
}

/* Each round joins every partial row to the one that takes it in. */
static void draw_combine(FILE *page, const plan_outcome *outcome)
{
    enum { Y = TOP + 10 * LINE, DEPTH = 110 };
    const tr_ascend_assessment *found = &outcome->assessment;
    label(page, "title", RIGHT, Y, "3. How partial results meet");
    if (found->groups == 1) {
        label(page, "note", RIGHT, Y + LINE, "Each result is made on one core, so no partials are exchanged.");
        return;
    }
    const int rounds = found->combine_rounds;
    label(page, "note", RIGHT, Y + LINE, "%" PRId64 " groups store a row each in the workspace; barriers (red): %d",
          found->groups, rounds);
    const double step = (double)PANEL / (double)at_most(found->groups, MOST_GROUPS);
    int64_t alive = found->groups;
    for (int round = 0; round < rounds; round++) {
        const int64_t kept = rounds == 1 ? 1 : (alive + 1) / 2;
        const double y = Y + 2 * LINE + (double)DEPTH * round / rounds;
        box(page, activity_colours[TR_ASCEND_BARRIER], RIGHT, y + 6, PANEL, 2);
        for (int64_t row = 0; row < at_most(alive, MOST_GROUPS); row++) {
            const double x = RIGHT + ((double)row + 0.5) * step;
            fprintf(page, "<path d=\"M%.1f %.1fL%.1f %.1f\"/>\n", x, y, RIGHT + ((double)(row % kept) + 0.5) * step,
                    y + (double)DEPTH / rounds);
            box(page, activity_colours[TR_ASCEND_COMBINE], x - 2, y - 2, 4, 4);
        }
        alive = kept;
    }
    label(page, "note", RIGHT, Y + 3 * LINE + DEPTH, "the results%s",
          found->groups > MOST_GROUPS ? " (not all rows are drawn)" : "");
}

typedef struct chart {
    FILE *page;
    double pixels_per_us, core_height;
} chart;

/* The three pipes share a core's band. */
static void draw_span(const tr_ascend_span *span, void *context)
{
    const chart *on = context;
    const double height = span->tiles ? on->core_height / 3 : on->core_height;
    const double pipe = span->tiles ? span->activity - TR_ASCEND_COPY_IN : 0;
    box(on->page, activity_colours[span->activity], LEFT + span->start_us * on->pixels_per_us,
        BOTTOM + 2 * LINE + span->core * on->core_height + pipe * height,
        (span->end_us - span->start_us) * on->pixels_per_us, height);
}

static bool draw_timeline(FILE *page, const plan_outcome *outcome)
{
    const double total_us = outcome->assessment.cost.total_us;
    label(page, "title", LEFT, BOTTOM, "4. Each core's time, from the top: modelled, not measured");
    for (tr_ascend_activity activity = TR_ASCEND_LAUNCH; tr_ascend_activity_name(activity); activity++) {
        box(page, activity_colours[activity], LEFT + 100.0 * activity, BOTTOM + LINE - 10, 12, 12);
        label(page, "note", LEFT + 100.0 * activity + 16, BOTTOM + LINE, "%s", tr_ascend_activity_name(activity));
    }
    label(page, "note", LEFT, HEIGHT - LINE, "0");
    label(page, "note end", WIDTH - LEFT, HEIGHT - LINE, "%.1f modelled microseconds", total_us);
    chart on = {page, (WIDTH - 2 * LEFT) / total_us, fmin((double)TIMELINE_HEIGHT / outcome->plan.block_dim, 30)};
    return cli_check(tr_ascend_model_timeline(&outcome->platform, &outcome->request, &outcome->plan, draw_span, &on));
}

bool plan_write_svg(FILE *page, const plan_outcome *outcome)
{
    const cli_text request = plan_request_text(outcome->reduction);
    fprintf(page,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" font-family=\"sans-serif\">\n"
            "<title>%s</title>\n<style>\n.title { font-size: 14px; font-weight: bold }\n"
            ".note { font-size: 12px; fill: #4b5563 }\n.cell { font-size: 9px; text-anchor: middle }\n"
            ".end { text-anchor: end }\npath { stroke: #94a3b8; stroke-width: 0.5 }\n</style>\n",
            WIDTH, HEIGHT, request.text);
    box(page, "#fff", 0, 0, WIDTH, HEIGHT);
    label(page, "title", LEFT, 30, "%s", request.text);
    label(page, "note", LEFT, 30 + LINE,
          "The %s method's %s plan, on %d of the %" PRId64 " cores of chip %s. It has not been run on a chip.",
          tr_ascend_method_name(outcome->request.method), tr_ascend_template_name(outcome->plan.tiling_key),
          (int)outcome->plan.block_dim, outcome->platform.cores, tr_ascend_chip_name(outcome->platform.chip));
    draw_tiles(page, outcome);
    draw_ub(page, outcome);
    draw_combine(page, outcome);
    if (!draw_timeline(page, outcome))
        return false;
    fputs("</svg>\n", page);
    return true;
}
