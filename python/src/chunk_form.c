#include "chunk_form.h"

#include "elements.h"
#include "results.h"

static bool check_mean_shape(const chunk_form *form, PyArrayObject *mean)
{
    const int missing = form->rank - PyArray_NDIM(mean);
    bool fits = missing >= 0;
    for (int axis = 0; fits && axis < PyArray_NDIM(mean); axis++)
        fits = PyArray_DIM(mean, axis) == 1 || PyArray_DIM(mean, axis) == form->shape[missing + axis];
    return fits || fail_on_shape("mean has shape %R, which does not broadcast to %R", mean, form->rank, form->shape);
}

bool read_form(const operator_info *info, const arguments *given, PyArrayObject *chunk, chunk_form *form,
               int64_t *count)
{
    form->descr = NULL;
    form->rank = PyArray_NDIM(chunk);
    if (!element_type_of(PyArray_DESCR(chunk)).part && PyArray_TYPE(chunk) != NPY_TIMEDELTA)
        return FAIL(PyExc_TypeError, "an Accumulator cannot reduce elements of %S", PyArray_DESCR(chunk));
    PyObject *weights = given->of[ARG_WEIGHTS];
    form->weight_dtype = weights ? real_type_of(weights) : TR_NO_DTYPE;
    if (weights && !form->weight_dtype)
        return FAIL(PyExc_TypeError, "an Accumulator cannot take weights of %S",
                    PyArray_DESCR((PyArrayObject *)weights));
    if (!parse_axes(info, given->of[ARG_AXIS], form->rank, &form->reduced))
        return false;
    *count = 1;
    for (int axis = 0; axis < form->rank; axis++) {
        const bool is_reduced = has_axis(&form->reduced, axis);
        form->shape[axis] = is_reduced ? 1 : PyArray_DIM(chunk, axis);
        *count *= is_reduced ? PyArray_DIM(chunk, axis) : 1;
    }
    PyObject *mean = given->of[ARG_MEAN];
    if (mean && PyArray_Check(mean) && !check_mean_shape(form, (PyArrayObject *)mean))
        return false;
    form->descr = PyArray_ISNOTSWAPPED(chunk) ? (PyArray_Descr *)Py_NewRef((PyObject *)PyArray_DESCR(chunk))
                                              : PyArray_DescrNewByteorder(PyArray_DESCR(chunk), NPY_NATIVE);
    return form->descr != NULL;
}

bool check_forms_agree(const chunk_form *form, const chunk_form *other, const char *what)
{
    if (!form->descr || !other->descr)
        return true;
    if (!PyArray_EquivTypes(form->descr, other->descr))
        return FAIL(PyExc_TypeError, "%s has elements of %S, but the earlier chunks have %S", what, other->descr,
                    form->descr);
    if (form->weight_dtype != other->weight_dtype)
        return FAIL(PyExc_TypeError, "%s has %s weights, but the earlier chunks have %s weights", what,
                    other->weight_dtype ? tr_dtype_name(other->weight_dtype) : "no",
                    form->weight_dtype ? tr_dtype_name(form->weight_dtype) : "no");
    if (form->rank != other->rank)
        return FAIL(PyExc_ValueError, "%s has rank %d, but the earlier chunks have rank %d", what, other->rank,
                    form->rank);
    for (int axis = 0; axis < form->rank; axis++) {
        if (has_axis(&form->reduced, axis) != has_axis(&other->reduced, axis))
            return FAIL(PyExc_ValueError, "only one of the accumulators reduces axis %d", axis);
        if (form->shape[axis] != other->shape[axis])
            return FAIL(PyExc_ValueError, "%s has size %zd along the kept axis %d, but the earlier chunks have %zd",
                        what, other->shape[axis], axis, form->shape[axis]);
    }
    return true;
}

void adopt_form(chunk_form *form, const chunk_form *other)
{
    if (!form->descr && other->descr) {
        *form = *other;
        Py_INCREF((PyObject *)form->descr);
    }
}

PyObject *stand_in(const chunk_form *form, npy_intp reduced_size)
{
    static double zero[2];
    static const npy_intp strides[TR_MAX_RANK];
    npy_intp shape[TR_MAX_RANK];
    for (int axis = 0; axis < form->rank; axis++)
        shape[axis] = has_axis(&form->reduced, axis) ? reduced_size : form->shape[axis];
    Py_INCREF((PyObject *)form->descr);
    return PyArray_NewFromDescr(&PyArray_Type, form->descr, form->rank, shape, strides, zero, 0, NULL);
}
