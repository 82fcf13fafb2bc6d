/* The .npy header, versions 1 to 3, as bytes in memory. `name` names the file in messages. */
#ifndef TR_CLI_NPY_H
#define TR_CLI_NPY_H

#include "support/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Enough of a file's start to tell how long its header is. */
enum { CLI_NPY_PREFIX_BYTES = 12 };

bool cli_npy_has_magic(const char *bytes, size_t size);

/* Finds where the data starts, from a file's first CLI_NPY_PREFIX_BYTES, or all of a shorter file. */
bool cli_npy_header_bytes(const char *name, const char *bytes, size_t size, size_t *header_bytes);

/* Fills all but `data` from a whole header. Opaque bytes come back as the first type that is saved as such. */
bool cli_npy_parse_header(const char *name, const char *bytes, size_t header_bytes, cli_tensor *tensor);

/* Writes a version 1 header, and returns its length: a multiple of 64. */
size_t cli_npy_format_header(const cli_tensor *tensor, cli_text *header);

/* The type of a code such as "<f4", "<f" or "?", or of a name such as "float32" or "intc", or TR_NO_DTYPE. */
tr_dtype cli_npy_dtype(const char *code, bool *byte_swapped);

#ifdef __cplusplus
}
#endif

#endif
