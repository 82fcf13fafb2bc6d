/* The bytes of a file or stream, from some offset on. Its start is held in memory, as far as it has been asked for. A
 * large file is mapped instead, so it may exceed memory. Either can also be read piece by piece. */
#ifndef TR_CLI_SOURCE_H
#define TR_CLI_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cli_source {
    const char *name; /* for messages */
    const char *bytes;
    size_t size;      /* of `bytes` */
    bool complete;    /* `bytes` reaches the end */
    size_t file_size; /* of a large file, less the offset. 0 for a stream, and a small file counts as one. */

    int descriptor;
    struct stat opened;
    off_t start; /* the place of the first byte in a large file */
    bool mapped;
    char *memory;
    size_t capacity;
} cli_source;

/* "-" is standard input. Close the source even if this fails. */
bool cli_source_open(const char *path, int64_t offset, cli_source *source);

/* Reads until there are `size` bytes or the source is complete. This may move `bytes`. */
bool cli_source_fill(cli_source *source, size_t size);

/* Copies the bytes from `position` on, and holds none of them. `count` is less than `size` only at the end. A stream
 * must be read in order, and cannot be filled any more. */
bool cli_source_read(const cli_source *source, size_t position, size_t size, char *buffer, size_t *count);

/* Call after using the bytes: fails if a large file was written to meanwhile. */
bool cli_source_check_unchanged(const cli_source *source);

void cli_source_close(cli_source *source);

#ifdef __cplusplus
}
#endif

#endif
