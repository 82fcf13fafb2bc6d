#include "runtime/fp_state.h"

#include <float.h>

bool tr_fp_flags_are_missing;

/* Runs when the library is loaded, before a program's own constructors can call it. */
__attribute__((constructor(101))) static void try_flags(void)
{
    const tr_fp_state callers = tr_fp_enter();
    tr_fp_test_and_clear(TR_FP_OVERFLOW);
    volatile float largest = FLT_MAX;
    largest = largest * 2;
    tr_fp_flags_are_missing = !tr_fp_test_and_clear(TR_FP_OVERFLOW);
    tr_fp_leave(callers);
}
