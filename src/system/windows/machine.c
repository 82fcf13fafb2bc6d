#include "system/machine.h"

#include <stdlib.h>
#include <windows.h>

/* The mask covers one processor group, of up to 64 cores. */
int tr_usable_cores(void)
{
    DWORD_PTR allowed = 0;
    DWORD_PTR present = 0;
    return GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present) && allowed
               ? __builtin_popcountll(allowed)
               : (int)max(1, GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
}

int tr_current_core(void)
{
    return (int)GetCurrentProcessorNumber();
}

int64_t tr_cache_bytes(int level)
{
    DWORD size = 0;
    GetLogicalProcessorInformation(NULL, &size);
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION *parts = malloc(size);
    const size_t count = parts && GetLogicalProcessorInformation(parts, &size) ? size / sizeof *parts : 0;
    int64_t bytes = 0;
    for (size_t i = 0; i < count && bytes == 0; i++)
        if (parts[i].Relationship == RelationCache && parts[i].Cache.Level == level &&
            (parts[i].Cache.Type == CacheData || parts[i].Cache.Type == CacheUnified))
            bytes = parts[i].Cache.Size;
    free(parts);
    return bytes;
}

void tr_stay_loaded(void)
{
    static const WCHAR landmark = 0;
    HMODULE library = NULL;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, &landmark, &library);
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
