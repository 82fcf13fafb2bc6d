#include "help.h"

#include <stdio.h>
#include <string.h>

#include "function.h"
#include "support/parse.h"

/* Follows `label` with the comma-separated `names`, in lines that fit the help. */
static cli_text wrapped_list(const char *label, cli_text names)
{
    enum { HELP_COLUMNS = 80 };
    cli_text lines = {""};
    cli_append(&lines, "%s", label);
    for (char *rest = NULL, *name = strtok_r(names.text, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        const char *const last_break = strrchr(lines.text, '\n');
        const bool fits = strlen(last_break ? last_break : lines.text) + strlen(name) < HELP_COLUMNS;
        cli_append(&lines, "%s %s", fits ? "" : "\n ", name);
    }
    return lines;
}

void cli_print_reduce_help(void)
{
    printf("Usage: tilereduce OPERATOR [FILE] [OPTION]...\n"
           "       tilereduce grouped OPERATOR [FILE] --labels FILE [OPTION]...\n"
           "       tilereduce moving OPERATOR [FILE] --window N [OPTION]...\n"
           "       tilereduce --version\n"
           "\n"
           "Reduces the tensor in a .npy or raw FILE over any of its axes. With no FILE, or\n"
           "with -, reads standard input. Files and pipes may exceed memory.\n"
           "\n"
           "%s\n"
           "\n"
           "Options:\n"
           "  -a, --axes LIST    axes to reduce, such as 0,2 or -1 (default: all)\n"
           "  -k, --keepdims     keep the reduced axes, with size 1\n"
           "      --ddof N       a variance divides by the count less N (default: 0)\n"
           "      --ord P        vector_norm's order: 0, 1, 2 (default), inf or -inf\n"
           "      --cast TYPE    convert each element to TYPE first, and give a result of\n"
           "                     that type; for sums, products, means, variances and norms\n"
           "  -o, --output FILE  save the result (default: print): a table if FILE ends in\n"
           "                     .csv, .tsv or .txt, raw data if in .bin or .raw, and else\n"
           "                     .npy; - is standard output\n"
           "                     minmax and mean_var save a first axis of size 2\n"
           "      --full         print every value of a large result on a terminal too\n"
           "  -j, --threads N    use at most N threads (default: every core allowed)\n"
           "      --device NAME  cpu (default), or cuda to copy the tensor to a GPU\n"
           "      --schedule S   block, cyclic, dynamic or steal (default)\n"
           "      --timeline     draw what each thread did, on standard error\n"
           "      --trace FILE   save what each thread did, as JSON that Perfetto opens\n"
           "      --dtype TYPE   element type of a raw file, or bfloat16 for a .npy file\n"
           "                     that ml_dtypes saved\n"
           "      --shape LIST   shape of a raw file, such as 2x3; one size may be -1\n"
           "      --offset N     the data starts N bytes into the file, and more may follow\n"
           "  -h, --help         show this help\n"
           "\n"
           "For quantiles and weights:\n"
           "  -q, --q LIST       the quantiles, such as 0.9 or 10%%,90%%, or the percentiles\n"
           "      --method NAME  one of NumPy's, such as linear (default), lower or nearest\n"
           "      --weights FILE a .npy file with the shape of the input or the reduced\n"
           "                     axes; for average, mean, sum and their nan forms\n"
           "\n"
           "For grouped, which reduces axis 0 by default:\n"
           "      --labels FILE  a .npy file of integers with the shape of the reduced axes;\n"
           "                     a negative label leaves its elements out\n"
           "      --groups N     how many groups (default: the largest label plus 1)\n"
           "      --fill-value V the result of an empty group, or of nanargmax or nanargmin\n"
           "                     where there are only NaNs\n"
           "\n"
           "For moving sum, mean, var, std, max, min and their nan forms, along axis -1 by\n"
           "default:\n"
           "      --window N     how many elements each result covers, ending at its own\n"
           "      --center       centre each window on its result instead\n"
           "      --min-count N  fewer elements give NaN (default: the window)\n"
           "\n"
           "%s\n"
           "\n"
           "Examples:\n"
           "  tilereduce sum x.npy\n"
           "  tilereduce mean images.npy --axes 0,2,3 --keepdims -o means.npy\n"
           "  tilereduce max dump.bin --dtype fp16 --shape -1x4096 --axes -1\n"
           "  unzip -p arrays.npz x.npy | tilereduce min --axes 0\n"
           "  tilereduce percentile frames.npy -q 5,50,95 --axes 0 -o spread.npy\n"
           "  tilereduce nanaverage maps.npy --weights areas.npy --axes 1,2\n"
           "  tilereduce grouped nanmean maps.npy --labels months.npy -o climate.npy\n"
           "  tilereduce moving std prices.npy --window 20 --axes 0 -o risk.npy\n"
           "\n"
           "Environment:\n"
           "  TILEREDUCE_NUM_THREADS  the default for --threads\n"
           "  OMP_NUM_THREADS         the same, if that is not set\n"
           "  TILEREDUCE_ISA          portable, avx2, avx512 or neon (default: the best)\n"
           "\n"
           "Exit status: 0 for success, 1 if a file or the work failed, 2 for bad usage.\n",
           wrapped_list("Operators:", cli_function_names()).text, wrapped_list("Types:", cli_dtype_names()).text);
}
