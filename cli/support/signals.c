#include "support/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "support/report.h"
#include "support/text.h"

static _Atomic(const char *) unfinished_path;
static cli_text lost_page_message;

static void remove_unfinished_file(void)
{
    const char *const path = unfinished_path;
    if (path)
        unlink(path);
}

static void on_interrupt(int number)
{
    remove_unfinished_file();
    /* Dying of the same signal tells a calling shell to stop as well. */
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void on_lost_page(int number)
{
    (void)number;
    /* Every thread may fault at once. One reports, and its exit ends the rest. */
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&reported))
        pause();
    remove_unfinished_file();
    (void)!write(STDERR_FILENO, lost_page_message.text, strlen(lost_page_message.text));
    _exit(CLI_FAILED);
}

void cli_remove_on_signal(const char *path)
{
    static const int interrupts[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGALRM, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    unfinished_path = path;
    for (size_t i = 0; path && i < sizeof interrupts / sizeof *interrupts; i++) {
        /* One that the caller ignores, as nohup does, stays ignored. */
        struct sigaction before;
        if (sigaction(interrupts[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(interrupts[i], &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    }
}

void cli_catch_lost_pages(void)
{
    lost_page_message = (cli_text){""};
    cli_append(&lost_page_message, "%s: a file was truncated, or its disk failed, while it was in use\n",
               cli_program());
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = on_lost_page}, NULL);
}
