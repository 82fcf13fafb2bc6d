/* The working memory of one call. */
#ifndef TR_CPU_GROUPED_MEMORY_H
#define TR_CPU_GROUPED_MEMORY_H

#include <tilereduce/tilereduce.h>

/* Returns room for `count` items, which free() takes back, or else NULL after setting the error. `purpose` is for that
 * message. */
void *tr_allocate(int64_t count, int64_t item_bytes, const char *purpose);

#endif
