#include "system/linux/openmp.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "system/posix/start.h"
#include "system/threads.h"

/* Python wheels each bring a runtime of their own, so a process may have several. */
enum { MAX_RUNTIMES = 16 };

typedef struct runtime_paths {
    char *paths[MAX_RUNTIMES];
    int count;
} runtime_paths;

/* What is asked of one runtime, and its answer. */
typedef struct query {
    int (*omp_get_num_procs)(void);
    int (*omp_get_num_places)(void);
    int (*omp_get_place_num_procs)(int place);
    void (*omp_get_place_proc_ids)(int place, int *ids);
    tr_affinity caller, main_thread;
    tr_affinity *cores; /* of all the places */
    bool pinned_caller;
} query;

static const char *value_of(const char *variable)
{
    const char *value = getenv(variable); // NOLINT(concurrency-mt-unsafe)
    return value ? value : "";
}

static bool should_ask(void)
{
    const char *keep = value_of("TILEREDUCE_KEEP_AFFINITY");
    const bool may_bind = *value_of("OMP_PROC_BIND") || *value_of("OMP_PLACES") || *value_of("GOMP_CPU_AFFINITY") ||
                          *value_of("KMP_AFFINITY");
    return may_bind && (!*keep || strcmp(keep, "0") == 0);
}

/* Matches libgomp, libomp and libiomp5, also as wheels rename them: libgomp-a34b3233.so.1. The loader is locked here,
 * so the libraries are opened later. */
static int note_runtime(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    runtime_paths *found = context;
    const char *slash = strrchr(library->dlpi_name, '/');
    if (strstr(slash ? slash : library->dlpi_name, "omp") && (found->paths[found->count] = strdup(library->dlpi_name)))
        found->count++;
    return found->count == MAX_RUNTIMES;
}

/* `function` is the address of a function pointer, to which ISO C cannot convert dlsym's result. */
static bool find_function(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address;
}

static bool contains(const tr_affinity *affinity, const int *ids, int count)
{
    for (int i = 0; i < count; i++)
        if (!CPU_ISSET_S((size_t)ids[i], sizeof affinity->sets, affinity->sets))
            return false;
    return true;
}

static void *read_places(void *context)
{
    query *q = context;
    int ids[TR_MAX_CORES];
    bool caller_is_on_a_place = false;
    *q->cores = (tr_affinity){0};
    for (int place = 0; place < q->omp_get_num_places(); place++) {
        const int count = q->omp_get_place_num_procs(place);
        if (count > TR_MAX_CORES)
            return NULL;
        q->omp_get_place_proc_ids(place, ids);
        /* The runtime leaves the main thread on the first place. If it is elsewhere, the program or `taskset -p` has
         * moved it since, and that choice stands. */
        if (place == 0 && !contains(&q->main_thread, ids, count))
            return NULL;
        caller_is_on_a_place |= count == tr_count_cores(&q->caller) && contains(&q->caller, ids, count);
        for (int i = 0; i < count; i++)
            CPU_SET_S((size_t)ids[i], sizeof q->cores->sets, q->cores->sets);
    }
    /* GNU's runtime takes GOMP_CPU_AFFINITY at its word, even where it names more than the process was given. */
    const int cores = tr_count_cores(q->cores);
    q->pinned_caller = caller_is_on_a_place && cores > tr_count_cores(&q->caller) && cores <= q->omp_get_num_procs();
    return NULL;
}

/* LLVM's and Intel's runtimes count no threads until they start. One that has not started has pinned nothing, and any
 * other question would start it, which aborts the process if another copy is running. */
static bool has_started(void *runtime)
{
    int (*count_threads)(void *source_location) = NULL;
    return !find_function(runtime, "__kmpc_global_num_threads", &count_threads) || count_threads(NULL) > 0;
}

static void ask(void *runtime, query *q)
{
    /* LLVM's runtime pins whichever thread asks about places, so a thread is started for the purpose. */
    pthread_t thread;
    if (find_function(runtime, "omp_get_num_procs", &q->omp_get_num_procs) &&
        find_function(runtime, "omp_get_num_places", &q->omp_get_num_places) &&
        find_function(runtime, "omp_get_place_num_procs", &q->omp_get_place_num_procs) &&
        find_function(runtime, "omp_get_place_proc_ids", &q->omp_get_place_proc_ids) && has_started(runtime) &&
        tr_start_thread(&thread, read_places, q))
        pthread_join(thread, NULL);
}

bool tr_openmp_cores(tr_affinity *cores)
{
    if (!should_ask())
        return false;
    /* Naming dlopen would make the linker warn about every static program. */
    void *(*open_library)(const char *path, int flags) = NULL;
    query q = {.cores = cores};
    if (!find_function(RTLD_DEFAULT, "dlopen", &open_library) || !tr_get_affinity(0, &q.caller) ||
        !tr_get_affinity(getpid(), &q.main_thread))
        return false;

    /* The thread that asks writes to this stack, so this one must not be cancelled while it waits. */
    const int cancel_state = tr_hold_cancellation();
    runtime_paths found = {0};
    dl_iterate_phdr(note_runtime, &found);
    for (int i = 0; i < found.count; i++) {
        void *runtime = q.pinned_caller ? NULL : open_library(found.paths[i], RTLD_LAZY | RTLD_NOLOAD);
        if (runtime) {
            ask(runtime, &q);
            dlclose(runtime);
        }
        free(found.paths[i]);
    }
    tr_release_cancellation(cancel_state);
    return q.pinned_caller;
}
