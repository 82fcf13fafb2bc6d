#include "guarded.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

#ifdef _WIN32
#include <windows.h>

static size_t page_bytes(void)
{
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwPageSize;
}

static char *map_closed(size_t bytes)
{
    return VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_NOACCESS);
}

static bool set_access(char *pages, size_t bytes, bool is_open)
{
    return VirtualProtect(pages, bytes, is_open ? PAGE_READWRITE : PAGE_NOACCESS, &(DWORD){0});
}

static void unmap(const guarded *g)
{
    VirtualFree(g->mapping, 0, MEM_RELEASE);
}
#else
#include <sys/mman.h>
#include <unistd.h>

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static char *map_closed(size_t bytes)
{
    char *pages = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static bool set_access(char *pages, size_t bytes, bool is_open)
{
    return mprotect(pages, bytes, is_open ? PROT_READ | PROT_WRITE : PROT_NONE) == 0;
}

static void unmap(const guarded *g)
{
    munmap(g->mapping, g->mapped);
}
#endif

guarded guarded_create(size_t bytes, bool at_end)
{
    const size_t page = page_bytes();
    const size_t inner = (bytes / page + 1) * page;
    guarded g = {.mapped = inner + 2 * page, .bytes = bytes};
    g.mapping = map_closed(g.mapped);
    assert_non_null(g.mapping);
    assert_true(set_access(g.mapping + page, inner, true));
    g.data = g.mapping + page + (at_end ? inner - bytes : 0);
    return g;
}

void guarded_free(guarded *g)
{
    if (g->mapping)
        unmap(g);
    g->mapping = NULL;
}

void guarded_close(const guarded *g)
{
    assert_true(set_access(g->mapping, g->mapped, false));
}
