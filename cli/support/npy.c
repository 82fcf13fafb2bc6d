#include "support/npy.h"

#include <ctype.h>
#include <string.h>

#include "support/report.h"

/* A header is the magic string, two bytes of version, a little-endian length of two bytes (version 1) or four, and a
 * Python dictionary of that length. */
static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = 6, LENGTH_OFFSET = 8, ALIGNMENT = 64, MAX_HEADER_BYTES = 1 << 20, WORD_BYTES = 32 };

/* The other ways in which numpy.dtype spells a type on 64-bit Linux, by the type's code in a .npy file. */
static const struct {
    const char *code;
    const char *letters;
    const char *names[5];
} aliases[] = {
    {"b1", "?", {"bool_"}},
    {"i1", "b", {"byte"}},
    {"i2", "h", {"short"}},
    {"i4", "i", {"intc"}},
    {"i8", "lqnp", {"int", "int_", "long", "longlong", "intp"}},
    {"u1", "B", {"ubyte"}},
    {"u2", "H", {"ushort"}},
    {"u4", "I", {"uintc"}},
    {"u8", "LQNP", {"uint", "ulong", "ulonglong", "uintp"}},
    {"f2", "e", {"half"}},
    {"f4", "f", {"single"}},
    {"f8", "d", {"float", "double"}},
};
enum { MAX_NAMES = sizeof aliases->names / sizeof *aliases->names };

static char order_mark(bool byte_swapped)
{
    return (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) != byte_swapped ? '>' : '<';
}

/* Turns an alias into its code, and takes the byte order off a code. */
static const char *bare_code(const char *spelling)
{
    const char *const bare = spelling + (strspn(spelling, "<>|=") == 1);
    for (size_t i = 0; i < sizeof aliases / sizeof *aliases; i++) {
        bool matches = strlen(bare) == 1 && strchr(aliases[i].letters, *bare);
        for (int k = 0; k < MAX_NAMES && aliases[i].names[k]; k++)
            matches |= strcmp(spelling, aliases[i].names[k]) == 0;
        if (matches)
            return aliases[i].code;
    }
    return bare;
}

tr_dtype cli_npy_dtype(const char *code, bool *byte_swapped)
{
    const char *const bare = bare_code(code);
    for (tr_dtype dtype = TR_NO_DTYPE + 1; tr_dtype_name(dtype); dtype++) {
        if (strcmp(code, tr_dtype_name(dtype)) == 0 || strcmp(bare, tr_describe_dtype(dtype)->npy_code) == 0) {
            *byte_swapped = *code == order_mark(true) && tr_dtype_size(dtype) > 1;
            return dtype;
        }
    }
    return TR_NO_DTYPE;
}

bool cli_npy_has_magic(const char *bytes, size_t size)
{
    return size >= MAGIC_BYTES && memcmp(bytes, magic, MAGIC_BYTES) == 0;
}

static size_t dictionary_offset(int version)
{
    return LENGTH_OFFSET + (version == 1 ? 2 : 4);
}

bool cli_npy_header_bytes(const char *name, const char *bytes, size_t size, size_t *header_bytes)
{
    if (size < CLI_NPY_PREFIX_BYTES)
        return CLI_FAIL("%s is truncated: it ends inside its header, after %zu bytes", name, size);
    const unsigned char *const prefix = (const unsigned char *)bytes;
    const int version = prefix[MAGIC_BYTES];
    const int minor = prefix[MAGIC_BYTES + 1];
    if (version < 1 || version > 3 || minor != 0)
        return CLI_FAIL("%s has .npy version %d.%d; only 1.0, 2.0 and 3.0 are known", name, version, minor);
    size_t length = 0;
    for (size_t at = dictionary_offset(version); at > LENGTH_OFFSET; at--)
        length = length << 8 | prefix[at - 1];
    if (length > MAX_HEADER_BYTES)
        return CLI_FAIL("%s claims a header of %zu bytes; the limit is %d", name, length, MAX_HEADER_BYTES);
    *header_bytes = dictionary_offset(version) + length;
    return true;
}

typedef struct scanner {
    const char *name;
    const char *start;
    const char *next;
    const char *end;
} scanner;

static bool expected(const scanner *in, const char *what)
{
    return CLI_FAIL("%s has a damaged .npy header: expected %s at byte %td", in->name, what, in->next - in->start);
}

/* The next character that is not a space, or -1 at the end. */
static int peek(scanner *in)
{
    while (in->next < in->end && isspace((unsigned char)*in->next))
        in->next++;
    return in->next < in->end ? (unsigned char)*in->next : -1;
}

static bool take(scanner *in, const char *word)
{
    const size_t length = strlen(word);
    const bool found = peek(in) >= 0 && (size_t)(in->end - in->next) >= length && memcmp(in->next, word, length) == 0;
    in->next += found ? length : 0;
    return found;
}

static bool scan_string(scanner *in, char word[WORD_BYTES])
{
    const int quote = peek(in);
    if (quote != '\'' && quote != '"')
        return expected(in, "a string");
    in->next++;
    size_t length = 0;
    while (in->next < in->end && *in->next != quote && isprint((unsigned char)*in->next) && length < WORD_BYTES - 1)
        word[length++] = *in->next++;
    word[length] = '\0';
    if (in->next == in->end || *in->next != quote)
        return expected(in, "a closing quote");
    in->next++;
    return true;
}

