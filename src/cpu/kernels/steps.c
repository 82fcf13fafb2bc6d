/* Compiles the element-wise steps for one instruction set. */
#include "cpu/kernels/cast_steps.h"
#include "cpu/kernels/input_steps.h"
#include "cpu/kernels/key_steps.h"
#include "cpu/kernels/result_steps.h"
#include "cpu/kernels/variance_steps.h"

#define ENTRY(name) name,
tr_step_fn *const ISA_NAME(tr_steps)[TR_STEP_END] = {TR_STEPS(ENTRY)};
