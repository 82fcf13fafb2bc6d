/* A tensor from a .npy or raw file. */
#ifndef TR_CLI_INPUT_H
#define TR_CLI_INPUT_H

#include "support/source.h"
#include "support/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A stream with no more data than this is always held in memory, where it is reduced exactly as a file would be. */
enum { CLI_HELD_BYTES = 64 << 20 };

typedef struct cli_input {
    cli_tensor tensor; /* without data until it is loaded */
    cli_source source;
    size_t header_bytes;

    /* This is a long stream of raw data whose first size is -1. Until its end is reached, that size stands at 1. */
    bool open_ended;

    bool is_npy;
    bool is_embedded; /* other bytes may follow the data */
} cli_input;

/* The text of each option, or NULL. Raw data needs a type and a shape, and a .npy file must agree with them. */
typedef struct cli_input_options {
    const char *dtype;
    const char *shape;
    const char *offset;
    const char *npy_for; /* the option that named this file, if it is not the main input and so cannot be raw */
} cli_input_options;

/* Finds the type and shape of the tensor in a file or "-". Returns the exit status; only after CLI_OK is there anything
 * to close. Either load the data next, or read it from the source in pieces and then check its length. */
int cli_start_input(const char *path, const cli_input_options *options, cli_input *input);

/* Maps the data, or holds it in memory. */
bool cli_load_input(cli_input *input);

/* Checks how many bytes were found after the header, and settles an open-ended shape. Unless they reach the end of the
 * source, they must be more than the data. */
bool cli_check_input_length(cli_input *input, size_t bytes, bool reach_the_end);

/* Starts and loads an input. */
int cli_open_input(const char *path, const char *dtype, const char *shape, cli_input *input);

void cli_close_input(cli_input *input);

#ifdef __cplusplus
}
#endif

#endif
