#include "accumulator.h"

#include <string.h>

#include "chunk_form.h"
#include "composed.h"
#include "dispatch.h"
#include "states.h"

typedef struct accumulator {
    PyObject_HEAD const operator_info *info;
    PyObject *keywords; /* a dict */
    arguments given;    /* borrowed from `keywords` */
    chunk_form form;
    int64_t count;    /* of the elements that each result was shown */
    PyObject *states; /* as in state_walk; empty before the first update */
    bool is_spoiled;  /* a call failed after it had changed some of several states */
} accumulator;

static bool read_keywords(accumulator *self)
{
    /* With more keywords than there are parameters, one of these first few is unexpected. */
    PyObject *values[1 + PARAMETER_END] = {Py_None};
    PyObject *names = PyTuple_New(Py_MIN(PyDict_Size(self->keywords), PARAMETER_END));
    PyObject *name = NULL;
    for (Py_ssize_t i = 0, at = 0;
         names && i < PARAMETER_END && PyDict_Next(self->keywords, &at, &name, &values[1 + i]); i++)
        PyTuple_SetItem(names, i, Py_NewRef(name));
    const bool parsed = names && parse_arguments(&self->info->signature, values, 1, names, &self->given);
    Py_XDECREF(names);
    if (!parsed)
        return false;
    const arguments *given = &self->given;
    if (given->of[ARG_WHERE])
        return FAIL(PyExc_TypeError, "where belongs to one chunk, so pass it to update()");
    if (given->of[ARG_OUT] || given->of[ARG_INITIAL] == Py_None)
        return FAIL(PyExc_TypeError, "an Accumulator takes no %s", given->of[ARG_OUT] ? "out" : "initial=None");
    double number = 0;
    return parse_flag(given, ARG_KEEPDIMS, &(bool){false}) && parse_ddof(given, &number) && parse_order(given, &number);
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    const char *name = NULL;
    const operator_info *info = PyArg_ParseTuple(args, "s:Accumulator", &name) ? find_operator(name) : NULL;
    accumulator *self = info ? (accumulator *)PyType_GenericAlloc(type, 0) : NULL;
    if (!self)
        return NULL;
    self->info = info;
    self->states = PyList_New(0);
    self->keywords = !self->states ? NULL : keywords ? PyDict_Copy(keywords) : PyDict_New();
    if (!self->keywords || !read_keywords(self))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void destroy(accumulator *self)
{
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    Py_XDECREF(self->keywords);
    Py_XDECREF((PyObject *)self->form.descr);
    Py_XDECREF(self->states);
    PyObject_Free(self);
    Py_DECREF(type);
}

static bool check_sound(const accumulator *self)
{
    return !self->is_spoiled ||
           FAIL(PyExc_RuntimeError, "an earlier call failed part of the way through, so the accumulator is spoiled");
}

/* Runs the reduction's code on the states. `call` has the keywords, and the chunk if the walk is an update. */
static PyObject *walk_states(accumulator *self, state_walk *walk, arguments call, bool always_array)
{
    PyObject *input = walk->action == UPDATE_STATES ? Py_XNewRef(call.of[ARG_A]) : stand_in(&self->form, 0);
    if (!input)
        return NULL;
    const bool is_first = PyList_Size(self->states) == 0;
    walk->states = self->states;
    walk->weight_dtype = walk->action == UPDATE_STATES ? TR_NO_DTYPE : self->form.weight_dtype;
    call.of[ARG_A] = input;
    call.walk = walk;
    PyObject *result = reduce_or_compose(self->info, &call, always_array);
    if (result == Py_NotImplemented) {
        Py_CLEAR(result);
        PyErr_Format(PyExc_TypeError, "an Accumulator has no %s%s of %S with the keywords %R",
                     call.of[ARG_WEIGHTS] ? "weighted " : "", self->info->name, PyArray_DESCR((PyArrayObject *)input),
                     self->keywords);
    }
    if (!result && changes_states(walk)) {
        self->is_spoiled = !is_first && walk->done > 0;
        if (is_first)
            PyList_SetSlice(self->states, 0, PY_SSIZE_T_MAX, NULL);
    }
    Py_DECREF(input);
    return result;
}

/* Reads `origin` or `whole_shape`. */
static bool read_indices(const char *name, PyObject *value, int rank, int64_t *indices)
{
    npy_intp read[TR_MAX_RANK];
    const int count = PyArray_IntpFromSequence(value, read, TR_MAX_RANK);
    if (count != rank)
        return count >= 0 && FAIL(PyExc_ValueError, "%s is %R, but the chunk has rank %d", name, value, rank);
    for (int axis = 0; axis < rank; axis++)
        indices[axis] = read[axis];
    return true;
}

/* `call` has the chunk and its `where` as arrays. */
static PyObject *add_array(accumulator *self, const arguments *call, PyObject *origin, PyObject *whole_shape)
{
    int64_t first[TR_MAX_RANK];
    int64_t sizes[TR_MAX_RANK];
    const bool is_placed = origin != Py_None;
    state_walk walk = {.action = UPDATE_STATES};
    if (is_placed && (self->info->traits & TR_INDEXES)) {
        walk.origin = first;
        walk.whole_shape = sizes;
    }
    chunk_form form;
    int64_t count = 0;
    const bool ok = read_form(self->info, call, (PyArrayObject *)call->of[ARG_A], &form, &count) &&
                    (!is_placed || (read_indices("origin", origin, form.rank, first) &&
                                    read_indices("whole_shape", whole_shape, form.rank, sizes))) &&
                    check_sound(self) && check_forms_agree(&self->form, &form, "the chunk");
    walk.has_elements = self->count > 0 || count > 0;
    PyObject *none = ok ? walk_states(self, &walk, *call, false) : NULL;
    if (none) {
        adopt_form(&self->form, &form);
        self->count += count;
    }
    Py_XDECREF((PyObject *)form.descr);
    return none;
}

/* update(chunk, where, origin, whole_shape, weights) returns NotImplemented if the class of an operand has a say. */
static PyObject *update(accumulator *self, PyObject *args)
{
    static const parameter roles[] = {ARG_A, ARG_WHERE, ARG_WEIGHTS};
    PyObject *operands[] = {NULL, Py_True, Py_None};
    PyObject *origin = Py_None;
    PyObject *whole_shape = Py_None;
    if (!PyArg_ParseTuple(args, "O|OOOO", &operands[0], &operands[1], &origin, &whole_shape, &operands[2]))
        return NULL;
    operands[1] = operands[1] == Py_True ? NULL : operands[1];
    operands[2] = operands[2] == Py_None ? NULL : operands[2];
    if (operands[1] && !(self->info->traits & TR_TAKES_MASK))
        return PyErr_Format(PyExc_TypeError, "%s takes no where", self->info->name);
    if (operands[2] && !(self->info->traits & TR_TAKES_WEIGHTS))
        return PyErr_Format(PyExc_TypeError, "%s takes no weights", self->info->name);
    if ((origin == Py_None) != (whole_shape == Py_None))
        return PyErr_Format(PyExc_TypeError, "origin and whole_shape must be given together");

    arguments call = self->given;
    bool ok = true;
    bool is_plain = true;
    for (size_t i = 0; ok && i < sizeof roles / sizeof *roles; i++) {
        PyObject *array = call.of[roles[i]] =
            operands[i] ? as_array(self->info->name, roles[i], operands[i], &(bool){false}) : NULL;
        ok = (array || !operands[i]) &&
             (array != Py_NotImplemented ||
              FAIL(PyExc_TypeError, "an Accumulator runs on the CPU, and this array is on a GPU"));
        is_plain &= array != Py_None;
    }
    PyObject *none = !ok ? NULL : is_plain ? add_array(self, &call, origin, whole_shape) : Py_NewRef(Py_NotImplemented);
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        Py_XDECREF(call.of[roles[i]]);
    return none;
}

/* admit(array) checks a chunk that the glue keeps apart, and returns its count of elements for each result. */
static PyObject *admit(accumulator *self, PyObject *args)
{
    PyArrayObject *chunk = NULL;
    chunk_form form = {0};
    int64_t count = 0;
    const bool ok = PyArg_ParseTuple(args, "O!", &PyArray_Type, &chunk) &&
                    read_form(self->info, &self->given, chunk, &form, &count) && check_sound(self) &&
                    check_forms_agree(&self->form, &form, "the chunk");
    if (ok)
        adopt_form(&self->form, &form);
    Py_XDECREF((PyObject *)form.descr);
    return ok ? PyLong_FromLongLong(count) : NULL;
}

/* The library compares the other keywords that a state depends on. */
static bool check_mergeable(const accumulator *self, const accumulator *later)
{
    if (self->info != later->info)
        return FAIL(PyExc_ValueError, "cannot merge an accumulator of %s into one of %s", later->info->name,
                    self->info->name);
    double orders[2];
    if (!parse_order(&self->given, &orders[0]) || !parse_order(&later->given, &orders[1]))
        return false;
    if (orders[0] != orders[1])
        return FAIL(PyExc_ValueError, "the norms have different orders: the keywords are %R and %R", self->keywords,
                    later->keywords);
    /* An accumulator with no chunk yet must still agree on the axes. */
    PyObject *like = later->form.descr ? stand_in(&later->form, 1) : NULL;
    chunk_form form = {0};
    bool ok =
        like ? read_form(self->info, &self->given, (PyArrayObject *)like, &form, &(int64_t){0}) : !PyErr_Occurred();
    form.weight_dtype = later->form.weight_dtype;
    ok = ok && check_forms_agree(&form, &later->form, "the later accumulator");
    Py_XDECREF((PyObject *)form.descr);
    Py_XDECREF(like);
    return ok && check_sound(self) && check_sound(later) &&
           check_forms_agree(&self->form, &later->form, "the later accumulator");
}

static bool merge_states(accumulator *self, accumulator *later)
{
    if (PyList_Size(later->states) == 0)
        return true;
    const bool had_form = self->form.descr != NULL;
    adopt_form(&self->form, &later->form);
    state_walk walk = {
        .action = MERGE_STATES, .later = later->states, .has_elements = self->count > 0 || later->count > 0};
    PyObject *none = walk_states(self, &walk, self->given, false);
    if (!none && !had_form)
        Py_CLEAR(self->form.descr);
    Py_XDECREF(none);
    return none != NULL;
}

static PyObject *merge(accumulator *self, PyObject *args)
{
    accumulator *later = NULL;
    if (!PyArg_ParseTuple(args, "O!:merge", Py_TYPE((PyObject *)self), &later) || !check_mergeable(self, later) ||
        !merge_states(self, later))
        return NULL;
    adopt_form(&self->form, &later->form);
    self->count += later->count;
    Py_RETURN_NONE;
}

/* finalize(is_quiet, returned) gives the result. A quiet one draws no warning, and is always an array. `returned` is
 * that of average, for a mean whose chunks had weights. */
static PyObject *finalize(accumulator *self, PyObject *args)
{
    PyObject *is_quiet = NULL;
    PyObject *returned = NULL;
    if (!PyArg_ParseTuple(args, "O|O", &is_quiet, &returned) || !check_sound(self))
        return NULL;
    if (PyList_Size(self->states) == 0)
        return PyErr_Format(PyExc_ValueError, "the accumulator has had no chunk, so its result has no type or shape");
    arguments call = self->given;
    call.of[ARG_RETURNED] = returned;
    call.is_quiet = is_quiet == Py_True;
    return walk_states(self, &(state_walk){.action = FINALIZE_STATES}, call, call.is_quiet);
}

static PyObject *get_name(accumulator *self, void *Py_UNUSED(closure))
{
    return PyUnicode_FromString(self->info->name);
}

static PyObject *get_keywords(accumulator *self, void *Py_UNUSED(closure))
{
    return PyDict_Copy(self->keywords);
}

static PyObject *get_zeros(accumulator *self, void *Py_UNUSED(closure))
{
    return self->form.descr ? stand_in(&self->form, 1) : Py_NewRef(Py_None);
}

static PyObject *get_count(accumulator *self, void *Py_UNUSED(closure))
{
    return PyLong_FromLongLong(self->count);
}

static PyObject *get_has_weights(accumulator *self, void *Py_UNUSED(closure))
{
    return PyBool_FromLong(self->form.descr && self->form.weight_dtype);
}

static PyObject *get_new_arguments(accumulator *self, PyObject *Py_UNUSED(args))
{
    return Py_BuildValue("(s)O", self->info->name, self->keywords);
}

static PyObject *get_state(accumulator *self, PyObject *Py_UNUSED(args))
{
    if (!check_sound(self))
        return NULL;
    const chunk_form *form = &self->form;
    return Py_BuildValue("s(ONLOi)", TR_VERSION, form->descr ? (PyObject *)form->descr : Py_None,
                         PyArray_IntTupleFromIntp(form->rank, form->shape), (long long)self->count, self->states,
                         (int)form->weight_dtype);
}

static bool restore_form(accumulator *self, PyObject *descr, PyObject *shape)
{
    if (descr == Py_None)
        return true;
    PyObject *like = call_module("numpy", "broadcast_to", "NO", call_module("numpy", "zeros", "()O", descr), shape);
    const bool ok = like && read_form(self->info, &self->given, (PyArrayObject *)like, &self->form, &(int64_t){0});
    Py_XDECREF(like);
    return ok;
}

/* The states are copied, as copy.copy, and pickle with out-of-band buffers, pass the originals. */
static PyObject *set_state(accumulator *self, PyObject *state)
{
    const char *version = NULL;
    PyObject *contents = NULL;
    if (!PyArg_Parse(state, "(sO)", &version, &contents))
        return NULL;
    if (strcmp(version, TR_VERSION) != 0)
        return PyErr_Format(PyExc_ValueError, "the accumulator is from tilereduce %s, and this is %s", version,
                            TR_VERSION);
    if (self->form.descr)
        return PyErr_Format(PyExc_ValueError, "only a new accumulator can take a saved state");
    PyObject *descr = NULL;
    PyObject *shape = NULL;
    PyObject *states = NULL;
    long long count = 0;
    int weight_dtype = 0;
    PyObject *copies = PyArg_Parse(contents, "(OOLO!i)", &descr, &shape, &count, &PyList_Type, &states, &weight_dtype)
                           ? copy_states(states)
                           : NULL;
    if (!copies || !restore_form(self, descr, shape) || !self->form.descr) {
        Py_XDECREF(copies);
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    }
    Py_DECREF(self->states);
    self->states = copies;
    self->count = count;
    self->form.weight_dtype = tr_dtype_name((tr_dtype)weight_dtype) ? (tr_dtype)weight_dtype : TR_NO_DTYPE;
    Py_RETURN_NONE;
}

static PyObject *size_of(accumulator *self, PyObject *Py_UNUSED(args))
{
    return PyLong_FromSize_t(sizeof *self + bytes_of_states(self->states));
}

#define METHOD(function) (PyCFunction)(void (*)(void))(function)

static PyMethodDef methods[] = {
    {"update", METHOD(update), METH_VARARGS, NULL},
    {"merge", METHOD(merge), METH_VARARGS, NULL},
    {"admit", METHOD(admit), METH_VARARGS, NULL},
    {"finalize", METHOD(finalize), METH_VARARGS, NULL},
    {"__getnewargs_ex__", METHOD(get_new_arguments), METH_NOARGS, NULL},
    {"__getstate__", METHOD(get_state), METH_NOARGS, NULL},
    {"__setstate__", METHOD(set_state), METH_O, NULL},
    {"__sizeof__", METHOD(size_of), METH_NOARGS, NULL},
    {0},
};

/* `zeros` is a chunk with one element for each result. */
static PyGetSetDef attributes[] = {
    {.name = "name", .get = (getter)get_name},
    {.name = "keywords", .get = (getter)get_keywords},
    {.name = "zeros", .get = (getter)get_zeros},
    {.name = "count", .get = (getter)get_count},
    {.name = "has_weights", .get = (getter)get_has_weights},
    {0},
};

bool add_accumulator(PyObject *module)
{
    /* ISO C does not let a function's address be a void *, which POSIX and Python do. */
    PyType_Slot slots[] = {{Py_tp_new, __extension__(void *) create},
                           {Py_tp_dealloc, __extension__(void *) destroy},
                           {Py_tp_methods, methods},
                           {Py_tp_getset, attributes},
                           {0}};
    PyType_Spec spec = {"tilereduce._core._ArrayAccumulator", sizeof(accumulator), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
    PyObject *type = PyType_FromSpec(&spec);
    const bool ok = PyModule_AddObjectRef(module, "_ArrayAccumulator", type) == 0;
    Py_XDECREF(type);
    return ok;
}
