#include "cpu/grouped/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/status.h"
#include "cpu/grouped/tuning.h"

void *tr_allocate(int64_t count, int64_t item_bytes, const char *purpose)
{
    int64_t bytes = 0;
    char *memory = __builtin_mul_overflow(count, item_bytes, &bytes) ? NULL : malloc((size_t)bytes + (bytes == 0));
    if (!memory) {
        tr_set_error("no memory for %s, of %" PRId64 " times %" PRId64 " bytes", purpose, count, item_bytes);
    } else if (bytes >= TR_HUGE_PAGES_FROM_BYTES) {
        /* Labels address this memory at random, so small pages would cost a miss in the TLB for most of them. */
        const size_t page = (size_t)sysconf(_SC_PAGESIZE);
        const size_t skipped = -(uintptr_t)memory % page;
        (void)madvise(memory + skipped, ((size_t)bytes - skipped) / page * page, MADV_HUGEPAGE);
    }
    return memory;
}
