#include "emulator.h"
#include "redirect.h"

/* On a small chip, small tensors already take the long loops that large ones take on an H100. */
void redirect_choose_device(long count)
{
    static const int processors[] = {1, 132, 3, 1, 16};
    emulated.processors = processors[count % 5];
}
