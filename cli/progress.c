#include "progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const double quiet_seconds = 0.5;
static const double update_seconds = 0.2;

static double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void update(void *context, int64_t done, int64_t total)
{
    cli_progress *const progress = context;
    const double now = now_seconds();
    if (now < progress->due_seconds || done <= 0)
        return;
    progress->due_seconds = now + update_seconds;
    /* A job in the background would write over the shell's prompt. */
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return;
    const double share = (double)done / (double)total;
    const double elapsed = now - progress->start_seconds;
    const double gigabytes = 1e-9 * (double)progress->input_bytes;
    const long left = (long)(elapsed / share - elapsed + 0.5);
    /* The cursor goes back to the start, so that whatever is printed next covers this. */
    fprintf(stderr, "%3d%% of %.1f GB, %.2f GB/s, %ld:%02ld left\033[K\r", (int)(100 * share), gigabytes,
            share * gigabytes / elapsed, left / 60, left % 60);
    progress->shown = true;
}

tr_progress_fn *cli_progress_start(cli_progress *progress, int64_t input_bytes)
{
    const double now = now_seconds();
    *progress = (cli_progress){.input_bytes = input_bytes, .start_seconds = now, .due_seconds = now + quiet_seconds};
    return isatty(STDERR_FILENO) ? update : NULL;
}

void cli_progress_end(const cli_progress *progress)
{
    if (progress->shown)
        fputs("\033[K", stderr);
}
