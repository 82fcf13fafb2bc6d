/* The bytes of a file or stream. Files are mapped, so they may exceed memory; streams are read as far as needed. */
#ifndef TR_CLI_SOURCE_H
#define TR_CLI_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cli_source {
    const char *name; /* for messages */
    const char *bytes;
    size_t size; /* of a stream, what has been read so far */
    bool complete;

    int descriptor;
    struct stat opened;
    bool mapped;
    char *memory;
    size_t capacity;
} cli_source;

/* "-" is standard input. Close the source even if this fails. */
bool cli_source_open(const char *path, cli_source *source);

/* Reads until there are `size` bytes or the source is complete. This may move `bytes`. */
bool cli_source_fill(cli_source *source, size_t size);

/* Call after using the bytes: fails if a mapped file was written to meanwhile. */
bool cli_source_check_unchanged(const cli_source *source);

void cli_source_close(cli_source *source);

#ifdef __cplusplus
}
#endif

#endif
