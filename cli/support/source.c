#include "support/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/report.h"
#include "support/signals.h"
#include "system/command.h"
#include "system/machine.h"

enum { FIRST_CAPACITY = 1 << 16, PIPE_BYTES = 1 << 20, HUGE_PAGE_BYTES = 2 << 20 };

static bool cannot(const char *verb, const cli_source *source)
{
    return CLI_FAIL("cannot %s %s: %s", verb, source->name, strerror(errno));
}

static bool map_file(cli_source *source)
{
    cli_catch_lost_pages();
    const off_t lead = source->start % HUGE_PAGE_BYTES;
    const size_t capacity = (size_t)lead + source->file_size;
    void *const memory = mmap(NULL, capacity, PROT_READ, MAP_PRIVATE, source->descriptor, source->start - lead);
    if (memory == MAP_FAILED)
        return cannot("map", source);
    /* What is not cached yet then arrives in huge pages, which this run and later ones map faster. */
    tr_ask_for_huge_pages(memory, capacity);
    if (source->memory)
        munmap(source->memory, source->capacity);
    source->memory = memory;
    source->capacity = capacity;
    source->mapped = source->complete = true;
    source->bytes = source->memory + lead;
    source->size = source->file_size;
    return true;
}

static bool refuse_offset(const cli_source *source, int64_t size, int64_t offset)
{
    return CLI_FAIL("%s has %" PRId64 " bytes, but --offset says to skip %" PRId64, source->name, size, offset);
}

static bool discard(const cli_source *source, int64_t offset)
{
    static char buffer[FIRST_CAPACITY];
    for (int64_t left = offset; left > 0;) {
        const ssize_t count = read(source->descriptor, buffer, left < FIRST_CAPACITY ? (size_t)left : FIRST_CAPACITY);
        if (count <= 0)
            return count ? cannot("read", source) : refuse_offset(source, offset - left, offset);
        left -= count;
    }
    return true;
}

static bool seek(cli_source *source, int64_t offset)
{
    /* Standard input may have been read from already. */
    const off_t position = lseek(source->descriptor, 0, SEEK_CUR);
    if (position < 0)
        return cannot("read", source);
    const int64_t size = source->opened.st_size - position;
    /* The files of /proc and /sys misstate their sizes, which are small. */
    if (size < FIRST_CAPACITY)
        return discard(source, offset);
    if (size < offset)
        return refuse_offset(source, size, offset);
    source->start = position + offset;
    source->file_size = size - offset < FIRST_CAPACITY ? 0 : (size_t)(size - offset);
    return lseek(source->descriptor, source->start, SEEK_SET) >= 0 || cannot("read", source);
}

bool cli_source_open(const char *path, int64_t offset, cli_source *source)
{
    const bool standard = strcmp(path, "-") == 0;
    *source = (cli_source){.name = standard ? "standard input" : path};
    source->descriptor = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (source->descriptor < 0 || fstat(source->descriptor, &source->opened) != 0)
        return cannot("open", source);
    /* A wider pipe means fewer switches between the writer and us. */
    if (S_ISFIFO(source->opened.st_mode))
        tr_ask_for_pipe_of(source->descriptor, PIPE_BYTES);
    return S_ISREG(source->opened.st_mode) ? seek(source, offset) : discard(source, offset);
}

/* Memory follows the bytes that really arrive, whatever a header claims. */
static bool grow(cli_source *source, size_t wanted)
{
    const size_t doubled = 2 * source->capacity < wanted ? 2 * source->capacity : wanted;
    const size_t capacity = doubled > FIRST_CAPACITY ? doubled : FIRST_CAPACITY;
    char *const memory = source->memory
                             ? tr_grow_mapping(source->memory, source->capacity, capacity)
                             : mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return CLI_FAIL("out of memory after %zu bytes of %s; save it to a file, which need not fit in memory",
                        source->size, source->name);
    tr_ask_for_huge_pages(memory, capacity);
    source->bytes = source->memory = memory;
    source->capacity = capacity;
    return true;
}

bool cli_source_fill(cli_source *source, size_t size)
{
    if (source->file_size && !source->mapped && size > FIRST_CAPACITY)
        return map_file(source);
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

bool cli_source_read(const cli_source *source, size_t position, size_t size, char *buffer, size_t *count)
{
    const size_t held = position < source->size ? source->size - position : 0;
    *count = held < size ? held : size;
    if (held)
        memcpy(buffer, source->bytes + position, *count);
    for (bool ended = source->complete; !ended && *count < size;) {
        const off_t place = source->start + (off_t)(position + *count);
        const ssize_t more = source->file_size ? pread(source->descriptor, buffer + *count, size - *count, place)
                                               : read(source->descriptor, buffer + *count, size - *count);
        if (more < 0)
            return cannot("read", source);
        *count += (size_t)more;
        ended = more == 0;
    }
    return true;
}

bool cli_source_check_unchanged(const cli_source *source)
{
    if (!source->file_size)
        return true;
    struct stat now;
    if (fstat(source->descriptor, &now) != 0)
        return cannot("read", source);
    const struct stat *const then = &source->opened;
    if (now.st_size < then->st_size)
        return CLI_FAIL("%s was truncated while it was being read", source->name);
    const struct timespec before = tr_time_of_change(then);
    const struct timespec after = tr_time_of_change(&now);
    if (after.tv_sec != before.tv_sec || after.tv_nsec != before.tv_nsec)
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
