/* Memory with an unreadable page on each side, which the bytes in use touch on one side or the other. */
#ifndef TESTS_ENGINE_GUARDED_H
#define TESTS_ENGINE_GUARDED_H

#include <stdbool.h>
#include <stddef.h>

typedef struct guarded {
    char *mapping, *data;
    size_t mapped, bytes;
} guarded;

guarded guarded_create(size_t bytes, bool at_end);
void guarded_free(guarded *g);

/* Makes the bytes in use unreadable too. */
void guarded_close(const guarded *g);

#endif
