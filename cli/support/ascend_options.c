#include "support/ascend_options.h"

#include <string.h>
#include <strings.h>

#include "support/report.h"

bool cli_parse_chip(const char *option, const char *text, tr_ascend_chip *chip)
{
    /* Model numbers go on to name a variant, as in 910B3 or 950PR. */
    static const struct {
        const char *name;
        bool has_variants;
        tr_ascend_chip chip;
    } names[] = {
        {"a2", false, TR_ASCEND_A2},   {"910b", true, TR_ASCEND_A2},   {"a3", false, TR_ASCEND_A3},
        {"910c", false, TR_ASCEND_A3}, {"910_93", true, TR_ASCEND_A3}, {"a5", false, TR_ASCEND_950},
        {"950", false, TR_ASCEND_950}, {"950pr", true, TR_ASCEND_950}, {"950dt", true, TR_ASCEND_950},
    };
    const char *name = strncasecmp(text, "ascend", 6) == 0 ? text + 6 : text;
    name += strspn(name, " -_");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strncasecmp(name, names[i].name, strlen(names[i].name) + !names[i].has_variants) == 0) {
            *chip = names[i].chip;
            return true;
        }
    }
    return CLI_FAIL("%s: '%s' is not an Ascend chip; choose from a2, a3, 950", option, text);
}

bool cli_parse_method(const char *option, const char *text, tr_ascend_method *method)
{
    for (*method = TR_ASCEND_BALANCED; tr_ascend_method_name(*method); ++*method)
        if (strcasecmp(text, tr_ascend_method_name(*method)) == 0)
            return true;
    return CLI_FAIL("%s: '%s' is not a method; choose from balanced, binary, branch", option, text);
}
