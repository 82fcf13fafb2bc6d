#include "api/plan_cache.h"

#include <stdlib.h>
#include <string.h>

#include "core/status.h"
#include "system/threads.h"

enum { PLANS = 8, KEPT_BYTES_PER_THREAD = 4 << 20, KEY_WORDS = 8 + 5 * TR_MAX_RANK };

/* Everything that a plan depends on. */
typedef struct key {
    int length;
    int64_t words[KEY_WORDS];
} key;

typedef struct entry {
    key key;
    tr_plan plan;
} entry;

typedef struct cache {
    entry *entries[PLANS]; /* the latest first */
    void *workspace;
    size_t workspace_bytes;
} cache;

static _Thread_local cache *own;
static tr_exit_key cleanup;
static bool cleanup_exists;

static void free_cache(void *argument)
{
    cache *c = argument;
    if (c == own)
        own = NULL;
    for (int i = 0; i < PLANS; i++)
        free(c->entries[i]);
    free(c->workspace);
    free(c);
}

static void create_cleanup(void)
{
    cleanup_exists = tr_create_exit_key(&cleanup, free_cache);
}

/* Returns a cache that is freed when the calling thread ends, or NULL. */
static cache *create_cache(void)
{
    static tr_once once = TR_ONCE_INIT;
    tr_run_once(&once, create_cleanup);
    cache *c = cleanup_exists ? calloc(1, sizeof *c) : NULL;
    if (c && tr_set_exit_key(cleanup, c))
        return c;
    free(c);
    return NULL;
}

static void append(key *k, const int64_t *words, int count)
{
    for (int i = 0; words && i < count; i++)
        k->words[k->length++] = words[i];
}

static void make_key(key *k, const tr_request *r, const tr_problem *problem, const tr_machine *machine, tr_goal goal)
{
    const int64_t present = (r->strides != NULL) | (r->output_strides != NULL) << 1 | (r->mask_strides != NULL) << 2 |
                            (r->initial != NULL) << 3 | r->byte_swapped << 4 | r->means_given << 5 | goal << 6 |
                            r->norm << 7 | (r->weight_strides != NULL) << 10 | r->weights_byte_swapped << 11 |
                            r->gives_weight_sums << 12 | (r->fill_index != NULL) << 13 | r->weight_dtype << 16;
    int64_t head[] = {r->op | r->dtype << 8 | r->cast_to << 16 | r->rank << 24 | present << 32,
                      (int64_t)problem->reduced,
                      (intptr_t)machine->isa,
                      machine->threads | machine->schedule << 16,
                      0,
                      0,
                      r->pair_stride};
    memcpy(&head[5], &r->ddof, sizeof r->ddof);
    if (r->initial)
        memcpy(&head[4], r->initial, tr_dtype_size(problem->result_dtype));
    k->length = 0;
    append(k, head, sizeof head / sizeof *head);
    append(k, r->fill_index, 1);
    append(k, r->weight_strides, r->rank);
    append(k, r->shape, r->rank);
    append(k, r->strides, r->rank);
    append(k, r->mask_strides, r->rank);
    append(k, r->output_strides, r->rank - __builtin_popcountll(problem->reduced));
}

static bool matches(const entry *e, const key *k)
{
    return e->key.length == k->length && memcmp(e->key.words, k->words, (size_t)k->length * sizeof *k->words) == 0;
}

/* Where the plan for the key is, or PLANS if there is none. */
static int find(const cache *c, const key *k)
{
    for (int place = 0; place < PLANS && c->entries[place]; place++)
        if (matches(c->entries[place], k))
            return place;
    return PLANS;
}

static entry *bring_to_front(cache *c, int place)
{
    entry *e = c->entries[place];
    for (; place > 0; place--)
        c->entries[place] = c->entries[place - 1];
    return c->entries[0] = e;
}

tr_status tr_borrow_plan(const tr_request *request, const tr_problem *problem, const tr_machine *machine, tr_goal goal,
                         const tr_plan **plan, void **workspace)
{
    if (!own)
        own = create_cache();
    cache *c = own;
    if (!c)
        return TR_FAIL(TR_OUT_OF_MEMORY, "no memory, or no thread-local key left, to keep this thread's plans");
    key k;
    make_key(&k, request, problem, machine, goal);
    const int place = find(c, &k);
    entry **oldest = &c->entries[PLANS - 1];
    if (place == PLANS && !*oldest) {
        *oldest = malloc(sizeof **oldest);
        if (!*oldest)
            return TR_FAIL(TR_OUT_OF_MEMORY, "no memory for a plan of %zu bytes", sizeof **oldest);
    }
    entry *e = bring_to_front(c, place == PLANS ? PLANS - 1 : place);
    if (place == PLANS) {
        e->key.length = 0;
        TR_TRY(tr_cpu_plan(&e->plan, request, problem, machine, goal));
        append(&e->key, k.words, k.length);
    }

    const size_t bytes = tr_cpu_workspace_bytes(&e->plan);
    if (bytes > c->workspace_bytes) {
        free(c->workspace);
        c->workspace = malloc(bytes);
        c->workspace_bytes = c->workspace ? bytes : 0;
        if (!c->workspace)
            return TR_FAIL(TR_OUT_OF_MEMORY, "no memory for a workspace of %zu bytes", bytes);
    }
    *plan = &e->plan;
    *workspace = c->workspace;
    return TR_OK;
}

void tr_return_plan(const tr_plan *plan)
{
    if (tr_cpu_workspace_bytes(plan) > (size_t)plan->threads * KEPT_BYTES_PER_THREAD) {
        free(own->workspace);
        own->workspace = NULL;
        own->workspace_bytes = 0;
    }
}
