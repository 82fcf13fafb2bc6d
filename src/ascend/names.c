/* The names of the enumerations in ascend.h. */
#include <tilereduce/ascend.h>

const char *tr_ascend_method_name(tr_ascend_method method)
{
    static const char *const names[] = {
        [TR_ASCEND_BALANCED] = "balanced", [TR_ASCEND_BINARY] = "binary", [TR_ASCEND_BRANCH] = "branch"};
    return (unsigned)method < sizeof names / sizeof *names ? names[method] : NULL;
}

const char *tr_ascend_combine_name(tr_ascend_combine combine)
{
    static const char *const names[] = {[TR_ASCEND_FLAT_COMBINE] = "flat", [TR_ASCEND_TREE_COMBINE] = "tree"};
    return (unsigned)combine < sizeof names / sizeof *names ? names[combine] : NULL;
}

const char *tr_ascend_activity_name(tr_ascend_activity activity)
{
    static const char *const names[] = {
        [TR_ASCEND_LAUNCH] = "launch",     [TR_ASCEND_COPY_IN] = "copy in", [TR_ASCEND_VECTOR] = "vector",
        [TR_ASCEND_COPY_OUT] = "copy out", [TR_ASCEND_BARRIER] = "barrier", [TR_ASCEND_COMBINE] = "combine"};
    return (unsigned)activity < sizeof names / sizeof *names ? names[activity] : NULL;
}

const char *tr_ascend_template_name(tr_ascend_template kind)
{
    static const char *const names[] = {[TR_ASCEND_BASE] = "Base",
                                        [TR_ASCEND_GROUP] = "Group",
                                        [TR_ASCEND_EMPTY] = "Empty",
                                        [TR_ASCEND_AR_FULL_LOAD] = "AR full load",
                                        [TR_ASCEND_AR_COLUMN_SPLIT] = "AR column split",
                                        [TR_ASCEND_ARA_FULL_LOAD] = "ARA full load",
                                        [TR_ASCEND_ARA_ROW_SPLIT] = "ARA row split",
                                        [TR_ASCEND_DENSE] = "Dense"};
    return (unsigned)kind < sizeof names / sizeof *names ? names[kind] : NULL;
}
