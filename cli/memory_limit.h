#ifndef TR_CLI_MEMORY_LIMIT_H
#define TR_CLI_MEMORY_LIMIT_H

#include <stdint.h>

/* In bytes: the least of the machine's memory, the container's, `ulimit -m` and `ulimit -v`. */
int64_t cli_memory_limit(void);

#endif
