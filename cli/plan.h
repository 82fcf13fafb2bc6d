/* `tilereduce plan`: reads the command line, and hands it to the files of the chosen chip. */
#ifndef TR_CLI_PLAN_H
#define TR_CLI_PLAN_H

/* Returns the exit status. */
int cli_plan(int argc, char **argv);

#endif
