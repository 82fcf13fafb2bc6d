/* --trace and --timeline: recording a reduction, and showing it afterwards. */
#ifndef TR_CLI_RECORDING_H
#define TR_CLI_RECORDING_H

#include <tilereduce/insight.h>

typedef struct cli_recording {
    const char *path; /* of the trace, or NULL */
    bool timeline;
    tr_trace *trace;
} cli_recording;

/* Refuses a trace that would overwrite the input or mix with the result. NULL stands for a standard stream. */
bool cli_recording_check(const cli_recording *recording, const char *input, const char *output);

/* Refuses a trace that would overwrite the file that `option` names. `path` may be NULL. */
bool cli_recording_check_operand(const cli_recording *recording, const char *option, const char *path);

/* After success, end with cli_recording_finish. Both do nothing unless something was asked for. */
bool cli_recording_start(cli_recording *recording);

/* Saves and draws the trace if `keep`, and returns whether it did. No other output may be open. */
bool cli_recording_finish(cli_recording *recording, bool keep);

#endif
