/* Sums the rows of a matrix in one call, then finds the column maxima of several matrices with one plan. */
#include <stdio.h>
#include <stdlib.h>

#include <tilereduce/tilereduce.h>

static const int64_t shape[] = {2, 3};
static const float matrices[2][2][3] = {{{1, 2, 3}, {4, 5, 6}}, {{9, 0, 7}, {2, 8, 1}}};

static void check(tr_status status)
{
    if (status != TR_OK) {
        fprintf(stderr, "%s\n", tr_last_error());
        exit(EXIT_FAILURE);
    }
}

static void sum_rows(void)
{
    const int axis = 1;
    const tr_request request = {
        .op = TR_SUM, .dtype = TR_FLOAT32, .rank = 2, .shape = shape, .axes = &axis, .axis_count = 1};
    float sums[2];
    check(tr_reduce(&request, matrices[0], NULL, sums));
    printf("row sums: %g %g\n", sums[0], sums[1]);
}

static void find_column_maxima(void)
{
    const int axis = 0;
    const tr_request request = {
        .op = TR_MAX, .dtype = TR_FLOAT32, .rank = 2, .shape = shape, .axes = &axis, .axis_count = 1};
    tr_plan *plan = NULL;
    check(tr_plan_create(&request, &plan));
    const size_t workspace_bytes = tr_plan_workspace_bytes(plan);
    void *workspace = malloc(workspace_bytes);
    for (int i = 0; i < 2; i++) {
        float maxima[3];
        check(tr_plan_execute(plan, matrices[i], NULL, maxima, workspace, workspace_bytes));
        printf("column maxima: %g %g %g\n", maxima[0], maxima[1], maxima[2]);
    }
    free(workspace);
    tr_plan_free(plan);
}

int main(void)
{
    sum_rows();
    find_column_maxima();
    return EXIT_SUCCESS;
}
