#include "device.h"

#include <strings.h>

#include "support/report.h"

bool cli_parse_device(const char *name, const cli_recording *recording, bool *on_gpu)
{
    *on_gpu =
        name && (strcasecmp(name, "cuda") == 0 || strcasecmp(name, "gpu") == 0 || strcasecmp(name, "cuda:0") == 0);
    if (name && !*on_gpu && strcasecmp(name, "cpu") != 0)
        return CLI_FAIL("--device '%s' is not cpu or cuda; CUDA_VISIBLE_DEVICES chooses among GPUs", name);
    if (*on_gpu && (recording->path || recording->timeline))
        return CLI_FAIL("%s shows the CPU's threads, so it cannot go with --device cuda",
                        recording->path ? "--trace" : "--timeline");
    return true;
}
