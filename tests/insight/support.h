#ifndef TESTS_INSIGHT_SUPPORT_H
#define TESTS_INSIGHT_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include <tilereduce/insight.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define assert_ok(call)                                                                                                \
    do {                                                                                                               \
        if ((call) != TR_OK)                                                                                           \
            fail_msg("%s", tr_last_error());                                                                           \
    } while (0)

#define assert_refused(call, words)                                                                                    \
    do {                                                                                                               \
        assert_int_not_equal(call, TR_OK);                                                                             \
        assert_non_null(strstr(tr_last_error(), words));                                                               \
    } while (0)

#endif
