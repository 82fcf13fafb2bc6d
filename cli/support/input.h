/* A tensor from a .npy or raw file. */
#ifndef TR_CLI_INPUT_H
#define TR_CLI_INPUT_H

#include "support/source.h"
#include "support/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cli_input {
    cli_tensor tensor;
    cli_source source;
} cli_input;

/* `path` is a file or "-". `dtype` and `shape` are the text of --dtype and --shape, or NULL: a raw file needs both,
 * and a .npy file must agree with them. Returns the exit status; only after CLI_OK is there anything to close. */
int cli_open_input(const char *path, const char *dtype, const char *shape, cli_input *input);

void cli_close_input(cli_input *input);

#ifdef __cplusplus
}
#endif

#endif
