/* What only the command needs of a system, beyond POSIX. The folders linux and plain each define these. */
#ifndef TR_SYSTEM_COMMAND_H
#define TR_SYSTEM_COMMAND_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>
#include <time.h>

/* These three are hints. The first is for all the threads that the process starts from now on. */
void tr_ask_for_stacks_of(size_t bytes);
void tr_ask_for_pipe_of(int descriptor, int bytes);
void tr_ask_for_no_readahead(int descriptor);

/* A count that rises whenever the calling thread, and perhaps another, waits for a page from the disk. */
long tr_disk_waits(void);

/* Enlarges a private, anonymous mapping, which may move. On failure it returns MAP_FAILED, and the old one stands. */
void *tr_grow_mapping(void *memory, size_t bytes, size_t wanted);

/* These two set errno if they fail. The first sizes an empty file, and reserves its blocks where it can. The second
 * returns once a file's contents are on the disk. */
bool tr_size_file(int descriptor, size_t bytes);
bool tr_sync_file(int descriptor);

struct timespec tr_time_of_change(const struct stat *file);

#endif
