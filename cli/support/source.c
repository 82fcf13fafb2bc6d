#include "support/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/report.h"
#include "support/signals.h"

enum { FIRST_CAPACITY = 1 << 16, PIPE_BYTES = 1 << 20 };

static bool cannot(const char *verb, const cli_source *source)
{
    return CLI_FAIL("cannot %s %s: %s", verb, source->name, strerror(errno));
}

static bool map_file(cli_source *source, size_t position)
{
    cli_catch_lost_pages();
    source->capacity = (size_t)source->opened.st_size;
    void *const memory = mmap(NULL, source->capacity, PROT_READ, MAP_PRIVATE, source->descriptor, 0);
    if (memory == MAP_FAILED)
        return cannot("map", source);
    /* What is not cached yet then arrives in huge pages, which this run and later ones map faster. */
    madvise(memory, source->capacity, MADV_HUGEPAGE);
    source->memory = memory;
    source->mapped = source->complete = true;
    source->bytes = source->memory + position;
    source->size = source->capacity - position;
    return true;
}

bool cli_source_open(const char *path, cli_source *source)
{
    const bool standard = strcmp(path, "-") == 0;
    *source = (cli_source){.name = standard ? "standard input" : path};
    source->descriptor = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (source->descriptor < 0 || fstat(source->descriptor, &source->opened) != 0)
        return cannot("open", source);
    /* A wider pipe means fewer switches between the writer and us. */
    if (S_ISFIFO(source->opened.st_mode))
        fcntl(source->descriptor, F_SETPIPE_SZ, PIPE_BYTES);
    if (!S_ISREG(source->opened.st_mode))
        return true;
    /* Standard input may have been read from already. */
    const off_t position = lseek(source->descriptor, 0, SEEK_CUR);
    if (position < 0)
        return cannot("read", source);
    return source->opened.st_size - position < FIRST_CAPACITY || map_file(source, (size_t)position);
}

/* Memory follows the bytes that really arrive, whatever a header claims. */
static bool grow(cli_source *source, size_t wanted)
{
    const size_t doubled = 2 * source->capacity < wanted ? 2 * source->capacity : wanted;
    const size_t capacity = doubled > FIRST_CAPACITY ? doubled : FIRST_CAPACITY;
    char *const memory = source->memory
                             ? mremap(source->memory, source->capacity, capacity, MREMAP_MAYMOVE)
                             : mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return CLI_FAIL("out of memory after %zu bytes of %s; save it to a file, which need not fit in memory",
                        source->size, source->name);
    madvise(memory, capacity, MADV_HUGEPAGE);
    source->bytes = source->memory = memory;
    source->capacity = capacity;
    return true;
}

bool cli_source_fill(cli_source *source, size_t size)
{
    while (!source->complete && source->size < size) {
        if (source->size == source->capacity && !grow(source, size))
            return false;
        const ssize_t count = read(source->descriptor, source->memory + source->size, source->capacity - source->size);
        if (count < 0)
            return cannot("read", source);
        source->size += (size_t)count;
        source->complete = count == 0;
    }
    return true;
}

bool cli_source_check_unchanged(const cli_source *source)
{
    if (!source->mapped)
        return true;
    struct stat now;
    if (fstat(source->descriptor, &now) != 0)
        return cannot("read", source);
    const struct stat *const then = &source->opened;
    if (now.st_size < then->st_size)
        return CLI_FAIL("%s was truncated while it was being read", source->name);
    if (now.st_mtim.tv_sec != then->st_mtim.tv_sec || now.st_mtim.tv_nsec != then->st_mtim.tv_nsec)
        return CLI_FAIL("%s changed while it was being read", source->name);
    return true;
}

void cli_source_close(cli_source *source)
{
    if (source->memory)
        munmap(source->memory, source->capacity);
    if (source->descriptor >= 0)
        close(source->descriptor);
    *source = (cli_source){.descriptor = -1};
}
