#include "insight/page.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/status.h"
#include "system/threads.h"

enum { FIRST_CAPACITY = 256 };

struct tr_page {
    tr_writer_fn *writer;
    const void *subject;
    char *text; /* NULL once memory has run out */
    size_t length, capacity;
};

void tr_print(tr_page *page, const char *format, ...)
{
    while (page->text) {
        va_list values;
        va_start(values, format);
        const int added = vsnprintf(page->text + page->length, page->capacity - page->length, format, values);
        va_end(values);
        if (added >= 0 && page->length + (size_t)added < page->capacity) {
            page->length += (size_t)added;
            return;
        }
        page->capacity *= 2;
        char *larger = added >= 0 ? realloc(page->text, page->capacity) : NULL;
        if (!larger)
            free(page->text);
        page->text = larger;
    }
}

static void run_writer(void *argument)
{
    tr_page *page = argument;
    page->text = calloc(page->capacity, 1);
    page->writer(page, page->subject);
}

tr_status tr_write_page(tr_writer_fn *writer, const void *subject, char **text)
{
    if (!text)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the place for the text is NULL");
    tr_page page = {writer, subject, .capacity = FIRST_CAPACITY};
    *text = tr_in_c_locale(run_writer, &page) ? page.text : NULL;
    return *text ? TR_OK : TR_FAIL(TR_OUT_OF_MEMORY, "no memory for the text");
}

tr_phrase tr_count_phrase(int64_t count, const char *noun)
{
    tr_phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
    return phrase;
}

/* The last unit is followed by NULL. */
static tr_phrase scaled(double amount, double step, const char *const *unit)
{
    for (; amount >= 999.5 && unit[1]; unit++)
        amount /= step;
    tr_phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, amount < 999.5 ? "%.3g %s" : "%.0f %s", amount, *unit);
    return phrase;
}

tr_phrase tr_bytes_phrase(double bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", NULL};
    return bytes < 1024 ? tr_count_phrase((int64_t)bytes, "byte") : scaled(bytes / 1024, 1024, units);
}

tr_phrase tr_time_phrase(int64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s", NULL};
    return scaled((double)ns, 1000, units);
}
