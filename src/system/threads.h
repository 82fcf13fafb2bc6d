/* Threads and time, as every system offers them. posix/threads.c and windows/threads.c define these. */
#ifndef TR_SYSTEM_THREADS_H
#define TR_SYSTEM_THREADS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef _WIN32
typedef void *tr_once;
#define TR_ONCE_INIT 0
typedef void *tr_alarm;
typedef unsigned long tr_exit_key;
#else
#include <pthread.h>

typedef pthread_once_t tr_once;
#define TR_ONCE_INIT PTHREAD_ONCE_INIT
typedef pthread_key_t tr_exit_key;

/* This is no sem_t, because macOS has only those with names. */
typedef struct tr_alarm {
    pthread_mutex_t mutex;
    pthread_cond_t rung;
    bool is_pending;
} tr_alarm;
#endif

/* Nanoseconds on a clock that never goes back. */
int64_t tr_now_ns(void);

void tr_yield(void);
void tr_run_once(tr_once *once, void (*run)(void));

/* Starts a thread that is never joined. It has stack enough for any reduction, and takes none of the program's signals.
 */
bool tr_start_worker(void *(*run)(void *), void *argument);

/* One thread waits on an alarm until another rings it. A ring that comes first is kept for the next wait. */
bool tr_init_alarm(tr_alarm *alarm);
void tr_ring(tr_alarm *alarm);
void tr_wait_for(tr_alarm *alarm);

/* Arranges for `run` to be called in the child of every fork, on a system that has those. */
bool tr_after_fork(void (*run)(void));

/* Between these two calls, the thread cannot be cancelled. */
int tr_hold_cancellation(void);
void tr_release_cancellation(int before);

/* When a thread ends, `release` gets the value that it set for the key. Its thread-local variables may be gone by then.
 */
bool tr_create_exit_key(tr_exit_key *key, void (*release)(void *));
bool tr_set_exit_key(tr_exit_key key, void *value);

/* Calls `run` with the calling thread in the "C" locale. Returns false, without calling it, if memory is short. */
bool tr_in_c_locale(void (*run)(void *), void *argument);

#endif
