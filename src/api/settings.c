#include "api/settings.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <tilereduce/insight.h>

#include "core/arithmetic.h"
#include "core/status.h"
#include "cpu/plan/isa.h"
#include "system/machine.h"
#include "system/threads.h"

enum { VALUE_BYTES = 48 };

static atomic_int chosen_threads;
static _Atomic tr_schedule chosen_schedule;
static const tr_isa *_Atomic chosen_isa;

/* Read once, since the environment may change under other threads. */
static struct {
    char threads_text[VALUE_BYTES], isa_text[VALUE_BYTES];
    int threads; /* 0 or NULL if the text is bad */
    const tr_isa *isa;
    int cores;
    tr_caches caches;
    const tr_isa *usable[TR_MAX_ISAS + 1];
} defaults;

static int openmp_threads; /* 0 if OMP_NUM_THREADS gives no count */

/* OMP_NUM_THREADS lists a count for each level of nesting, as in "4,2", and the first is ours. The variable belongs to
 * other libraries, so a value that makes no sense here is ignored. It is read at loading, as GNU's OpenMP reads it,
 * because later values are meant for child processes: Dask sets it to 1 in the process that starts a cluster. */
__attribute__((constructor(101))) static void read_openmp_threads(void)
{
    const char *text = getenv("OMP_NUM_THREADS"); // NOLINT(concurrency-mt-unsafe)
    char *rest = NULL;
    const long threads = strtol(text ? text : "", &rest, 10);
    while (isspace((unsigned char)*rest))
        rest++;
    if (threads > 0 && (*rest == '\0' || *rest == ','))
        openmp_threads = (int)tr_min(threads, TR_MAX_THREADS);
}

static void read_variable(const char *name, char *text)
{
    const char *value = getenv(name); // NOLINT(concurrency-mt-unsafe)
    while (value && isspace((unsigned char)*value))
        value++;
    (void)snprintf(text, VALUE_BYTES, "%s", value ? value : "");
    for (size_t length = strlen(text); length > 0 && isspace((unsigned char)text[length - 1]);)
        text[--length] = '\0';
}

static const tr_isa *find_isa(const char *name)
{
    for (const tr_isa *const *isa = defaults.usable; *isa; isa++)
        if (strcasecmp((*isa)->name, name) == 0)
            return *isa;
    return NULL;
}

static void read_defaults(void)
{
    tr_find_usable_isas(defaults.usable);
    read_variable("TILEREDUCE_ISA", defaults.isa_text);
    defaults.isa = *defaults.isa_text ? find_isa(defaults.isa_text) : defaults.usable[0];

    defaults.caches = (tr_caches){tr_cache_bytes(1), tr_cache_bytes(2), tr_cache_bytes(3)};
    defaults.cores = (int)tr_min(tr_usable_cores(), TR_MAX_THREADS);
    read_variable("TILEREDUCE_NUM_THREADS", defaults.threads_text);
    char *rest = NULL;
    const long threads = strtol(defaults.threads_text, &rest, 10);
    if (!*defaults.threads_text && openmp_threads > 0)
        defaults.threads = openmp_threads;
    else if (*rest == '\0' && threads >= 0 && threads <= TR_MAX_THREADS)
        defaults.threads = threads > 0 ? (int)threads : defaults.cores;
}

static void load_defaults(void)
{
    static tr_once once = TR_ONCE_INIT;
    tr_run_once(&once, read_defaults);
}

static tr_status refuse_isa(const char *origin, const char *name)
{
    char list[VALUE_BYTES] = "";
    for (const tr_isa *const *isa = defaults.usable; *isa; isa++) {
        const size_t used = strlen(list);
        (void)snprintf(list + used, sizeof list - used, "%s%s", used ? ", " : "", (*isa)->name);
    }
    return TR_FAIL(TR_UNSUPPORTED, "%s \"%s\" is not one that this CPU runs: %s", origin, name, list);
}

static tr_status current_threads(int *threads)
{
    load_defaults();
    const int chosen = atomic_load_explicit(&chosen_threads, memory_order_relaxed);
    *threads = chosen ? chosen : defaults.threads;
    if (*threads == 0)
        return TR_FAIL(TR_INVALID_ARGUMENT, "TILEREDUCE_NUM_THREADS \"%s\" is not a whole number between 0 and %d",
                       defaults.threads_text, TR_MAX_THREADS);
    return TR_OK;
}

static tr_status current_isa(const tr_isa **isa)
{
    load_defaults();
    const tr_isa *chosen = atomic_load_explicit(&chosen_isa, memory_order_relaxed);
    *isa = chosen ? chosen : defaults.isa;
    return *isa ? TR_OK : refuse_isa("TILEREDUCE_ISA", defaults.isa_text);
}

tr_status tr_machine_for(const tr_request *request, tr_machine *machine)
{
    machine->threads = request->threads;
    machine->schedule = request->schedule ? request->schedule : tr_get_schedule();
    if (machine->threads == 0)
        TR_TRY(current_threads(&machine->threads));
    TR_TRY(current_isa(&machine->isa));
    machine->caches = defaults.caches;
    return TR_OK;
}

tr_status tr_find_schedule(const char *name, tr_schedule *schedule)
{
    if (!name || !schedule)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s is NULL", name ? "place for the schedule" : "schedule's name");
    for (*schedule = TR_BLOCK; tr_schedule_name(*schedule); ++*schedule)
        if (strcasecmp(name, tr_schedule_name(*schedule)) == 0)
            return TR_OK;
    *schedule = TR_DEFAULT_SCHEDULE;
    if (strcasecmp(name, "default") == 0)
        return TR_OK;
    return TR_FAIL(TR_INVALID_ARGUMENT, "'%.64s' is not a schedule; choose from block, cyclic, dynamic, steal", name);
}

tr_status tr_set_schedule(tr_schedule schedule)
{
    TR_TRY(tr_check_schedule(schedule));
    atomic_store(&chosen_schedule, schedule);
    return TR_OK;
}

tr_schedule tr_get_schedule(void)
{
    const tr_schedule chosen = atomic_load_explicit(&chosen_schedule, memory_order_relaxed);
    return chosen ? chosen : TR_STEAL;
}

tr_status tr_set_num_threads(int threads)
{
    TR_TRY(tr_check_threads(threads));
    atomic_store(&chosen_threads, threads);
    return TR_OK;
}

int tr_get_num_threads(void)
{
    int threads = 0;
    return current_threads(&threads) == TR_OK ? threads : defaults.cores;
}

tr_status tr_set_isa(const char *name)
{
    load_defaults();
    const tr_isa *isa = name ? find_isa(name) : NULL;
    if (name && !isa)
        return refuse_isa("instruction set", name);
    atomic_store(&chosen_isa, isa);
    return TR_OK;
}

const char *tr_get_isa(void)
{
    const tr_isa *isa = NULL;
    return (current_isa(&isa) == TR_OK ? isa : defaults.usable[0])->name;
}
