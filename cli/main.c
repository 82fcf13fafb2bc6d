#include <stdio.h>
#include <string.h>

#include "support/parse.h"
#include "support/report.h"

typedef struct subcommand {
    const char *name;
    const char *summary;
    int (*run)(int argc, char **argv); /* argv[0] is the name; returns the exit status */
} subcommand;

static const subcommand subcommands[] = {
    {NULL, NULL, NULL},
};

static int dispatch(int argc, char **argv)
{
    const char *const first = argc > 1 ? argv[1] : "";
    for (const subcommand *command = subcommands; command->name; command++)
        if (strcmp(first, command->name) == 0)
            return command->run(argc - 1, argv + 1);
    if (strcmp(first, "--version") == 0) {
        printf("tilereduce %s\n", TR_VERSION);
        return CLI_OK;
    }
    cli_report("'%s' is not a command", first);
    return CLI_USAGE;
}

int main(int argc, char **argv)
{
    cli_start("tilereduce");
    return cli_finish(dispatch(argc, argv));
}
