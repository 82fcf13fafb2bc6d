/* --device */
#ifndef TR_CLI_DEVICE_H
#define TR_CLI_DEVICE_H

#include "recording.h"

/* `name` may be NULL. Only the CPU's threads can be recorded. */
bool cli_parse_device(const char *name, const cli_recording *recording, bool *on_gpu);

#endif
