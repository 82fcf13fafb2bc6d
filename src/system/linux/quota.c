#include "system/linux/quota.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"

enum { PATH_BYTES = 1024 };

/* Reads up to two numbers; whatever is missing or not a number, such as "max", is 0. */
static void read_numbers(const char *directory, const char *name, long long *first, long long *second)
{
    char text[PATH_BYTES + 32];
    (void)snprintf(text, sizeof text, "%s/%s", directory, name);
    FILE *file = fopen(text, "re");
    if (!file || !fgets(text, sizeof text, file))
        text[0] = '\0';
    if (file)
        (void)fclose(file);
    char *rest = NULL;
    *first = strtoll(text, &rest, 10);
    *second = strtoll(rest, NULL, 10);
}

static int64_t quota_of(const char *directory, bool unified)
{
    long long quota = 0;
    long long period = 0;
    long long unused = 0;
    read_numbers(directory, unified ? "cpu.max" : "cpu.cfs_quota_us", &quota, &period);
    if (!unified)
        read_numbers(directory, "cpu.cfs_period_us", &period, &unused);
    return quota > 0 && period > 0 ? tr_min(tr_ceil_div(quota, period), INT_MAX) : INT_MAX;
}

static bool lists_cpu(const char *controllers)
{
    for (const char *at = controllers; (at = strstr(at, "cpu")); at += 3)
        if ((at == controllers || at[-1] == ',') && (at[3] == '\0' || at[3] == ','))
            return true;
    return false;
}

int tr_quota_cores(const char *membership, const char *root)
{
    FILE *file = fopen(membership, "re");
    if (!file)
        return 0;
    int64_t cores = INT_MAX;
    char line[PATH_BYTES];
    while (fgets(line, sizeof line, file)) {
        /* number:controllers:path, with no controllers in version 2 */
        char *controllers = strchr(line, ':');
        char *path = controllers ? strchr(++controllers, ':') : NULL;
        if (!path)
            continue;
        *path++ = '\0';
        path[strcspn(path, "\n")] = '\0';
        const bool unified = *controllers == '\0';
        if (!unified && !lists_cpu(controllers))
            continue;
        for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
            *end = '\0';
            char directory[PATH_BYTES];
            if (snprintf(directory, sizeof directory, "%s%s%s", root, unified ? "" : "/cpu", path) < PATH_BYTES)
                cores = tr_min(cores, quota_of(directory, unified));
        }
    }
    (void)fclose(file);
    return cores == INT_MAX ? 0 : (int)cores;
}
