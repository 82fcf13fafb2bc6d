/* Finds the mean and variance of each column of a file that may be larger than memory.
 *
 * Usage: stream FILE COLUMNS, for a file of raw float32 rows. */
#include <stdio.h>
#include <stdlib.h>

#include <tilereduce/partial.h>

enum { ROWS_AT_ONCE = 256, MOST_COLUMNS = 1 << 20 };

static void fail(const char *message)
{
    fprintf(stderr, "stream: %s\n", message);
    exit(EXIT_FAILURE);
}

static void check(tr_status status)
{
    if (status != TR_OK)
        fail(tr_last_error());
}

static void *allocate(size_t bytes)
{
    void *memory = malloc(bytes);
    if (!memory)
        fail("out of memory");
    return memory;
}

int main(int argc, char **argv)
{
    const long columns = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (columns < 1 || columns > MOST_COLUMNS)
        fail("usage: stream FILE COLUMNS");
    FILE *file = fopen(argv[1], "rb");
    if (!file) {
        perror(argv[1]);
        return EXIT_FAILURE;
    }

    /* One request serves throughout. Only the size of the reduced axis changes, to that of each chunk. */
    int64_t shape[] = {0, columns};
    const int axis = 0;
    const tr_request request = {
        .op = TR_MEAN_VAR, .dtype = TR_FLOAT32, .rank = 2, .shape = shape, .axes = &axis, .axis_count = 1};
    size_t state_bytes = 0;
    check(tr_partial_size(&request, &state_bytes));
    void *state = allocate(state_bytes);
    check(tr_partial_start(&request, state, state_bytes));

    const size_t row_bytes = (size_t)columns * sizeof(float);
    float *rows = allocate(ROWS_AT_ONCE * row_bytes);
    while (!feof(file)) {
        const size_t bytes = fread(rows, 1, ROWS_AT_ONCE * row_bytes, file);
        if (ferror(file))
            fail("cannot read the file");
        if (bytes % row_bytes)
            fail("the file ends inside a row");
        shape[0] = (int64_t)(bytes / row_bytes);
        check(tr_partial_update(&request, &(tr_chunk){.input = rows}, state, state_bytes));
    }

    /* The variances follow the means. */
    float *results = allocate(2 * row_bytes);
    check(tr_partial_result(&request, state, state_bytes, results, NULL));
    for (long column = 0; column < columns; column++)
        printf("column %ld: mean %.9g, variance %.9g\n", column, results[column], results[columns + column]);
    free(results);
    free(rows);
    free(state);
    fclose(file);
    return EXIT_SUCCESS;
}
