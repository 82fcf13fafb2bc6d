#include "system/command.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

void tr_ask_for_stacks_of(size_t bytes)
{
    (void)bytes;
}

void tr_ask_for_pipe_of(int descriptor, int bytes)
{
    (void)descriptor, (void)bytes;
}

void tr_ask_for_no_readahead(int descriptor)
{
#ifdef F_RDAHEAD
    fcntl(descriptor, F_RDAHEAD, 0);
#else
    (void)descriptor;
#endif
}

long tr_disk_waits(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_majflt;
}

void *tr_grow_mapping(void *memory, size_t bytes, size_t wanted)
{
    void *const larger = mmap(NULL, wanted, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (larger != MAP_FAILED) {
        memcpy(larger, memory, bytes);
        munmap(memory, bytes);
    }
    return larger;
}

/* macOS has no posix_fallocate. */
bool tr_size_file(int descriptor, size_t bytes)
{
    return ftruncate(descriptor, (off_t)bytes) == 0;
}

bool tr_sync_file(int descriptor)
{
#ifdef F_FULLFSYNC
    /* On macOS, fsync leaves the data in the drive's cache. Only some file systems offer more. */
    if (fcntl(descriptor, F_FULLFSYNC) == 0)
        return true;
#endif
    return fsync(descriptor) == 0;
}

struct timespec tr_time_of_change(const struct stat *file)
{
#ifdef __APPLE__
    return file->st_mtimespec;
#else
    return file->st_mtim;
#endif
}
