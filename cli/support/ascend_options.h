/* Option values that describe an Ascend platform. As in parse.h, a failure is a usage error. */
#ifndef TR_CLI_ASCEND_OPTIONS_H
#define TR_CLI_ASCEND_OPTIONS_H

#include <tilereduce/ascend.h>

#ifdef __cplusplus
extern "C" {
#endif

/* a2, a3 or 950; also A5, 910B, Ascend910B3, ascend910_93, 950PR and the like. */
bool cli_parse_chip(const char *option, const char *text, tr_ascend_chip *chip);

/* The same names, with the model's core count. `cores` is as in tr_ascend_find_platform. */
bool cli_parse_platform(const char *option, const char *text, int64_t cores, tr_ascend_platform *platform);

bool cli_parse_combine(const char *option, const char *text, tr_ascend_combine *combine);
bool cli_parse_method(const char *option, const char *text, tr_ascend_method *method);

#ifdef __cplusplus
}
#endif

#endif
