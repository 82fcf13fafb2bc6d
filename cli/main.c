#include <stdio.h>
#include <string.h>

#include "function.h"
#include "help.h"
#include "plan.h"
#include "reduce.h"
#include "support/report.h"
#include "system/command.h"

typedef struct subcommand {
    const char *name;
    const char *summary;
    int (*run)(int argc, char **argv); /* argv[0] is the name; returns the exit status */
} subcommand;

static const subcommand subcommands[] = {
    {"plan", "explain how a reduction is tiled across a chip's cores", cli_plan},
    {NULL, NULL, NULL},
};

static void print_help(void)
{
    cli_print_reduce_help();
    for (const subcommand *command = subcommands; command->name; command++)
        printf("%s  tilereduce %s  %s\n", command == subcommands ? "\nOther commands, each with its own --help:\n" : "",
               command->name, command->summary);
}

static int refuse(const char *word)
{
    cli_text choices = cli_function_names();
    cli_append(&choices, ", grouped, moving");
    for (const subcommand *command = subcommands; command->name; command++)
        cli_append(&choices, ", %s", command->name);
    if (!word)
        cli_report("no operator; start with one of %s, or see --help", choices.text);
    else
        cli_report("'%s' is not an operator; start with one of %s, or see --help", word, choices.text);
    return CLI_USAGE;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2)
        return refuse(NULL);
    const char *const word = argv[1];
    for (const subcommand *command = subcommands; command->name; command++)
        if (strcmp(word, command->name) == 0)
            return command->run(argc - 1, argv + 1);
    if (cli_starts_function(word))
        return cli_reduce(argc - 1, argv + 1);
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        print_help();
    else if (strcmp(word, "--version") == 0)
        printf("tilereduce %s\n", TR_VERSION);
    else
        return refuse(word);
    return CLI_OK;
}

int main(int argc, char **argv)
{
    cli_start("tilereduce");
    /* At the usual 8 MiB each, the threads of a large machine would use up a `ulimit -v` that the work itself fits. */
    tr_ask_for_stacks_of(512 << 10);
    return cli_finish(dispatch(argc, argv));
}
