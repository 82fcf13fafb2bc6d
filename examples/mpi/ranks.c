/* Finds the variance of each column of a matrix whose rows are spread over MPI ranks.
 *
 *   mpicc ranks.c -o ranks $(pkg-config --cflags --libs tilereduce) && mpirun -n 4 ./ranks
 *
 * Each rank reduces its own rows to a state, and the states are merged up a binary tree. MPI_Reduce would choose the
 * order of the merges itself. With a tree of our own, the bits depend only on the number of ranks. */
#include <stdio.h>
#include <stdlib.h>

#include <mpi.h>
#include <tilereduce/partial.h>

enum { ROWS_PER_RANK = 1000, COLUMNS = 2 };

static const int64_t shape[] = {ROWS_PER_RANK, COLUMNS};
static const int axis = 0;
static const tr_request request = {
    .op = TR_VAR, .dtype = TR_FLOAT64, .rank = 2, .shape = shape, .axes = &axis, .axis_count = 1};

static void fail(const char *message)
{
    fprintf(stderr, "ranks: %s\n", message);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void check(tr_status status)
{
    if (status != TR_OK)
        fail(tr_last_error());
}

/* Column 0 counts the rows from 10^12, where a sum of squares would lose the variance. Column 1 is the rank. */
static void add_own_rows(int rank, void *state, size_t bytes)
{
    static double rows[ROWS_PER_RANK][COLUMNS];
    for (int row = 0; row < ROWS_PER_RANK; row++) {
        rows[row][0] = 1e12 + (double)rank * ROWS_PER_RANK + row;
        rows[row][1] = rank;
    }
    check(tr_partial_update(&request, &(tr_chunk){.input = rows}, state, bytes));
}

/* Leaves the state of all the rows on rank 0. In each round, a rank takes in the state of the ranks just after it. */
static void merge_ranks(int rank, int ranks, void *state, void *later, size_t bytes)
{
    for (int distance = 1; distance < ranks; distance *= 2) {
        if (rank & distance) {
            MPI_Send(state, (int)bytes, MPI_BYTE, rank - distance, 0, MPI_COMM_WORLD);
            return;
        }
        if (rank + distance < ranks) {
            MPI_Recv(later, (int)bytes, MPI_BYTE, rank + distance, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            check(tr_partial_merge(&request, state, bytes, later, bytes));
        }
    }
}

int main(int argc, char **argv)
{
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    size_t bytes = 0;
    check(tr_partial_size(&request, &bytes));
    void *state = calloc(bytes, 1);
    void *later = calloc(bytes, 1);
    if (!state || !later)
        fail("out of memory");
    check(tr_partial_start(&request, state, bytes));
    add_own_rows(rank, state, bytes);
    merge_ranks(rank, ranks, state, later, bytes);
    if (rank == 0) {
        double variances[COLUMNS];
        check(tr_partial_result(&request, state, bytes, variances, NULL));
        printf("variances over %d ranks: %.17g %.17g\n", ranks, variances[0], variances[1]);
    }
    free(later);
    free(state);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
