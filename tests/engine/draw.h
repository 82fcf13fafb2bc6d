/* Drawing a whole trial from a seed. Consecutive seeds go through every pair of an operator and a type. */
#ifndef TESTS_ENGINE_DRAW_H
#define TESTS_ENGINE_DRAW_H

#include "trial.h"

/* Makes and fills a trial of between 2^fewest_bits and 2^most_bits elements, with random axes, strides and options.
 * Returns false, and allocates nothing, if the request has no result, being an extreme of nothing. */
bool draw_trial(trial *t, uint64_t seed, double fewest_bits, double most_bits);

#endif
