/* Option values that describe an Ascend platform. As in parse.h, a failure is a usage error. */
#ifndef TR_CLI_ASCEND_OPTIONS_H
#define TR_CLI_ASCEND_OPTIONS_H

#include <tilereduce/ascend.h>

#ifdef __cplusplus
extern "C" {
#endif

/* a2, a3, 950 or a model such as Ascend910B3. `cores` is as in tr_ascend_find_platform. */
bool cli_parse_platform(const char *option, const char *text, int64_t cores, tr_ascend_platform *platform);

bool cli_parse_combine(const char *option, const char *text, tr_ascend_combine *combine);
bool cli_parse_method(const char *option, const char *text, tr_ascend_method *method);

#ifdef __cplusplus
}
#endif

#endif
