/* Setting up and tearing down a mapped file's page tables, on every core.
 *
 * For a file cached in 4 KiB pages these take longer than the reduction. Left alone, threads that read the same rows
 * queue for the same table's lock, and unmapping runs on one core. Neither function changes what the memory holds. */
#ifndef TR_CLI_PAGES_H
#define TR_CLI_PAGES_H

#include "support/input.h"

/* Stops at the first part that is not cached, since a file larger than memory would then be read twice. */
void cli_map_cached_pages(const cli_input *input, int threads);

void cli_drop_pages(const cli_input *input, int threads);

#endif
