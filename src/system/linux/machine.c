#include "system/machine.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/arithmetic.h"
#include "system/linux/openmp.h"
#include "system/linux/quota.h"
#include "system/posix/start.h"

int tr_usable_cores(void)
{
    tr_affinity allowed;
    const bool known = tr_openmp_cores(&allowed) || tr_get_affinity(0, &allowed);
    const int64_t cores = known ? tr_count_cores(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    const int quota = tr_quota_cores("/proc/self/cgroup", "/sys/fs/cgroup");
    return (int)tr_max(1, quota > 0 ? tr_min(cores, quota) : cores);
}

void tr_place_worker(pthread_t worker)
{
    tr_affinity places;
    if (tr_openmp_cores(&places))
        pthread_setaffinity_np(worker, sizeof places.sets, places.sets);
}

int tr_current_core(void)
{
    return sched_getcpu();
}

int64_t tr_cache_bytes(int level)
{
#ifdef _SC_LEVEL1_DCACHE_SIZE
    return sysconf(level == 1 ? _SC_LEVEL1_DCACHE_SIZE : level == 2 ? _SC_LEVEL2_CACHE_SIZE : _SC_LEVEL3_CACHE_SIZE);
#else
    (void)level; /* musl does not say. */
    return 0;
#endif
}

/* The library, and any plug-in that contains it, is linked with -z nodelete. */
void tr_stay_loaded(void) {}

/* The advice covers the pages at both ends too. Leaving one out would split a mapping, which then could not grow. */
void tr_ask_for_huge_pages(void *data, size_t bytes)
{
    const size_t lead = (uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise((char *)data - lead, lead + bytes, MADV_HUGEPAGE);
}

static bool is_capped(int resource)
{
    struct rlimit cap;
    return getrlimit(resource, &cap) != 0 || cap.rlim_cur != RLIM_INFINITY;
}

bool tr_lend_pages(void *data, size_t bytes)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t skipped = -(uintptr_t)data % page;
    return bytes > skipped && !is_capped(RLIMIT_AS) && !is_capped(RLIMIT_DATA) &&
           madvise((char *)data + skipped, (bytes - skipped) / page * page, MADV_FREE) == 0;
}
