#include "support/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "support/report.h"
#include "support/signals.h"
#include "system/command.h"

enum { MAX_LINKS = 40 };

static bool cannot_write(const cli_output *output)
{
    return CLI_FAIL("cannot write %s: %s", output->name, strerror(errno));
}

/* The open descriptor that a path stands for, or -1. Writing to it keeps the shell's `>>` and position. */
static int named_descriptor(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        const size_t length = strlen(folders[i]);
        char *end = NULL;
        const long number = strncmp(path, folders[i], length) == 0 ? strtol(path + length, &end, 10) : -1;
        if (number >= 0 && number <= INT_MAX && end > path + length && !*end)
            return (int)number;
    }
    return -1;
}

/* Replaces the last part of `path` with `name`, or all of it if `name` is absolute. */
static bool replace_name(char path[PATH_MAX], const char *name)
{
    const char *const slash = name[0] == '/' ? NULL : strrchr(path, '/');
    const size_t kept = slash ? (size_t)(slash - path) + 1 : 0;
    errno = ENAMETOOLONG;
    return (size_t)snprintf(path + kept, PATH_MAX - kept, "%s", name) < PATH_MAX - kept;
}

/* Renaming onto a link would replace the link. Unlike realpath, this also follows one to a file yet to be made. */
static bool follow_links(char path[PATH_MAX])
{
    for (int depth = 0; depth < MAX_LINKS; depth++) {
        char link[PATH_MAX];
        const ssize_t length = named_descriptor(path) < 0 ? readlink(path, link, sizeof link - 1) : -1;
        if (length < 0)
            return true;
        link[length] = '\0';
        if (!replace_name(path, link))
            return false;
    }
    errno = ELOOP;
    return false;
}

static mode_t new_file_mode(void)
{
    const mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static int open_temporary(cli_output *output, const struct stat *existing)
{
    memcpy(output->temporary, output->target, PATH_MAX);
    if (!replace_name(output->temporary, ".tilereduce-XXXXXX"))
        return -1;
    cli_remove_on_signal(output->temporary);
    const int descriptor = mkstemp(output->temporary);
    if (descriptor < 0) {
        cli_remove_on_signal(NULL);
        return -1;
    }
    /* Owners and modes are kept where the user and the file system allow it. */
    if (existing)
        (void)!fchown(descriptor, geteuid() == 0 ? existing->st_uid : geteuid(), existing->st_gid);
    (void)fchmod(descriptor, existing ? existing->st_mode & 0777 : new_file_mode());
    output->replaces = existing;
    return descriptor;
}

static int open_target(cli_output *output)
{
    const int named = named_descriptor(output->target);
    if (named >= 0)
        return dup(named);
    struct stat existing;
    if (stat(output->target, &existing) != 0)
        return errno == ENOENT && *output->target ? open_temporary(output, NULL) : -1;
    if (!S_ISREG(existing.st_mode))
        return open(output->target, O_WRONLY | O_CLOEXEC);
    /* A rename would get past a file's own protection. */
    return access(output->target, W_OK) == 0 ? open_temporary(output, &existing) : -1;
}

bool cli_output_open(const char *path, cli_output *output)
{
    const bool standard = strcmp(path, "-") == 0;
    *output = (cli_output){.name = standard ? "to standard output" : path};
    if (!replace_name(output->target, standard ? "/dev/fd/1" : path) || !follow_links(output->target))
        return cannot_write(output);
    output->descriptor = open_target(output);
    return output->descriptor >= 0 || cannot_write(output);
}

bool cli_output_write(cli_output *output, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = write(output->descriptor, (const char *)bytes + done, size - done);
        if (count < 0)
            return cannot_write(output);
        done += (size_t)count;
    }
    return true;
}

bool cli_output_is_file(const cli_output *output)
{
    return *output->temporary;
}

/* Asking for more than there is would fill the disk, for everyone, before failing. */
static bool reserve(int descriptor, size_t size)
{
    struct statvfs disk;
    const bool lacks_room = fstatvfs(descriptor, &disk) == 0 && disk.f_blocks && size / disk.f_frsize > disk.f_bfree;
    errno = ENOSPC;
    return !lacks_room && tr_size_file(descriptor, size);
}

void *cli_output_map(cli_output *output, size_t size)
{
    cli_catch_lost_pages();
    void *const memory = reserve(output->descriptor, size)
                             ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, output->descriptor, 0)
                             : MAP_FAILED;
    if (memory != MAP_FAILED)
        return memory;
    cannot_write(output);
    return NULL;
}

bool cli_output_finish(cli_output *output, bool keep)
{
    /* The old contents go only once the new ones are on the disk. */
    if (keep && output->replaces && !tr_sync_file(output->descriptor))
        keep = cannot_write(output);
    if (close(output->descriptor) != 0 && keep)
        keep = cannot_write(output);
    if (!cli_output_is_file(output))
        return keep;
    if (keep && rename(output->temporary, output->target) != 0)
        keep = cannot_write(output);
    if (!keep)
        unlink(output->temporary);
    cli_remove_on_signal(NULL);
    return keep;
}
