/* Starting a POSIX thread. */
#ifndef TR_SYSTEM_POSIX_START_H
#define TR_SYSTEM_POSIX_START_H

#include <pthread.h>
#include <stdbool.h>

/* Starts a joinable thread that has enough stack for any reduction, and takes none of the program's signals. */
bool tr_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* Gives a new worker its cores, if it should not keep those of its creator. linux/machine.c and plain/machine.c define
 * this. */
void tr_place_worker(pthread_t worker);

#endif
