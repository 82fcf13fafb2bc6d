#include "cpu/quantile/ranks.h"

#include <math.h>
#include <stdlib.h>

const char *tr_quantile_method_name(tr_quantile_method method)
{
    static const char *const names[] = {
        [TR_QUANTILE_LINEAR] = "linear",
        [TR_QUANTILE_INVERTED_CDF] = "inverted_cdf",
        [TR_QUANTILE_AVERAGED_INVERTED_CDF] = "averaged_inverted_cdf",
        [TR_QUANTILE_CLOSEST_OBSERVATION] = "closest_observation",
        [TR_QUANTILE_INTERPOLATED_INVERTED_CDF] = "interpolated_inverted_cdf",
        [TR_QUANTILE_HAZEN] = "hazen",
        [TR_QUANTILE_WEIBULL] = "weibull",
        [TR_QUANTILE_MEDIAN_UNBIASED] = "median_unbiased",
        [TR_QUANTILE_NORMAL_UNBIASED] = "normal_unbiased",
        [TR_QUANTILE_LOWER] = "lower",
        [TR_QUANTILE_HIGHER] = "higher",
        [TR_QUANTILE_MIDPOINT] = "midpoint",
        [TR_QUANTILE_NEAREST] = "nearest",
    };
    return (unsigned)method < sizeof names / sizeof *names ? names[method] : NULL;
}

bool tr_quantile_method_selects(tr_quantile_method method)
{
    return method == TR_QUANTILE_INVERTED_CDF || method == TR_QUANTILE_CLOSEST_OBSERVATION ||
           method == TR_QUANTILE_LOWER || method == TR_QUANTILE_HIGHER || method == TR_QUANTILE_NEAREST;
}

/* Hyndman and Fan's family of continuous methods, for equal parameters. */
static double symmetric(double n, double q, double alpha)
{
    return n * q + (alpha + q * (1 - alpha - alpha)) - 1;
}

/* Returns a rank that may have a fraction, or be out of range. Whether it is a whole number decides the result of some
 * methods, so each is rounded as NumPy rounds it. */
static double real_rank(tr_quantile_method method, double q, double n)
{
    switch (method) {
    case TR_QUANTILE_LINEAR:
        break;
    case TR_QUANTILE_INVERTED_CDF:
        return ceil(n * q - 1);
    case TR_QUANTILE_AVERAGED_INVERTED_CDF:
        return (ceil(n * q - 1) + floor(n * q - 1) + 1) / 2;
    case TR_QUANTILE_CLOSEST_OBSERVATION:
        return rint(n * q) - 1;
    case TR_QUANTILE_INTERPOLATED_INVERTED_CDF:
        return n * q - 1;
    case TR_QUANTILE_HAZEN:
        return symmetric(n, q, 0.5);
    case TR_QUANTILE_WEIBULL:
        return symmetric(n, q, 0);
    case TR_QUANTILE_MEDIAN_UNBIASED:
        return symmetric(n, q, 1.0 / 3);
    case TR_QUANTILE_NORMAL_UNBIASED:
        return symmetric(n, q, 3.0 / 8);
    case TR_QUANTILE_LOWER:
        return floor((n - 1) * q);
    case TR_QUANTILE_HIGHER:
        return ceil((n - 1) * q);
    case TR_QUANTILE_MIDPOINT:
        return (floor((n - 1) * q) + ceil((n - 1) * q)) / 2;
    case TR_QUANTILE_NEAREST:
        return rint((n - 1) * q);
    }
    return (n - 1) * q;
}

tr_place tr_place_of(tr_quantile_method method, double q, int64_t count)
{
    const double real = real_rank(method, q, (double)count);
    const int64_t rank = (int64_t)real;
    return real <= 0           ? (tr_place){0, 0}
           : rank >= count - 1 ? (tr_place){count - 1, 0}
                               : (tr_place){rank, real - (double)rank};
}

static int compare_quantiles(const void *a, const void *b)
{
    const double first = ((const tr_wanted *)a)->q;
    const double second = ((const tr_wanted *)b)->q;
    return (first > second) - (first < second);
}

void tr_sort_quantiles(const tr_quantiles *quantiles, tr_wanted *ascending)
{
    bool sorted = true;
    for (int i = 0; i < quantiles->count; i++) {
        ascending[i] = (tr_wanted){quantiles->q[i], i};
        sorted &= i == 0 || quantiles->q[i - 1] <= quantiles->q[i];
    }
    if (!sorted)
        qsort(ascending, (size_t)quantiles->count, sizeof *ascending, compare_quantiles);
}

tr_ranks tr_take_ranks(tr_arena *arena, int quantiles)
{
    tr_ranks ranks = {0};
    ranks.ranks = tr_take(arena, quantiles, 2 * sizeof(int64_t));
    ranks.found = tr_take(arena, quantiles, 2 * sizeof(int64_t));
    ranks.places = tr_take(arena, quantiles, sizeof(tr_place));
    return ranks;
}

/* A rank is seldom lower than the last that was added, but rounding can make it so. */
static void add_rank(tr_ranks *ranks, int64_t rank)
{
    int64_t at = ranks->wanted;
    while (at > 0 && ranks->ranks[at - 1] > rank)
        at--;
    if (at > 0 && ranks->ranks[at - 1] == rank)
        return;
    if (at < ranks->wanted)
        memmove(ranks->ranks + at + 1, ranks->ranks + at, (size_t)(ranks->wanted - at) * sizeof *ranks->ranks);
    ranks->ranks[at] = rank;
    ranks->wanted++;
}

void tr_find_ranks(tr_ranks *ranks, const tr_quantiles *quantiles, const tr_wanted *ascending, int64_t count)
{
    if (count == ranks->count)
        return;
    ranks->count = count;
    ranks->wanted = 0;
    if (count == 0)
        return;
    for (int i = 0; i < quantiles->count; i++) {
        const tr_place place = tr_place_of(quantiles->method, ascending[i].q, count);
        ranks->places[ascending[i].index] = place;
        add_rank(ranks, place.rank);
        if (place.fraction > 0)
            add_rank(ranks, place.rank + 1);
    }
    int64_t at = 0;
    for (int i = 0; i < quantiles->count; i++) {
        tr_place *place = &ranks->places[ascending[i].index];
        while (ranks->ranks[at] != place->rank)
            at += ranks->ranks[at] < place->rank ? 1 : -1;
        place->rank = at;
    }
}
