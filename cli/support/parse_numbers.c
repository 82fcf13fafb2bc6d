#include "support/parse.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/report.h"

/* Pasted text and Chinese input methods bring the forms beyond ASCII. */
static const char *const spaces[] = {" ", "\t", "\r", "\n", "\u00a0", "\u3000", NULL};
static const char *const minus_signs[] = {"-", "\u2212", "\u2013", NULL};
static const char *const commas[] = {",", ";", "\uff0c", "\u3001", NULL};
static const char *const times_signs[] = {"x", "*", "\u00d7", NULL};
static const char *const openers[] = {"(", "[", "{", "\uff08", "torch.Size([", NULL};
static const char *const closers[] = {")", "]", "}", "\uff09", "])", NULL};
static const char *const no_prefixes[] = {NULL};

static bool skip(const char **text, const char *word)
{
    const bool found = strncasecmp(*text, word, strlen(word)) == 0;
    if (found)
        *text += strlen(word);
    return found;
}

/* Returns the index of the word that was skipped, or -1. */
static int skip_any(const char **text, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (skip(text, words[i]))
            return i;
    return -1;
}

static bool skip_spaces(const char **text)
{
    const char *const start = *text;
    while (skip_any(text, spaces) >= 0) {
    }
    return *text != start;
}

static int digit_value(char digit, int base)
{
    const int lower = tolower((unsigned char)digit);
    if (isdigit(lower))
        return lower - '0';
    return base == 16 && isxdigit(lower) ? lower - 'a' + 10 : -1;
}

/* A number too large to hold comes back as INT64_MAX or its negative, which no caller accepts. */
static bool scan_integer(const char **text, bool allow_hex, int64_t *value)
{
    const char *next = *text;
    const bool negative = !skip(&next, "+") && skip_any(&next, minus_signs) >= 0;
    const int base = allow_hex && skip(&next, "0x") ? 16 : 10;
    if (digit_value(*next, base) < 0)
        return false;
    int64_t magnitude = 0;
    for (int digit; (digit = digit_value(*next, base)) >= 0;) {
        magnitude = magnitude > (INT64_MAX - digit) / base ? INT64_MAX : magnitude * base + digit;
        next += next[1] == '_' && digit_value(next[2], base) >= 0 ? 2 : 1;
    }
    *value = negative ? -magnitude : magnitude;
    *text = next;
    return true;
}

static bool is_too_large(int64_t value)
{
    return value == INT64_MAX || value == -INT64_MAX;
}

static int64_t scan_unit(const char **text)
{
    static const char *const prefixes[] = {"k", "m", "g", NULL};
    static const char *const endings[] = {"ib", "bytes", "b", NULL};
    const int power = skip_any(text, prefixes) + 1;
    skip_any(text, power ? endings : endings + 1);
    return (int64_t)1 << (10 * power);
}

static bool parse_number(const char *option, const char *text, bool with_unit, int64_t least, int64_t most,
                         int64_t *value)
{
    const char *next = text;
    int64_t number = 0;
    skip_spaces(&next);
    const bool found = scan_integer(&next, true, &number);
    skip_spaces(&next);
    const int64_t unit = with_unit ? scan_unit(&next) : 1;
    skip_spaces(&next);
    if (!found || *next)
        return CLI_FAIL("%s: '%s' is not a whole number%s", option, text,
                        with_unit ? " of bytes, such as 4096 or 192K" : "");
    if (is_too_large(number) || __builtin_mul_overflow(number, unit, &number) || number < least || number > most)
        return CLI_FAIL("%s: %s is not between %" PRId64 " and %" PRId64, option, text, least, most);
    *value = number;
    return true;
}

bool cli_parse_integer(const char *option, const char *text, int64_t least, int64_t most, int64_t *value)
{
    return parse_number(option, text, false, least, most, value);
}

/* One of `prefixes` may stand between the sign and the number. */
static bool scan_real(const char **text, const char *const *prefixes, double *value)
{
    const char *next = *text;
    const bool negative = !skip(&next, "+") && skip_any(&next, minus_signs) >= 0;
    skip_any(&next, prefixes);
    if (!isalnum((unsigned char)*next) && *next != '.')
        return false;
    char *end = NULL;
    *value = negative ? -strtod(next, &end) : strtod(next, &end);
    if (end == next)
        return false;
    *text = end;
    return true;
}

/* The text must hold nothing else. */
static bool read_real(const char *text, const char *const *prefixes, double *value)
{
    skip_spaces(&text);
    const bool found = scan_real(&text, prefixes, value);
    skip_spaces(&text);
    return found && !*text;
}

bool cli_parse_value(const char *option, const char *text, tr_dtype dtype, cli_number *value)
{
    static const char *const modules[] = {"np.", "numpy.", "math.", "torch.", NULL};
    const tr_dtype_info *const type = tr_describe_dtype(dtype);
    if (type->kind == TR_FLOATING)
        return read_real(text, modules, &value->real) ||
               CLI_FAIL("%s: '%s' is not a number, such as 0, -1.5 or nan", option, text);
    const int bits = type->kind == TR_BOOLEAN ? 1 : 8 * (int)type->size - (type->kind == TR_SIGNED);
    const int64_t most = bits >= 63 ? INT64_MAX - 1 : ((int64_t)1 << bits) - 1;
    const int64_t least = type->kind != TR_SIGNED ? 0 : bits >= 63 ? -most : -most - 1;
    cli_text subject = {""};
    cli_append(&subject, "%s for a result of %s", option, type->name);
    return cli_parse_integer(subject.text, text, least, most, &value->integer);
}

