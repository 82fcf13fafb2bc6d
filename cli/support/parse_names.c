#include "support/parse.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include <tilereduce/insight.h>

#include "support/npy.h"
#include "support/report.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { NAME_BYTES = 48 };

typedef struct synonym {
    const char *name;
    const char *meaning;
} synonym;

/* Libraries write these before a name. Like all names here, they are in lower case and without underscores. */
static const char *const prefixes[] = {"np.", "numpy.", "torch.", "jnp.", "tf.", "mldtypes.", "ge::", "dt", "reduce"};

static const synonym op_synonyms[] = {
    {"add", "sum"},     {"avg", "mean"},        {"average", "mean"},   {"amax", "max"},       {"amin", "min"},
    {"maximum", "max"}, {"minimum", "min"},     {"product", "prod"},   {"variance", "var"},   {"stddev", "std"},
    {"stdev", "std"},   {"norm", "vectornorm"}, {"aminmax", "minmax"}, {"nanavg", "nanmean"},
};

static const synonym dtype_synonyms[] = {
    {"boolean", "bool"}, {"i16", "int16"},   {"i32", "int32"},    {"i64", "int64"},   {"u16", "uint16"},
    {"u32", "uint32"},   {"u64", "uint64"},  {"fp16", "float16"}, {"f16", "float16"}, {"bf16", "bfloat16"},
    {"fp32", "float32"}, {"f32", "float32"}, {"fp64", "float64"}, {"f64", "float64"}, {"bfloat", "bfloat16"},
};

/* NumPy reads each of these one way, and C, PyTorch or Rust another. */
static const synonym ambiguous_dtypes[] = {
    {"float", "float32 or float64"}, {"int", "int32 or int64"}, {"uint", "uint32 or uint64"},
    {"byte", "int8 or uint8"},       {"i8", "int8 or int64"},   {"u8", "uint8 or uint64"},
};

static const char *look_up(const synonym *synonyms, size_t count, const char *name, const char *otherwise)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(synonyms[i].name, name) == 0)
            return synonyms[i].meaning;
    return otherwise;
}

/* Lower case, without spaces, underscores and hyphens. Text too long to be a name comes back empty. */
static char *fold(const char *text, char name[NAME_BYTES])
{
    size_t length = 0;
    for (; *text && length < NAME_BYTES - 1; text++)
        if (!isspace((unsigned char)*text) && *text != '_' && (*text != '-' || length == 0))
            name[length++] = (char)tolower((unsigned char)*text);
    name[*text ? 0 : length] = '\0';
    return name;
}

static char *without_prefixes(char *name)
{
    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            name += strlen(prefixes[i]);
    return name;
}

bool cli_is_name(const char *text, const char *name)
{
    char folded[NAME_BYTES];
    char candidate[NAME_BYTES];
    return strcmp(without_prefixes(fold(text, folded)), fold(name, candidate)) == 0;
}

tr_op cli_find_op(const char *text)
{
    char folded[NAME_BYTES];
    char candidate[NAME_BYTES];
    const char *name = without_prefixes(fold(text, folded));
    name = look_up(op_synonyms, COUNT(op_synonyms), name, name);
    for (tr_op op = TR_NO_OP + 1; tr_op_name(op); op++)
        if (strcmp(name, fold(tr_op_name(op), candidate)) == 0)
            return op;
    return TR_NO_OP;
}

bool cli_parse_op(const char *option, const char *text, tr_op *op)
{
    *op = cli_find_op(text);
    return *op || CLI_FAIL("%s: '%s' is not an operator; choose from %s", option, text, cli_op_names(0).text);
}

bool cli_parse_quantile_method(const char *option, const char *text, tr_quantile_method *method)
{
    cli_text names = {""};
    for (*method = 0; tr_quantile_method_name(*method); ++*method) {
        if (cli_is_name(text, tr_quantile_method_name(*method)))
            return true;
        cli_append(&names, "%s%s", *names.text ? ", " : "", tr_quantile_method_name(*method));
    }
    return CLI_FAIL("%s: '%s' is not a method; choose from %s", option, text, names.text);
}

bool cli_parse_schedule(const char *option, const char *text, tr_schedule *schedule)
{
    return tr_find_schedule(text, schedule) == TR_OK || CLI_FAIL("%s: %s", option, tr_last_error());
}

static const char *dtype_spelling(char *folded)
{
    /* In these two libraries a plain float has one meaning. */
    if (strcmp(folded, "torch.float") == 0 || strcmp(folded, "dtfloat") == 0 || strcmp(folded, "ge::dtfloat") == 0)
        return "float32";
    char *const name = without_prefixes(folded);
    const size_t length = strlen(name);
    if (length > 2 && name[length - 1] == 't' && isdigit((unsigned char)name[length - 2]))
        name[length - 1] = '\0'; /* int32_t */
    char candidate[NAME_BYTES];
    for (tr_dtype dtype = TR_NO_DTYPE + 1; tr_dtype_name(dtype); dtype++)
        if (strcmp(name, fold(tr_dtype_name(dtype), candidate)) == 0)
            return tr_dtype_name(dtype);
    return look_up(dtype_synonyms, COUNT(dtype_synonyms), name, name);
}

/* Whether a value is spelled as only NumPy would spell it, so that case counts and nothing is ambiguous: "B" is uint8
 * and "b" int8, "<U4" is no number, and "np.uint" has 64 bits. Stores it without spaces or the module's name. */
static bool is_numpys(const char *text, char name[NAME_BYTES])
{
    char extra = 0;
    if (sscanf(text, " %47s %c", name, &extra) != 1)
        return false;
    const size_t module = strncmp(name, "np.", 3) == 0 ? 3 : strncmp(name, "numpy.", 6) == 0 ? 6 : 0;
    memmove(name, name + module, strlen(name + module) + 1);
    if (module)
        return strlen(name) > 2 && cli_npy_dtype(name, &(bool){false});
    return strlen(name) == 1 || strchr("<>|=", *name) || strcmp(name, "int_") == 0;
}

bool cli_parse_dtype(const char *option, const char *text, tr_dtype *dtype, bool *byte_swapped)
{
    char folded[NAME_BYTES];
    const bool exact = is_numpys(text, folded);
    const char *const name = exact ? folded : dtype_spelling(fold(text, folded));
    const char *const choices = exact ? NULL : look_up(ambiguous_dtypes, COUNT(ambiguous_dtypes), name, NULL);
    if (choices)
        return CLI_FAIL("%s: '%s' is ambiguous; write %s", option, text, choices);
    bool swapped = false;
    /* Folding has lost the case that gives a letter its meaning. */
    *dtype = exact || strlen(name) > 1 ? cli_npy_dtype(name, &swapped) : TR_NO_DTYPE;
    if (!*dtype || (swapped && !byte_swapped))
        return CLI_FAIL("%s: '%s' is not a supported type; choose from %s", option, text, cli_dtype_names().text);
    if (byte_swapped)
        *byte_swapped = swapped;
    return true;
}

cli_text cli_op_names(unsigned traits)
{
    cli_text names = {""};
    for (tr_op op = TR_NO_OP + 1; tr_op_name(op); op++)
        if ((tr_describe_op(op)->traits & traits) == traits)
            cli_append(&names, "%s%s", *names.text ? ", " : "", tr_op_name(op));
    return names;
}

cli_text cli_dtype_names(void)
{
    cli_text names = {""};
    for (tr_dtype dtype = TR_NO_DTYPE + 1; tr_dtype_name(dtype); dtype++)
        cli_append(&names, "%s%s", *names.text ? ", " : "", tr_dtype_name(dtype));
    return names;
}
