#include "cpu/grouped/memory.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/status.h"
#include "cpu/grouped/tuning.h"
#include "system/machine.h"

void *tr_allocate(int64_t count, int64_t item_bytes, const char *purpose)
{
    int64_t bytes = 0;
    char *memory = __builtin_mul_overflow(count, item_bytes, &bytes) ? NULL : malloc((size_t)bytes + (bytes == 0));
    if (!memory) {
        tr_set_error("no memory for %s, of %" PRId64 " times %" PRId64 " bytes", purpose, count, item_bytes);
    } else if (bytes >= TR_HUGE_PAGES_FROM_BYTES) {
        /* Labels address this memory at random, so small pages would cost a miss in the TLB for most of them. */
        tr_ask_for_huge_pages(memory, (size_t)bytes);
    }
    return memory;
}
