#include "memory_limit.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* A limit of 0 is none. */
static int64_t lower(int64_t bytes, uint64_t limit)
{
    return limit > 0 && limit < (uint64_t)bytes ? (int64_t)limit : bytes;
}

/* 0 if there is no such file, or it says "max". */
static uint64_t number_in(const char *path)
{
    char text[32] = "";
    FILE *const file = fopen(path, "re");
    if (!file)
        return 0;
    const bool found = fgets(text, sizeof text, file) != NULL;
    (void)fclose(file);
    return found ? strtoull(text, NULL, 10) : 0;
}

static uint64_t resource_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : 0;
}

int64_t cli_memory_limit(void)
{
    int64_t bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    /* A container sees its own control group at the root, in version 2 or version 1. */
    bytes = lower(bytes, number_in("/sys/fs/cgroup/memory.max"));
    bytes = lower(bytes, number_in("/sys/fs/cgroup/memory/memory.limit_in_bytes"));
    return lower(lower(bytes, resource_limit(RLIMIT_RSS)), resource_limit(RLIMIT_AS));
}
