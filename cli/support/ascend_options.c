#include "support/ascend_options.h"

#include <strings.h>

#include "support/report.h"

bool cli_parse_platform(const char *option, const char *text, int64_t cores, tr_ascend_platform *platform)
{
    return tr_ascend_find_platform(text, cores, platform) == TR_OK || CLI_FAIL("%s: %s", option, tr_last_error());
}

bool cli_parse_combine(const char *option, const char *text, tr_ascend_combine *combine)
{
    for (*combine = TR_ASCEND_FLAT_COMBINE; tr_ascend_combine_name(*combine); ++*combine)
        if (strcasecmp(text, tr_ascend_combine_name(*combine)) == 0)
            return true;
    return CLI_FAIL("%s: '%s' is not a way to combine groups; choose from flat, tree", option, text);
}

bool cli_parse_method(const char *option, const char *text, tr_ascend_method *method)
{
    for (*method = TR_ASCEND_BALANCED; tr_ascend_method_name(*method); ++*method)
        if (strcasecmp(text, tr_ascend_method_name(*method)) == 0)
            return true;
    return CLI_FAIL("%s: '%s' is not a method; choose from balanced, binary, branch", option, text);
}
