/* An accumulator's partial states.
 *
 * A reduction makes one call of the library, or several: the mean of timedeltas makes four. An accumulator has a state
 * for each of those calls. To update, merge or finalize them it runs the code of the reduction itself, with a
 * state_walk in the arguments, and each call of the library then acts on the next state instead. So the rules for types
 * and keywords are written once. To merge or finalize, the input is a stand-in with the chunks' type and no elements.
 */
#ifndef TILEREDUCE_PYTHON_STATES_H
#define TILEREDUCE_PYTHON_STATES_H

#include "call.h"

typedef enum state_action { UPDATE_STATES, MERGE_STATES, FINALIZE_STATES } state_action;

typedef struct state_walk {
    state_action action;
    PyObject *states; /* a list of pairs: an array of bytes, and whether that state can take chunks with a mask */
    PyObject *later;  /* for a merge, another such list */
    const int64_t *whole_shape, *origin; /* for an update, as in tr_chunk */
    const void *weights;                 /* the same */
    tr_dtype weight_dtype;               /* that of every chunk's weights, if they have any */
    bool has_elements;                   /* whether the states will have any after an update or merge */
    Py_ssize_t done;                     /* how many states have been acted on */
} state_walk;

/* Whether the call only changes states. It then returns None in place of each result. `walk` may be NULL. */
static inline bool changes_states(const state_walk *walk)
{
    return walk && walk->action != FINALIZE_STATES;
}

/* Acts on the next state, where a reduction would call tr_reduce. `output` is dense in C order, but for `step_bytes`
 * between results and the request's pair stride. For an update it holds the given means, if there are any. */
bool act_on_state(state_walk *walk, const tr_request *request, const void *input, const void *mask, char *output,
                  size_t step_bytes, int64_t *fewest);

/* For a state that is not the library's: gives the next one's memory, which starts as zeros, and for a merge that of
 * its later counterpart. */
bool take_own_state(state_walk *walk, size_t bytes, void **state, const void **later);

/* Copies a list of states, which may have come from a pickle. */
PyObject *copy_states(PyObject *states);

/* Cannot fail. */
size_t bytes_of_states(PyObject *states);

#endif
