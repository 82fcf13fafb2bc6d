/* The limit that reductions are measured against: a bare pass that reads the input and writes the output. */
#ifndef BENCH_LIMIT_H
#define BENCH_LIMIT_H

#include <stddef.h>

#define LIMIT_API __attribute__((visibility("default")))

LIMIT_API void limit_pass(const void *input, size_t input_bytes, void *output, size_t output_bytes, int threads);

/* The best time of several passes, each way of reading that there is included. */
LIMIT_API double limit_seconds(const void *input, size_t input_bytes, void *output, size_t output_bytes, int threads);

#endif
