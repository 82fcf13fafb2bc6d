#include "system/machine.h"

#include <dlfcn.h>
#include <unistd.h>
#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

#include "system/posix/start.h"

int tr_usable_cores(void)
{
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 0 ? (int)cores : 1;
}

void tr_place_worker(pthread_t worker)
{
    (void)worker;
}

int tr_current_core(void)
{
    return -1;
}

int64_t tr_cache_bytes(int level)
{
#ifdef __APPLE__
    static const char *const names[] = {"hw.l1dcachesize", "hw.l2cachesize", "hw.l3cachesize"};
    int64_t bytes = 0;
    return sysctlbyname(names[level - 1], &bytes, &(size_t){sizeof bytes}, NULL, 0) == 0 ? bytes : 0;
#else
    (void)level;
    return 0;
#endif
}

/* The reference that this takes is never given back. */
void tr_stay_loaded(void)
{
    static const char landmark = 0;
    Dl_info library;
    if (dladdr(&landmark, &library))
        (void)dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void tr_ask_for_huge_pages(void *data, size_t bytes)
{
    (void)data, (void)bytes;
}

bool tr_lend_pages(void *data, size_t bytes)
{
    (void)data, (void)bytes;
    return false;
}
