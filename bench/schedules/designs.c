/* One reduction of a matrix under each schedule, and under two designs that the library does not use.
 *
 * Both of those give each thread one block of the reduced axis, and store its partial results in a [threads, results]
 * array. "two-pass" then launches the threads again to combine them; "serial" leaves that to the caller. They use the
 * library's kernels and pool, so only the design differs. Their float results depend on the thread count. */
#include <stdatomic.h>
#include <string.h>

#include <tilereduce/insight.h>

#include "core/split.h"
#include "runtime/pool.h"

/* A matrix of float32 to sum, or of bools for any: either result has the input's type. */
typedef struct matrix {
    tr_op op;
    tr_dtype dtype;
    int64_t shape[2];
    int axis, threads;
    const char *input;
    char *partials, *output;
} matrix;

typedef struct launch {
    const matrix *m;
    int combiners;
    atomic_bool failed;
} launch;

static void reduce_alone(launch *l, const int64_t shape[2], int64_t row_length, int axis, const char *input,
                         char *output)
{
    const int64_t size = (int64_t)tr_dtype_size(l->m->dtype);
    const tr_request request = {.op = l->m->op,
                                .dtype = l->m->dtype,
                                .rank = 2,
                                .shape = shape,
                                .axes = &axis,
                                .axis_count = 1,
                                .strides = (int64_t[]){row_length * size, size},
                                .threads = 1};
    if (tr_reduce(&request, input, NULL, output) != TR_OK)
        atomic_store(&l->failed, true);
}

static void reduce_block(void *context, int worker, int64_t task)
{
    (void)worker;
    launch *l = context;
    const matrix *m = l->m;
    const int64_t size = (int64_t)tr_dtype_size(m->dtype);
    const tr_range block = tr_even_split(m->shape[m->axis], m->threads, task);
    int64_t shape[2] = {m->shape[0], m->shape[1]};
    shape[m->axis] = block.count;
    reduce_alone(l, shape, m->shape[1], m->axis, m->input + block.first * (m->axis ? 1 : m->shape[1]) * size,
                 m->partials + task * m->shape[1 - m->axis] * size);
}

static void combine(void *context, int worker, int64_t task)
{
    (void)worker;
    launch *l = context;
    const matrix *m = l->m;
    const int64_t results = m->shape[1 - m->axis];
    const tr_range part = tr_even_split(results, l->combiners, task);
    const int64_t offset = part.first * (int64_t)tr_dtype_size(m->dtype);
    reduce_alone(l, (int64_t[]){m->threads, part.count}, results, 0, m->partials + offset, m->output + offset);
}

static void run_on(int threads, tr_task_fn *run, launch *l)
{
    tr_pool_run(&(tr_job){
        .run = run, .context = l, .tasks = threads, .threads = threads, .schedule = TR_BLOCK, .worth_waking = true});
}

static bool reduce(const char *design, const matrix *m)
{
    const bool two_pass = strcmp(design, "two-pass") == 0;
    if (two_pass || strcmp(design, "serial") == 0) {
        launch l = {.m = m, .combiners = two_pass ? m->threads : 1};
        tr_pool_reserve(m->threads);
        run_on(m->threads, reduce_block, &l);
        run_on(l.combiners, combine, &l);
        return !atomic_load(&l.failed);
    }
    tr_request request = {.op = m->op,
                          .dtype = m->dtype,
                          .rank = 2,
                          .shape = m->shape,
                          .axes = &m->axis,
                          .axis_count = 1,
                          .threads = m->threads};
    return tr_find_schedule(design, &request.schedule) == TR_OK &&
           tr_reduce(&request, m->input, NULL, m->output) == TR_OK;
}

/* `design` is a schedule's name, "two-pass" or "serial". Returns whether the reduction succeeded. */
__attribute__((visibility("default"))) bool reduce_matrix(const char *design, bool bools, int64_t rows, int64_t columns,
                                                          int axis, int threads, const char *input, char *partials,
                                                          char *output)
{
    return reduce(design, &(matrix){bools ? TR_ANY : TR_SUM,
                                    bools ? TR_BOOL : TR_FLOAT32,
                                    {rows, columns},
                                    axis,
                                    threads,
                                    input,
                                    partials,
                                    output});
}
