/* File formats, known by the ending of a name or by a file's first bytes. */
#ifndef TR_CLI_FORMATS_H
#define TR_CLI_FORMATS_H

#include "support/source.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Enough of a file's start for cli_format_of_bytes, with room for a long header of text before binary data. */
enum { CLI_FORMAT_PREFIX_BYTES = 64 << 10 };

typedef enum cli_encoding { CLI_FOREIGN, CLI_NPY, CLI_RAW, CLI_TABLE } cli_encoding;

typedef struct cli_format {
    const char *name;       /* follows "is", as in "a FITS file" */
    const char *extensions; /* with a space after each */
    const char *advice;     /* on how to read it; may be NULL */
    cli_encoding encoding;  /* in which the commands write it */
    char separator;         /* of a table's columns */
    bool is_text;
    bool may_be_raw; /* whether raw data goes by such names */
} cli_format;

/* The format that a path's extension promises, in any case. NULL if it promises none. */
const cli_format *cli_format_of_name(const char *path);

/* The format, other than .npy, whose signature a file has. NULL if there is none. */
const cli_format *cli_format_of_bytes(const cli_source *source);

bool cli_looks_like_text(const cli_source *source);

#ifdef __cplusplus
}
#endif

#endif
