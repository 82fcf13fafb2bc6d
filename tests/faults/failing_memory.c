/* Replaces malloc, so that what the C library allocates for us can fail too. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "failing.h"

static atomic_long calls, first_failure, failures, blocks;
static _Atomic pthread_t victim;

void start_failing(long first, long count)
{
    victim = pthread_self();
    calls = 0;
    first_failure = first;
    failures = count;
}

bool stop_failing(void)
{
    failures = 0;
    return calls > first_failure;
}

bool fails_now(int error)
{
    /* Workers allocate nothing, but a sanitizer does as they start, and cannot take no for an answer. */
    if (pthread_self() != victim)
        return false;
    const long since = calls++ - first_failure;
    const bool fails = since >= 0 && since < failures;
    if (fails)
        errno = error;
    return fails;
}

long live_blocks(void)
{
    return blocks;
}

/* Under a sanitizer, the blocks must still be its own. */
#ifdef SANITIZED
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif
void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t nmemb, size_t size);
void *REAL(realloc)(void *ptr, size_t size);
void REAL(free)(void *ptr);

static void *counted(void *block)
{
    blocks += block != NULL;
    return block;
}

#define EXPORTED __attribute__((visibility("default")))

EXPORTED void *malloc(size_t size)
{
    return fails_now(ENOMEM) ? NULL : counted(REAL(malloc)(size));
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
    return fails_now(ENOMEM) ? NULL : counted(REAL(calloc)(nmemb, size));
}

EXPORTED void *realloc(void *ptr, size_t size)
{
    if (!ptr)
        return malloc(size);
    return fails_now(ENOMEM) ? NULL : REAL(realloc)(ptr, size);
}

EXPORTED void free(void *ptr)
{
    blocks -= ptr != NULL;
    REAL(free)(ptr);
}
