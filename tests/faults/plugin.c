/* Someone's plug-in, which contains the static library and takes no precautions. */
#include <tilereduce/tilereduce.h>

__typeof__(tr_reduce) *const plugin_reduce = tr_reduce;