bool cli_parse_quantiles(const char *option, const char *text, bool percent, int capacity, double *values, int *count,
                         bool *is_list)
{
    const char *next = text;
    skip_spaces(&next);
    const int bracket = skip_any(&next, openers);
    skip_spaces(&next);
    bool separated = true;
    *count = 0;
    for (double value; separated && scan_real(&next, no_prefixes, &value);) {
        separated = skip_spaces(&next);
        const bool marked = skip(&next, "%");
        const double most = percent || marked ? 100 : 1;
        if (!(value >= 0 && value <= most))
            return CLI_FAIL("%s: %g in '%s' is not between 0 and %g%s", option, value, text, most,
                            value > most && value <= 100 ? "; write a fraction as 0.5, or a percentage as 50%" : "");
        if (*count == capacity)
            return CLI_FAIL("%s: there are more than %d numbers", option, capacity);
        values[(*count)++] = value / most;
        separated = marked ? skip_spaces(&next) : separated;
        separated |= skip_any(&next, commas) >= 0;
        skip_spaces(&next);
    }
    const bool closed = bracket < 0 || skip(&next, closers[bracket]);
    skip_spaces(&next);
    *is_list = bracket >= 0 || *count > 1;
    return (*count > 0 && closed && !*next) ||
           CLI_FAIL("%s: '%s' is not a list of numbers, such as %s", option, text, percent ? "10,90" : "0.1,0.9");
}

bool cli_parse_real(const char *option, const char *text, double *value)
{
    return (read_real(text, no_prefixes, value) && isfinite(*value)) ||
           CLI_FAIL("%s: '%s' is not a finite number, such as 1 or 0.5", option, text);
}

bool cli_parse_norm(const char *option, const char *text, tr_norm *norm)
{
    static const char *const prefixes[] = {"l", "np.", "numpy.", "math.", "torch.", NULL};
    double order = 0;
    const bool is_number = read_real(text, prefixes, &order);
    if (is_number && isinf(order))
        *norm = order > 0 ? TR_NORM_INF : TR_NORM_MINUS_INF;
    else if (is_number && (order == 0 || order == 1))
        *norm = order == 0 ? TR_NORM_0 : TR_NORM_1;
    else if (is_number && order == 2)
        *norm = TR_NORM_2;
    else
        return CLI_FAIL("%s: '%s' is not 0, 1, 2, inf or -inf", option, text);
    return true;
}

bool cli_parse_bytes(const char *option, const char *text, int64_t least, int64_t most, int64_t *value)
{
    return parse_number(option, text, true, least, most, value);
}

/* "1,024" may be one number or two, and so may "2,500x3". */
static bool has_thousands_comma(const char *text)
{
    const bool has_times_sign = strpbrk(text, "xX*") || strstr(text, "\u00d7");
    for (const char *comma = strchr(text, ','); comma; comma = strchr(comma + 1, ','))
        if (strspn(comma + 1, "0123456789") == 3 && (comma[1] == '0' || has_times_sign))
            return true;
    return false;
}

bool cli_parse_list(const char *option, const char *text, int capacity, int64_t *values, int *count)
{
    if (has_thousands_comma(text))
        return CLI_FAIL("%s: a comma in '%s' may mark thousands; write 1024, not 1,024", option, text);
    const char *next = text;
    skip_spaces(&next);
    const int bracket = skip_any(&next, openers);
    skip_spaces(&next);
    bool separated = true;
    bool needs_more = bracket < 0;
    *count = 0;
    for (int64_t value; separated && scan_integer(&next, false, &value);) {
        if (is_too_large(value))
            return CLI_FAIL("%s: a number in '%s' is too large", option, text);
        if (*count == capacity)
            return CLI_FAIL("%s: more than %d numbers in '%s'", option, capacity, text);
        values[(*count)++] = value;
        separated = skip_spaces(&next);
        needs_more = skip_any(&next, times_signs) >= 0;
        separated |= needs_more || skip_any(&next, commas) >= 0;
        skip_spaces(&next);
    }
    const bool closed = bracket < 0 || skip(&next, closers[bracket]);
    skip_spaces(&next);
    if (needs_more || !closed || *next)
        return CLI_FAIL("%s: '%s' is not a list of whole numbers, such as 2,3", option, text);
    return true;
}

bool cli_parse_shape(const char *option, const char *text, bool allow_unknown, cli_shape *shape)
{
    if (!cli_parse_list(option, text, TR_MAX_RANK, shape->sizes, &shape->rank))
        return false;
    int unknown_count = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        const int64_t size = shape->sizes[axis];
        if (size < (allow_unknown ? -1 : 0))
            return CLI_FAIL("%s: size %" PRId64 " in '%s' is negative", option, size, text);
        unknown_count += size == -1;
    }
    return unknown_count <= 1 || CLI_FAIL("%s: only one size in '%s' may be -1", option, text);
}

static bool is_word(const char *text, const char *word)
{
    skip_spaces(&text);
    const bool found = skip(&text, word);
    skip_spaces(&text);
    return found && !*text;
}

bool cli_parse_axes(const char *option, const char *text, int storage[TR_MAX_RANK], tr_request *request)
{
    request->axes = NULL;
    request->axis_count = 0;
    if (is_word(text, "all"))
        return true;
    /* NumPy's None means every axis, and English means the opposite. */
    if (is_word(text, "none"))
        return CLI_FAIL("%s: '%s' is ambiguous; write all for every axis, or '()' for no axis", option, text);
    int64_t axes[TR_MAX_RANK];
    int count = 0;
    if (!cli_parse_list(option, text, TR_MAX_RANK, axes, &count))
        return false;
    for (int i = 0; i < count; i++) {
        if (axes[i] != (int)axes[i])
            return CLI_FAIL("%s: axis %" PRId64 " is out of range", option, axes[i]);
        storage[i] = (int)axes[i];
    }
    request->axes = storage;
    request->axis_count = count;
    return true;
}
