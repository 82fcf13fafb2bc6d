#include "system/command.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

void tr_ask_for_stacks_of(size_t bytes)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return;
    pthread_attr_setstacksize(&attributes, bytes);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

void tr_ask_for_pipe_of(int descriptor, int bytes)
{
    fcntl(descriptor, F_SETPIPE_SZ, bytes);
}

void tr_ask_for_no_readahead(int descriptor)
{
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_RANDOM);
}

long tr_disk_waits(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_majflt;
}

void *tr_grow_mapping(void *memory, size_t bytes, size_t wanted)
{
    return mremap(memory, bytes, wanted, MREMAP_MAYMOVE);
}

bool tr_size_file(int descriptor, size_t bytes)
{
    errno = posix_fallocate(descriptor, 0, (off_t)bytes);
    return errno == 0;
}

bool tr_sync_file(int descriptor)
{
    return fsync(descriptor) == 0;
}

struct timespec tr_time_of_change(const struct stat *file)
{
    return file->st_mtim;
}
