#include "function.h"

#include "support/parse.h"
#include "support/report.h"

/* Those that are not in the library's table of operators. */
static const cli_function others[] = {
    {.name = "average", .kind = CLI_REDUCTION, .op = TR_MEAN},
    {.name = "nanaverage", .kind = CLI_REDUCTION, .op = TR_NANMEAN},
    {.name = "median", .kind = CLI_QUANTILES, .is_median = true},
    {.name = "quantile", .kind = CLI_QUANTILES},
    {.name = "percentile", .kind = CLI_QUANTILES, .takes_percent = true},
    {.name = "nanmedian", .kind = CLI_QUANTILES, .skips_nan = true, .is_median = true},
    {.name = "nanquantile", .kind = CLI_QUANTILES, .skips_nan = true},
    {.name = "nanpercentile", .kind = CLI_QUANTILES, .skips_nan = true, .takes_percent = true},
    {.name = "cumsum", .kind = CLI_CUMSUM, .op = TR_SUM},
    {.name = "nancumsum", .kind = CLI_CUMSUM, .op = TR_NANSUM},
};
enum { OTHER_COUNT = sizeof others / sizeof *others };

static bool find(const char *word, cli_function *function)
{
    for (int i = 0; i < OTHER_COUNT; i++) {
        if (cli_is_name(word, others[i].name)) {
            *function = others[i];
            return true;
        }
    }
    const tr_op op = cli_find_op(word);
    *function = (cli_function){.name = tr_op_name(op), .kind = CLI_REDUCTION, .op = op};
    return op != TR_NO_OP;
}

static bool means_grouped(const char *word)
{
    return cli_is_name(word, "grouped") || cli_is_name(word, "groupby");
}

static bool means_moving(const char *word)
{
    return cli_is_name(word, "moving") || cli_is_name(word, "rolling");
}

bool cli_starts_function(const char *word)
{
    return means_grouped(word) || means_moving(word) || find(word, &(cli_function){0});
}

int cli_read_function(int argc, char **argv, cli_function *function)
{
    if (find(argv[0], function))
        return 1;
    const bool moving = means_moving(argv[0]);
    const char *const example = moving ? "moving mean x.npy --window 30" : "grouped mean x.npy --labels labels.npy";
    if (argc < 2 || !find(argv[1], function)) {
        cli_report("%s needs an operator next, as in: tilereduce %s", argv[0], example);
        return 0;
    }
    if (function->kind == CLI_CUMSUM || (moving && function->kind != CLI_REDUCTION)) {
        cli_report("there is no %s %s", moving ? "moving" : "grouped", function->name);
        return 0;
    }
    function->kind = moving ? CLI_MOVING : function->kind == CLI_QUANTILES ? CLI_GROUPED_QUANTILES : CLI_GROUPED;
    return 2;
}

bool cli_finds_quantiles(cli_kind kind)
{
    return kind == CLI_QUANTILES || kind == CLI_GROUPED_QUANTILES;
}

bool cli_has_groups(cli_kind kind)
{
    return kind == CLI_GROUPED || kind == CLI_GROUPED_QUANTILES;
}

bool cli_is_scan(cli_kind kind)
{
    return kind == CLI_MOVING || kind == CLI_CUMSUM;
}

cli_text cli_function_names(void)
{
    cli_text names = cli_op_names(0);
    for (int i = 0; i < OTHER_COUNT; i++)
        cli_append(&names, ", %s", others[i].name);
    return names;
}
