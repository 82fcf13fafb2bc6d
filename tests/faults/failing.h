/* Makes allocations and other calls fail on demand. */
#ifndef TESTS_FAULTS_FAILING_H
#define TESTS_FAULTS_FAILING_H

#include <limits.h>
#include <stdbool.h>

#pragma GCC visibility push(default)

enum { FOR_GOOD = INT_MAX };

/* Lets `first` of this thread's calls pass, then fails `count`. */
void start_failing(long first, long count);

/* Returns whether any call failed. */
bool stop_failing(void);

/* Apart from that, lets only this many more threads start. */
void allow_threads(long count);

/* Counts a call, and sets errno if it is to fail. */
bool fails_now(int error);

/* Allocated and not yet freed. */
long live_blocks(void);

#pragma GCC visibility pop

#endif
