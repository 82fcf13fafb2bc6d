#include "insight/page.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>

#include "core/status.h"

tr_status tr_write_page(tr_writer_fn *writer, const void *subject, char **text)
{
    if (!text)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the place for the text is NULL");
    *text = NULL;
    size_t size = 0;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    FILE *page = plain ? open_memstream(text, &size) : NULL;
    bool written = false;
    if (page) {
        const locale_t before = uselocale(plain);
        errno = 0;
        writer(page, subject);
        uselocale(before);
        written = !ferror(page) && errno != ENOMEM; /* glibc drops what it has no room for, and sets no flag */
        written = fclose(page) == 0 && written && *text;
    }
    if (plain)
        freelocale(plain);
    if (written)
        return TR_OK;
    free(*text);
    *text = NULL;
    return TR_FAIL(TR_OUT_OF_MEMORY, "no memory for the text");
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
