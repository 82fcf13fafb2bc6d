/* The linker sends these calls here. CMakeLists.txt names them too. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/types.h>

#include "failing.h"

#define WRAP(type, name, error, failure, parameters, arguments)                                                        \
    type __real_##name parameters;                                                                                     \
    type __wrap_##name parameters;                                                                                     \
    type __wrap_##name parameters                                                                                      \
    {                                                                                                                  \
        return fails_now(error) ? (failure) : __real_##name arguments;                                                 \
    }

typedef void *thread_fn(void *);
typedef void hook_fn(void);

static atomic_long threads_left = FOR_GOOD;

void allow_threads(long count)
{
    threads_left = count;
}

int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, thread_fn *run, void *argument);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, thread_fn *run, void *argument);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, thread_fn *run, void *argument)
{
    return threads_left-- <= 0 || fails_now(EAGAIN) ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}

WRAP(int, pthread_atfork, ENOMEM, ENOMEM, (hook_fn * a, hook_fn *b, hook_fn *c), (a, b, c))
WRAP(int, pthread_setspecific, ENOMEM, ENOMEM, (pthread_key_t key, const void *value), (key, value))
WRAP(void *, mmap, ENOMEM, MAP_FAILED, (void *p, size_t n, int a, int b, int file, off_t at), (p, n, a, b, file, at))
WRAP(void *, mremap, ENOMEM, MAP_FAILED, (void *p, size_t before, size_t after, int flags), (p, before, after, flags))
WRAP(int, dup, EMFILE, -1, (int file), (file))
WRAP(int, mkstemp, ENOSPC, -1, (char *path), (path))
WRAP(int, posix_fallocate, ENOSPC, ENOSPC, (int file, off_t at, off_t bytes), (file, at, bytes))
WRAP(ssize_t, read, EIO, -1, (int file, void *data, size_t bytes), (file, data, bytes))
WRAP(ssize_t, write, ENOSPC, -1, (int file, const void *data, size_t bytes), (file, data, bytes))
WRAP(int, fsync, ENOSPC, -1, (int file), (file))
WRAP(int, close, EDQUOT, -1, (int file), (file))
WRAP(int, rename, ENOSPC, -1, (const char *from, const char *to), (from, to))
