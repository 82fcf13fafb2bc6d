/* Living beside an OpenMP runtime that binds threads to cores.
 *
 * Under OMP_PROC_BIND and its relatives, a runtime divides the cores that the process started with into "places", and
 * pins the program's own thread to the first. GNU's does so when it is loaded, as by `import torch`; LLVM's and Intel's
 * when they are first used. That thread's affinity then says nothing about the cores of the process, and workers that
 * inherited it would all share one core. */
#ifndef TR_SYSTEM_LINUX_OPENMP_H
#define TR_SYSTEM_LINUX_OPENMP_H

#include "system/linux/affinity.h"

/* If an OpenMP runtime has pinned the calling thread, stores the cores of all its places and returns true. Always false
 * under TILEREDUCE_KEEP_AFFINITY. */
bool tr_openmp_cores(tr_affinity *cores);

#endif
