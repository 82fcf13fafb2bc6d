/* What a system tells of its cores and caches, and its hints for memory. The folders linux, plain and windows each
 * define these. None changes a result, so a system may do without any of them. */
#ifndef TR_SYSTEM_MACHINE_H
#define TR_SYSTEM_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The cores that this process may keep busy, at least 1. On Linux that is the lower of its CPU affinity and its
 * container's quota; and where an OpenMP runtime has pinned the calling thread, the runtime's places count as the
 * affinity. */
int tr_usable_cores(void);

/* The core that runs the calling thread, or -1 if unknown. */
int tr_current_core(void);

/* The size of one data cache of level 1, 2 or 3. At most 0 if unknown. */
int64_t tr_cache_bytes(int level);

/* Keeps the library's code mapped until the process ends, since threads will run it after any unloading. */
void tr_stay_loaded(void);

void tr_ask_for_huge_pages(void *data, size_t bytes);

/* Lets the system take back the pages of this memory whenever it needs them, after which their contents are lost.
 * Returns false if it cannot, or if the memory would still count against a limit. */
bool tr_lend_pages(void *data, size_t bytes);

#endif
