#include "recording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/formats.h"
#include "support/output.h"
#include "support/report.h"

enum { FEWEST_COLUMNS = 60, USUAL_COLUMNS = 100, MOST_COLUMNS = 200 };

static bool is_stream(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* A file that does not exist yet is known by its folder, and by the name that this returns. NULL if by nothing. */
static const char *identify(const char *path, int stream, struct stat *file)
{
    if (is_stream(path) ? fstat(stream, file) == 0 : stat(path, file) == 0)
        return "";
    if (is_stream(path))
        return NULL;
    const char *const slash = strrchr(path, '/');
    const char *const name = slash ? slash + 1 : path;
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    return stat(folder, file) == 0 ? name : NULL;
}

static bool collides(const char *trace, const char *other, int stream)
{
    struct stat first;
    struct stat second;
    const char *const first_name = identify(trace, STDOUT_FILENO, &first);
    const char *const second_name = identify(other, stream, &second);
    return first_name && second_name && strcmp(first_name, second_name) == 0 && same_file(&first, &second) &&
           !S_ISCHR(first.st_mode);
}

bool cli_recording_check(const cli_recording *recording, const char *input, const char *output)
{
    const char *const path = recording->path;
    if (path && collides(path, input, STDIN_FILENO))
        return CLI_FAIL("--trace: '%s' is the input; choose another file", path);
    if (path && collides(path, output, STDOUT_FILENO))
        return CLI_FAIL("--trace: the result also goes to '%s'; choose another file", path);
    const cli_format *const format = path ? cli_format_of_name(path) : NULL;
    if (format && strcasecmp(strrchr(path, '.'), ".json") != 0 && strcasecmp(strrchr(path, '.'), ".txt") != 0)
        return CLI_FAIL("--trace: '%s' promises %s, but a trace is JSON; end the name in .json", path, format->name);
    return true;
}

bool cli_recording_check_operand(const cli_recording *recording, const char *option, const char *path)
{
    return !recording->path || !path || !collides(recording->path, path, STDIN_FILENO) ||
           CLI_FAIL("--trace: '%s' is the file of %s; choose another file", recording->path, option);
}

/* Finds a bad path before the work. Opening a pipe or a device has effects of its own, so those are not tried. */
static bool can_write(const char *path)
{
    struct stat file;
    if (is_stream(path) || (stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode)))
        return true;
    cli_output output;
    if (!cli_output_open(path, &output))
        return false;
    cli_output_finish(&output, false);
    return true;
}

bool cli_recording_start(cli_recording *recording)
{
    if (!recording->path && !recording->timeline)
        return true;
    return can_write(recording->path) && cli_check(tr_trace_start(&recording->trace));
}

static bool save(const tr_trace *trace, const char *path)
{
    char *text = NULL;
    if (!cli_check(tr_trace_json(trace, &text)))
        return false;
    cli_output output;
    const bool saved =
        cli_output_open(path, &output) && cli_output_finish(&output, cli_output_write(&output, text, strlen(text)));
    free(text);
    return saved;
}

static bool draw(const tr_trace *trace)
{
    struct winsize window;
    int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : USUAL_COLUMNS;
    columns = columns < FEWEST_COLUMNS ? FEWEST_COLUMNS : columns > MOST_COLUMNS ? MOST_COLUMNS : columns;
    char *text = NULL;
    if (!cli_check(tr_trace_timeline(trace, columns, &text)))
        return false;
    fputs(text, stderr);
    free(text);
    return true;
}

bool cli_recording_finish(cli_recording *recording, bool keep)
{
    tr_trace *const trace = recording->trace;
    if (trace && keep) {
        /* A printed result comes first. cli_finish reports it if this fails. */
        (void)fflush(stdout);
        keep = cli_check(tr_trace_stop(trace)) && (!recording->timeline || draw(trace)) &&
               (!recording->path || save(trace, recording->path));
    }
    tr_trace_free(trace);
    return keep;
}