static const char *describe_kind(const char *code)
{
    switch (code[strspn(code, "<>|=")]) {
    case 'c':
    case 'F':
    case 'D':
    case 'G':
        return "complex numbers";
    case 'f':
    case 'g':
        return "floats";
    case 'O':
        return "pickled Python objects";
    case 'S':
    case 'U':
        return "strings";
    case 'M':
    case 'm':
        return "dates or times";
    default:
        return "elements";
    }
}

static bool scan_descr(scanner *in, cli_tensor *tensor)
{
    if (peek(in) == '[')
        return CLI_FAIL("%s holds structured records, which are not supported; save one field", in->name);
    char code[WORD_BYTES];
    if (!scan_string(in, code))
        return false;
    tensor->dtype = cli_npy_dtype(code, &tensor->byte_swapped);
    return tensor->dtype ||
           CLI_FAIL("%s holds %s of type '%s', which are not supported", in->name, describe_kind(code), code);
}

static bool scan_order(scanner *in, cli_tensor *tensor)
{
    tensor->fortran_order = take(in, "True");
    return tensor->fortran_order || take(in, "False") || expected(in, "True or False");
}

static bool scan_size(scanner *in, int64_t *size)
{
    if (!isdigit(peek(in)))
        return expected(in, "a size of 0 or more");
    for (*size = 0; in->next < in->end && isdigit((unsigned char)*in->next); in->next++)
        if (__builtin_mul_overflow(*size, 10, size) || __builtin_add_overflow(*size, *in->next - '0', size))
            return CLI_FAIL("%s claims a size that is too large for 64 bits", in->name);
    take(in, "L"); /* Python 2 wrote long integers so. */
    return true;
}

static bool scan_shape(scanner *in, cli_tensor *tensor)
{
    cli_shape *const shape = &tensor->shape;
    if (!take(in, "("))
        return expected(in, "'('");
    for (shape->rank = 0; !take(in, ")"); shape->rank++) {
        if (shape->rank == TR_MAX_RANK)
            return CLI_FAIL("%s has more than %d axes", in->name, TR_MAX_RANK);
        if (!scan_size(in, &shape->sizes[shape->rank]))
            return false;
        if (!take(in, ",") && peek(in) != ')')
            return expected(in, "',' or ')'");
    }
    return true;
}

static const struct {
    const char *key;
    bool (*scan)(scanner *in, cli_tensor *tensor);
} fields[] = {{"descr", scan_descr}, {"fortran_order", scan_order}, {"shape", scan_shape}};
enum { FIELD_COUNT = sizeof fields / sizeof *fields };

static bool scan_field(scanner *in, bool seen[FIELD_COUNT], cli_tensor *tensor)
{
    char key[WORD_BYTES];
    if (!scan_string(in, key))
        return false;
    if (!take(in, ":"))
        return expected(in, "':'");
    for (int i = 0; i < FIELD_COUNT; i++) {
        if (strcmp(key, fields[i].key) == 0 && !seen[i]) {
            seen[i] = true;
            return fields[i].scan(in, tensor);
        }
    }
    return CLI_FAIL("%s has a damaged .npy header: the key '%s' is unknown or repeated", in->name, key);
}

bool cli_npy_parse_header(const char *name, const char *bytes, size_t header_bytes, cli_tensor *tensor)
{
    scanner in = {name, bytes, bytes + dictionary_offset(bytes[MAGIC_BYTES]), bytes + header_bytes};
    bool seen[FIELD_COUNT] = {false};
    if (!take(&in, "{"))
        return expected(&in, "'{'");
    while (!take(&in, "}")) {
        if (!scan_field(&in, seen, tensor))
            return false;
        if (!take(&in, ",") && peek(&in) != '}')
            return expected(&in, "',' or '}'");
    }
    if (peek(&in) >= 0)
        return expected(&in, "only spaces");
    for (int i = 0; i < FIELD_COUNT; i++)
        if (!seen[i])
            return CLI_FAIL("%s has a damaged .npy header: '%s' is missing", name, fields[i].key);
    return true;
}

size_t cli_npy_format_header(const cli_tensor *tensor, cli_text *header)
{
    const size_t offset = dictionary_offset(1);
    *header = (cli_text){""};
    cli_append(header, "%-*s{'descr': '%c%s', 'fortran_order': %s, 'shape': %s, }", (int)offset, magic,
               tr_dtype_size(tensor->dtype) == 1 ? '|' : order_mark(tensor->byte_swapped),
               tr_describe_dtype(tensor->dtype)->npy_code, tensor->fortran_order ? "True" : "False",
               cli_shape_text(&tensor->shape).text);
    cli_append(header, "%*s\n", (int)(ALIGNMENT - 1 - strlen(header->text) % ALIGNMENT), "");
    const size_t bytes = strlen(header->text);
    const unsigned char version_and_length[] = {1, 0, (bytes - offset) & 0xff, (bytes - offset) >> 8};
    memcpy(header->text + MAGIC_BYTES, version_and_length, sizeof version_and_length);
    return bytes;
}
