/* Saving a tensor in the format that its file's name promises: a table of text, raw data, or else .npy. */
#ifndef TR_CLI_SAVE_H
#define TR_CLI_SAVE_H

#include "support/output.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Fails, as a usage error, if the name promises a format that is not written or that cannot hold this shape. `shape`
 * is NULL while it is not known. The functions below are only for a path that has passed. */
bool cli_check_save(const char *path, const cli_shape *shape);

/* Whether the file is text. If not, it is a header followed by the values as they are in memory. */
bool cli_saves_text(const char *path);

/* Whether it is a .npy file, which alone can hold a tensor in Fortran order. */
bool cli_saves_npy(const char *path);

/* Makes that header, and returns its length, which is 0 for raw data. */
size_t cli_make_header(const char *path, const cli_tensor *tensor, cli_text *header);

/* Writes a tensor that is in the machine's byte order to the open file of this path. */
bool cli_write_tensor(const char *path, const cli_tensor *tensor, cli_output *output);

/* Checks, opens, writes and finishes. */
bool cli_save(const char *path, const cli_tensor *tensor);

#ifdef __cplusplus
}
#endif

#endif
