/* Arms the command by TILEREDUCE_TEST_FAIL=FIRST,COUNT, and leaves a file named "reached" if it got that far. This
 * waits for main, because the CUDA runtime's constructors crash if an allocation fails. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "failing.h"

static void leave_mark(void)
{
    if (stop_failing())
        close(creat("reached", 0600));
}

int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv);
int __wrap_main(int argc, char **argv)
{
    char *text = getenv("TILEREDUCE_TEST_FAIL");
    if (text && atexit(leave_mark) == 0) {
        const long first = strtol(text, &text, 10);
        start_failing(first, strtol(text + 1, NULL, 10));
    }
    return __real_main(argc, argv);
}
