/* The names of the tiling methods and templates. */
#include <tilereduce/ascend.h>

const char *tr_ascend_method_name(tr_ascend_method method)
{
    static const char *const names[] = {
        [TR_ASCEND_BALANCED] = "balanced", [TR_ASCEND_BINARY] = "binary", [TR_ASCEND_BRANCH] = "branch"};
    return (unsigned)method < sizeof names / sizeof *names ? names[method] : NULL;
}

const char *tr_ascend_template_name(tr_ascend_template kind)
{
    static const char *const names[] = {[TR_ASCEND_BASE] = "Base",
                                        [TR_ASCEND_GROUP] = "Group",
                                        [TR_ASCEND_EMPTY] = "Empty",
                                        [TR_ASCEND_AR_FULL_LOAD] = "AR full load",
                                        [TR_ASCEND_AR_COLUMN_SPLIT] = "AR column split",
                                        [TR_ASCEND_ARA_FULL_LOAD] = "ARA full load",
                                        [TR_ASCEND_ARA_ROW_SPLIT] = "ARA row split"};
    return (unsigned)kind < sizeof names / sizeof *names ? names[kind] : NULL;
}
