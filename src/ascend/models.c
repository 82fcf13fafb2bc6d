/* The names of chips and their models. The core counts are `vector_core_cnt` in the vendor's platform files:
 * src/platform/platform_config of hicann/runtime at 681ef7610. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "core/status.h"
#include <tilereduce/ascend.h>

/* A model's name is that of its series, followed by a variant. */
typedef struct series {
    const char *name;
    tr_ascend_chip chip;
    const char *example; /* of a model; NULL if the name is that of the chip itself */
} series;

static const series all_series[] = {
    {"a2", TR_ASCEND_A2, NULL},
    {"a3", TR_ASCEND_A3, NULL},
    {"a5", TR_ASCEND_950, NULL},
    {"950", TR_ASCEND_950, NULL},
    {"910c", TR_ASCEND_A3, NULL},
    {"910b", TR_ASCEND_A2, "910B3"},
    {"910_93", TR_ASCEND_A3, "910_9382"},
    {"950pr", TR_ASCEND_950, "950PR_9589"},
    {"950dt", TR_ASCEND_950, "950DT_9581"},
};

static const struct {
    const char *series;
    int cores;
    const char *variants; /* each followed by a space */
} models[] = {
    {"910b", 48, "1 2 2c "},
    {"910b", 40, "3 4 4-1 "},
    {"910_93", 40, "62 63 72 "},
    {"910_93", 48, "81 82 91 92 "},
    {"950pr", 8, "_950z "},
    {"950pr", 56, "_9579 _957b _957bx _957c _957d "},
    {"950pr", 64, "_9589 _958b "},
    {"950pr", 72, "_9599 "},
    {"950dt", 16, "_950x _950y "},
    {"950dt", 56, "_9571 _9572 _9573 _9574 _9575 _9576 _9577 _9578 "},
    {"950dt", 64, "_9581 _9581x _9582 _9582x _9583 _9584 _9585 _9586 _9587 _9588 "},
    {"950dt", 72, "_9591 _9592 _9595 _9596 _95a1 _95a2 "},
};

/* Returns NULL for an unknown name. */
static const series *find_series(const char *name, const char **variant)
{
    const char *model = strncasecmp(name, "ascend", 6) == 0 ? name + 6 : name;
    model += strspn(model, " -_");
    for (size_t i = 0; i < sizeof all_series / sizeof *all_series; i++) {
        const size_t length = strlen(all_series[i].name);
        if (strncasecmp(model, all_series[i].name, length + !all_series[i].example) == 0) {
            *variant = model + length;
            return &all_series[i];
        }
    }
    return NULL;
}

static tr_status refuse_name(const char *name)
{
    return TR_FAIL(TR_INVALID_ARGUMENT, "'%.64s' is not an Ascend chip; choose from a2, a3, 950", name);
}

/* 0 for an unknown model. */
static int cores_of(const series *found, const char *variant)
{
    const size_t length = strlen(variant);
    for (size_t i = 0; i < sizeof models / sizeof *models; i++) {
        if (strcmp(models[i].series, found->name) != 0)
            continue;
        for (const char *word = models[i].variants; *word; word += strcspn(word, " ") + 1)
            if (strcspn(word, " ") == length && strncasecmp(word, variant, length) == 0)
                return models[i].cores;
    }
    return 0;
}

int64_t tr_ascend_model_cores(const char *name)
{
    const char *variant = NULL;
    const series *found = name ? find_series(name, &variant) : NULL;
    return found ? cores_of(found, variant) : 0;
}

tr_status tr_ascend_find_chip(const char *name, tr_ascend_chip *chip)
{
    if (!name || !chip)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s is NULL", name ? "place for the chip" : "chip's name");
    const char *variant = NULL;
    const series *found = find_series(name, &variant);
    if (!found)
        return refuse_name(name);
    *chip = found->chip;
    return TR_OK;
}

tr_status tr_ascend_find_platform(const char *name, int64_t cores, tr_ascend_platform *platform)
{
    if (!name || !platform)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s is NULL", name ? "place for the platform" : "chip's name");
    const char *variant = NULL;
    const series *found = find_series(name, &variant);
    if (!found)
        return refuse_name(name);
    const int fitted = cores_of(found, variant);
    if (found->example && fitted == 0 && cores <= 0)
        return TR_FAIL(TR_INVALID_ARGUMENT,
                       "the core count of '%.64s' is not known; name a model such as %s, or give the count that "
                       "GetCoreNumAiv reports",
                       name, found->example);
    if (fitted > 0 && cores > fitted)
        return TR_FAIL(TR_INVALID_ARGUMENT, "'%.64s' has %d vector cores, so a plan for %" PRId64 " could hang", name,
                       fitted, cores);
    *platform = tr_ascend_default_platform(found->chip);
    if (cores > 0 || fitted > 0)
        platform->cores = cores > 0 ? cores : fitted;
    return TR_OK;
}
