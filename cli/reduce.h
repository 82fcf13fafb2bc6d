/* The main job: `tilereduce sum x.npy ...`. */
#ifndef TR_CLI_REDUCE_H
#define TR_CLI_REDUCE_H

#include <tilereduce/tilereduce.h>

/* argv[0] is the operator's name. Returns the exit status. */
int cli_reduce(tr_op op, int argc, char **argv);

void cli_print_reduce_help(void);

#endif
