#include "pages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "system/command.h"

enum {
    PIECE_BYTES = 16 << 20, /* a millisecond or so, in small pages */
    PIECES_A_THREAD = 2,
    FAULT_AROUND_BYTES = 64 << 10 /* what Linux maps for one fault. MADV_POPULATE_READ also visits every page. */
};

/* Returns whether to go on. */
typedef bool piece_fn(char *piece);

typedef struct sweep {
    piece_fn *visit;
    char *memory;
    size_t pieces;
    atomic_size_t next;
} sweep;

static void *visit_pieces(void *argument)
{
    sweep *const s = argument;
    for (size_t piece; (piece = atomic_fetch_add(&s->next, 1)) < s->pieces;)
        if (!s->visit(s->memory + piece * PIECE_BYTES))
            atomic_store(&s->next, s->pieces);
    return NULL;
}

static void share_out(const cli_input *input, int threads, piece_fn *visit)
{
    const size_t bytes = input->source.mapped ? (size_t)cli_tensor_bytes(&input->tensor) : 0;
    sweep s = {visit, input->source.memory, bytes / PIECE_BYTES, 0};
    pthread_t helpers[TR_MAX_THREADS];
    size_t count = 0;
    while (count + 1 < (size_t)threads && count + 1 < s.pieces / PIECES_A_THREAD &&
           pthread_create(&helpers[count], NULL, visit_pieces, &s) == 0)
        count++;
    if (count > 0)
        visit_pieces(&s);
    while (count > 0)
        pthread_join(helpers[--count], NULL);
}

/* mincore would be quicker to say what is not cached, but it answers truly only about files that we may write. */
static bool touch(char *piece)
{
    const long before = tr_disk_waits();
    for (size_t at = 0; at < PIECE_BYTES; at += FAULT_AROUND_BYTES)
        (void)*(volatile char *)(piece + at);
    return tr_disk_waits() == before;
}

static bool drop(char *piece)
{
    return madvise(piece, PIECE_BYTES, MADV_DONTNEED) == 0;
}

void cli_map_cached_pages(const cli_input *input, int threads)
{
    share_out(input, threads, touch);
}

void cli_drop_pages(const cli_input *input, int threads)
{
    share_out(input, threads, drop);
}
