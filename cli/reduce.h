/* The main command: `tilereduce sum x.npy ...`. */
#ifndef TR_CLI_REDUCE_H
#define TR_CLI_REDUCE_H

/* argv[0] is the first word of a function's name. Returns the exit status. */
int cli_reduce(int argc, char **argv);

#endif
