// A host implementation of part of Ascend C, which checks a kernel while it runs it. tilereduce/check.h launches one.
//
// A call that is not declared here is not modelled, so it fails to compile.
#ifndef TILEREDUCE_KERNEL_OPERATOR_H
#define TILEREDUCE_KERNEL_OPERATOR_H

#include <tilereduce/checker/buffers.h>
#include <tilereduce/checker/copy.h>
#include <tilereduce/checker/elementwise.h>
#include <tilereduce/checker/global.h>
#include <tilereduce/checker/high_level.h>
#include <tilereduce/checker/language.h>
#include <tilereduce/checker/reduce.h>
#include <tilereduce/checker/scalar.h>
#include <tilereduce/checker/select.h>
#include <tilereduce/checker/sync.h>
#include <tilereduce/checker/tensors.h>

#endif
