/* The floating-point environment: reductions run in the default one, and leave the caller's as it was. */
#ifndef TR_RUNTIME_FP_STATE_H
#define TR_RUNTIME_FP_STATE_H

#include <stdbool.h>

#ifdef __x86_64__
/* fenv.h would also save the x87 unit, which takes longer than a small reduction. */
#include <xmmintrin.h>

enum { TR_FP_OVERFLOW = _MM_EXCEPT_OVERFLOW, TR_FP_UNDERFLOW = _MM_EXCEPT_UNDERFLOW };
typedef unsigned tr_fp_state;

static inline tr_fp_state tr_fp_enter(void)
{
    const tr_fp_state before = _mm_getcsr();
    if ((before & ~(unsigned)_MM_EXCEPT_MASK) != _MM_MASK_MASK)
        _mm_setcsr(_MM_MASK_MASK);
    return before;
}

static inline void tr_fp_leave(tr_fp_state before)
{
    if (_mm_getcsr() != before)
        _mm_setcsr(before);
}

static inline bool tr_fp_test_and_clear(int flags)
{
    const unsigned state = flags ? _mm_getcsr() : 0;
    if (state & (unsigned)flags)
        _mm_setcsr(state & ~(unsigned)flags);
    return state & (unsigned)flags;
}

#else
#include <fenv.h>

enum { TR_FP_OVERFLOW = FE_OVERFLOW, TR_FP_UNDERFLOW = FE_UNDERFLOW };
typedef fenv_t tr_fp_state;

static inline tr_fp_state tr_fp_enter(void)
{
    tr_fp_state before;
    fegetenv(&before);
    fesetenv(FE_DFL_ENV);
    return before;
}

static inline void tr_fp_leave(tr_fp_state before)
{
    fesetenv(&before);
}

static inline bool tr_fp_test_and_clear(int flags)
{
    const bool raised = fetestexcept(flags);
    if (raised)
        feclearexcept(flags);
    return raised;
}
#endif

/* True on a simulated CPU that never raises a flag, such as Valgrind's. */
extern bool tr_fp_flags_are_missing;

/* Whether any of the flags may have been raised. Clears them. Where flags are missing the answer is always yes, so
 * every reduction that has a rescue takes it, which is slower but gives the same bits. */
static inline bool tr_fp_take_flags(int flags)
{
    return tr_fp_test_and_clear(flags) || (flags && tr_fp_flags_are_missing);
}

#endif
