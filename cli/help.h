#ifndef TR_CLI_HELP_H
#define TR_CLI_HELP_H

/* The main command's --help. */
void cli_print_reduce_help(void);

#endif
