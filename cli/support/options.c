#include "support/options.h"

#include <assert.h>
#include <getopt.h>
#include <string.h>

#include "support/report.h"

/* getopt_long returns an option's letter, or else FIRST_CODE plus its index. */
enum { MAX_OPTIONS = 48, OPERAND = 1, FIRST_CODE = 256 };

typedef struct getopt_tables {
    char letters[2 * MAX_OPTIONS + 3];
    struct option names[MAX_OPTIONS + 1];
} getopt_tables;

static int code_of(const cli_option *options, int index)
{
    return options[index].letter ? options[index].letter : FIRST_CODE + index;
}

static const cli_option *find_option(const cli_option *options, int code)
{
    for (int i = 0; options[i].name; i++)
        if (code_of(options, i) == code)
            return &options[i];
    return NULL;
}

static void fill_tables(const cli_option *options, getopt_tables *tables)
{
    /* "-" hands operands over in place, and ":" leaves the messages to us. */
    *tables = (getopt_tables){.letters = "-:"};
    char *letter = strchr(tables->letters, '\0');
    for (int i = 0; options[i].name; i++) {
        assert(i < MAX_OPTIONS);
        const int argument = options[i].value ? required_argument : no_argument;
        tables->names[i] = (struct option){options[i].name, argument, NULL, code_of(options, i)};
        if (options[i].letter)
            *letter++ = options[i].letter;
        if (options[i].letter && options[i].value)
            *letter++ = ':';
    }
}

static bool take_operand(const char *text, const char **operand)
{
    if (operand && !*operand) {
        *operand = text;
        return true;
    }
    if (text[strspn(text, "0123456789.%,x-)]")] == '\0')
        return CLI_FAIL("unexpected argument '%s'; write a list without spaces, as in 0,2, or quote it", text);
    if (operand)
        return CLI_FAIL("unexpected argument '%s' after '%s'", text, *operand);
    return CLI_FAIL("unexpected argument '%s'", text);
}

static bool take_option(const cli_option *option, const char *text)
{
    if (!option->value) {
        *option->flag = true;
        return true;
    }
    if (strncmp(text, "--", 2) == 0)
        return CLI_FAIL("--%s needs a value before %s", option->name, text);
    if (*option->value)
        return CLI_FAIL("--%s is given twice, as '%s' and '%s'", option->name, *option->value, text);
    *option->value = text;
    return true;
}

static bool refuse(const cli_option *option, const char *argument)
{
    if (!option)
        return CLI_FAIL("unknown option '%s'; --help lists the options", argument);
    return CLI_FAIL("--%s %s", option->name, option->value ? "needs a value" : "takes no value");
}

bool cli_read_options(int argc, char **argv, const cli_option *options, const char **operand)
{
    getopt_tables tables;
    fill_tables(options, &tables);
    optind = 0;
    for (int at = 1;; at = optind) {
        const int code = getopt_long(argc, argv, tables.letters, tables.names, NULL);
        if (code == -1)
            break;
        if (code == ':' || code == '?')
            return refuse(find_option(options, optopt), argv[at]);
        if (!(code == OPERAND ? take_operand(optarg, operand) : take_option(find_option(options, code), optarg)))
            return false;
    }
    for (int i = optind; i < argc; i++)
        if (!take_operand(argv[i], operand))
            return false;
    return true;
}
