/* Leaves nothing behind when a signal ends the process. */
#ifndef TR_CLI_SIGNALS_H
#define TR_CLI_SIGNALS_H

#ifdef __cplusplus
extern "C" {
#endif

/* Names the one file to remove if Ctrl-C or the like arrives, or NULL for none. The text is not copied. */
void cli_remove_on_signal(const char *path);

/* Touching a mapped page that its file no longer has raises SIGBUS. From now on that is an error with status 1. */
void cli_catch_lost_pages(void);

#ifdef __cplusplus
}
#endif

#endif
