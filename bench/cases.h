/* Benchmark cases: rows of cases.csv, with data to match. */
#ifndef BENCH_CASES_H
#define BENCH_CASES_H

#include <stdio.h>

#include <tilereduce/tilereduce.h>

typedef struct bench_case {
    char name[64], description[256];
    tr_request request;
    int64_t shape[TR_MAX_RANK], strides[TR_MAX_RANK], output_strides[TR_MAX_RANK];
    int axes[TR_MAX_RANK];
    size_t element_bytes; /* of the view, without its gaps */
    size_t margin_bytes;  /* at each end of the last axis */
    size_t memory_bytes, output_bytes;
    char *memory, *input, *output;
} bench_case;

/* Parses one row. Returns false if it is not a case, as the heading is not. */
bool case_parse(bench_case *c, const char *row);

/* Ordinary data, on which any, all and products cannot end early. Exits if there is no memory. */
void case_allocate(bench_case *c);
void case_free(bench_case *c);

#endif
