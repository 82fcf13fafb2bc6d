/* Process-wide settings: set by a call, or else by the environment, or else by the machine. */
#ifndef TR_API_SETTINGS_H
#define TR_API_SETTINGS_H

#include <tilereduce/tilereduce.h>

#include "cpu/kernels/kernels.h"

/* These fail if the answer would come from a bad environment variable. */
tr_status tr_current_threads(int *threads);
tr_status tr_current_isa(const tr_isa **isa);

#endif
