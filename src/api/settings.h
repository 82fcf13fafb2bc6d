/* Process-wide settings: set by a call, or else by the environment, or else by the machine. */
#ifndef TR_API_SETTINGS_H
#define TR_API_SETTINGS_H

#include "cpu/plan/plan.h"

/* What a checked request will run on. Fails if that would come from a bad environment variable. */
tr_status tr_machine_for(const tr_request *request, tr_machine *machine);

#endif
