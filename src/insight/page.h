/* Text that grows in memory, and is then handed to the caller. */
#ifndef TR_INSIGHT_PAGE_H
#define TR_INSIGHT_PAGE_H

#include <tilereduce/tilereduce.h>

typedef struct tr_page tr_page;
typedef void tr_writer_fn(tr_page *page, const void *subject);

/* Adds to the page. If memory runs out, tr_write_page fails in the end. */
__attribute__((format(printf, 2, 3))) void tr_print(tr_page *page, const char *format, ...);

/* Sets `text` to what `writer` prints, or to NULL on failure. Decimal points are points in every locale. */
tr_status tr_write_page(tr_writer_fn *writer, const void *subject, char **text);

/* A few words that functions can return by value. */
typedef struct tr_phrase {
    char text[64];
} tr_phrase;

tr_phrase tr_count_phrase(int64_t count, const char *noun); /* "1 task", "2 tasks" */
tr_phrase tr_bytes_phrase(double bytes);                    /* "640 bytes", "1.5 MiB" */
tr_phrase tr_time_phrase(int64_t ns);                       /* "12.3 us", "4.56 ms" */

#endif
