#ifndef TR_RUNTIME_THREAD_H
#define TR_RUNTIME_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Starts a joinable thread that has enough stack for any reduction, and takes none of the program's signals. */
bool tr_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
