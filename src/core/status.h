#ifndef TR_CORE_STATUS_H
#define TR_CORE_STATUS_H

#include <tilereduce/tilereduce.h>

/* Sets the text that tr_last_error returns on this thread. */
__attribute__((cold, format(printf, 1, 2))) void tr_set_error(const char *format, ...);

/* Use as `return TR_FAIL(TR_TOO_LARGE, "rank %d ...", rank)`. */
#define TR_FAIL(status, ...) (tr_set_error(__VA_ARGS__), (status))

/* Passes a failure on to the caller. */
#define TR_TRY(call)                                                                                                   \
    do {                                                                                                               \
        const tr_status tried = (call);                                                                                \
        if (tried != TR_OK)                                                                                            \
            return tried;                                                                                              \
    } while (0)

#endif
