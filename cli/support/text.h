/* Short text that functions can return by value. */
#ifndef TR_CLI_TEXT_H
#define TR_CLI_TEXT_H

#ifdef __cplusplus
extern "C" {
#endif

/* Room for a .npy header with a shape of the highest rank. */
typedef struct cli_text {
    char text[2048];
} cli_text;

/* What does not fit is dropped. */
__attribute__((format(printf, 2, 3))) void cli_append(cli_text *text, const char *format, ...);

#ifdef __cplusplus
}
#endif

#endif
