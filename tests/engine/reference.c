#include "reference.h"

#include <math.h>
#include <stdlib.h>

/* For a product, mantissa and exponent. For a sum, the value and that times 2^-64. */
typedef struct pair {
    double value, other;
} pair;

typedef struct slice {
    const tr_request *request;
    tr_dtype result, work; /* elements are cast to `work` first */
    int axes[TR_MAX_RANK]; /* reduced, outermost in memory first */
    int axis_count;
    int64_t runs[TR_MAX_RANK]; /* outermost first */
    int run_count;
    int64_t count, included_count;
    element *elements;
    bool *included;
    pair *pairs;
} slice;

static bool is_reduced(const tr_request *request, int axis)
{
    for (int i = 0; i < request->axis_count; i++)
        if (request->axes[i] == axis || request->axes[i] == axis - request->rank)
            return true;
    return false;
}

static void find_runs(slice *s)
{
    const tr_request *request = s->request;
    bool placed[TR_MAX_RANK] = {false};
    for (int outer = -1;;) {
        int next = -1;
        for (int axis = 0; axis < request->rank; axis++)
            if (!placed[axis] && request->shape[axis] != 1 &&
                (next < 0 || llabs(request->strides[axis]) > llabs(request->strides[next])))
                next = axis;
        if (next < 0)
            return;
        placed[next] = true;
        if (is_reduced(request, next)) {
            bool joins = outer >= 0 && is_reduced(request, outer);
            for (int axis = outer < next ? outer : next; joins && axis < (outer < next ? next : outer); axis++)
                joins = is_reduced(request, axis);
            if (!joins)
                s->runs[s->run_count++] = 1;
            s->runs[s->run_count - 1] *= request->shape[next];
            s->count *= request->shape[next];
            s->axes[s->axis_count++] = next;
        }
        outer = next;
    }
}

static void collect(slice *s, const char *input, const char *mask)
{
    const tr_request *request = s->request;
    s->included_count = 0;
    for (int64_t i = 0; i < s->count; i++) {
        int64_t offset = 0;
        int64_t mask_offset = 0;
        int64_t rest = i;
        for (int k = s->axis_count - 1; k >= 0; rest /= request->shape[s->axes[k--]]) {
            const int64_t index = rest % request->shape[s->axes[k]];
            offset += index * request->strides[s->axes[k]];
            mask_offset += mask ? index * request->mask_strides[s->axes[k]] : 0;
        }
        const element bits = element_load(input + offset, tr_dtype_size(request->dtype), request->byte_swapped);
        s->elements[i] = s->work == request->dtype ? bits : element_cast(request->dtype, s->work, bits);
        s->included[i] = !mask || mask[mask_offset];
        s->included_count += s->included[i];
    }
}

/* A float32 sum, product or quotient made in float64 and then rounded has the float32 operation's bits. */
static double rounded(const slice *s, double x)
{
    const volatile float narrow = (float)x; /* gcc 12's vectoriser drops this rounding otherwise */
    return s->work == TR_FLOAT64 ? x : narrow;
}

static pair make_pair(const slice *s, double x)
{
    int exponent = 0;
    if (s->request->op != TR_PROD)
        return (pair){x, rounded(s, x * 0x1p-64)};
    const double mantissa = frexp(x, &exponent);
    return (pair){mantissa, isfinite(x) ? exponent : 0};
}

static pair combine(const slice *s, pair a, pair b)
{
    if (s->request->op != TR_PROD)
        return (pair){rounded(s, a.value + b.value), rounded(s, a.other + b.other)};
    pair product = make_pair(s, rounded(s, a.value * b.value));
    product.other += a.other + b.other;
    return product;
}

static pair neutral(const slice *s)
{
    return make_pair(s, s->request->op == TR_PROD ? 1 : -0.0);
}

/* In place: leaving out a partner that is only padding changes no bit. */
static pair reduce_sequence(const slice *s, pair *x, int64_t count)
{
    for (int64_t distance = 16; distance < count; distance *= 2)
        for (int64_t row = 0; row + distance < count; row += 2 * distance)
            for (int64_t i = row; i < row + 16 && i + distance < count; i++)
                x[i] = combine(s, x[i], x[i + distance]);
    for (int64_t half = 8; half > 0; half /= 2)
        for (int64_t i = 0; i < half && i + half < count; i++)
            x[i] = combine(s, x[i], x[i + half]);
    return x[0];
}

static element float_arithmetic(const slice *s, const element *initial)
{
    const tr_op op = s->request->op;
    int64_t count = s->count;
    for (int64_t i = 0; i < count; i++)
        s->pairs[i] = s->included[i] ? make_pair(s, element_to_double(s->work, s->elements[i])) : neutral(s);
    for (int run = s->run_count - 1; run >= 0 && count > 0; run--) {
        count /= s->runs[run];
        for (int64_t i = 0; i < count; i++)
            s->pairs[i] = reduce_sequence(s, s->pairs + i * s->runs[run], s->runs[run]);
    }
    const double start = initial ? element_to_double(s->result, *initial) : op == TR_PROD;
    const pair total = combine(s, make_pair(s, start), count > 0 ? s->pairs[0] : neutral(s));
    if (op == TR_PROD)
        return element_from_double(s->result,
                                   rounded(s, ldexp(total.value, (int)fmax(-9999, fmin(total.other, 9999)))));
    const double divisor = op == TR_MEAN ? (double)s->included_count : 1;
    const double plain = rounded(s, total.value / divisor);
    return element_from_double(s->result,
                               isfinite(plain) ? plain : rounded(s, rounded(s, total.other / divisor) * 0x1p64));
}

static element integer_arithmetic(const slice *s, const element *initial)
{
    const tr_op op = s->request->op;
    wide_int total = initial ? element_to_integer(s->result, *initial) : op == TR_PROD;
    for (int64_t i = 0; i < s->count; i++) {
        const wide_int x = element_to_integer(s->work, s->elements[i]);
        if (s->included[i])
            total = op == TR_PROD ? (wide_int)((uint64_t)total * (uint64_t)x) : total + x;
    }
    if (is_float(s->result))
        return element_from_double(s->result, (double)total / (double)s->included_count);
    const element wrapped = element_cast(TR_UINT64, s->result, (uint64_t)total);
    if (op != TR_MEAN)
        return wrapped;
    return element_from_double(s->result, (double)element_to_integer(s->result, wrapped) / (double)s->included_count);
}

static bool beats(const slice *s, element challenger, element holder)
{
    const bool larger = s->request->op == TR_MAX;
    if (!is_float(s->work))
        return (element_to_integer(s->work, challenger) > element_to_integer(s->work, holder)) == larger;
    const double a = element_to_double(s->work, challenger);
    const double b = element_to_double(s->work, holder);
    if (isnan(a) || isnan(b))
        return isnan(a);
    return a == b ? !signbit(a) == larger : (a > b) == larger;
}

static element reduce_slice(const slice *s, const element *initial)
{
    const tr_op op = s->request->op;
    if (op == TR_ANY || op == TR_ALL) {
        for (int64_t i = 0; i < s->count; i++)
            if (s->included[i] && element_cast(s->work, TR_BOOL, s->elements[i]) == (op == TR_ANY))
                return op == TR_ANY;
        return op == TR_ALL;
    }
    if (op == TR_MAX || op == TR_MIN) {
        element best = initial ? *initial : s->elements[0];
        for (int64_t i = 0; i < s->count; i++)
            if (s->included[i] && beats(s, s->elements[i], best))
                best = s->elements[i];
        return element_cast(s->work, s->result, best);
    }
    return is_float(s->work) ? float_arithmetic(s, initial) : integer_arithmetic(s, initial);
}

static tr_dtype result_dtype(const tr_request *request)
{
    if (request->op == TR_ANY || request->op == TR_ALL)
        return TR_BOOL;
    if (request->cast_to)
        return request->cast_to;
    if (request->op == TR_MAX || request->op == TR_MIN || is_float(request->dtype))
        return request->dtype;
    return request->op == TR_MEAN ? TR_FLOAT64 : tr_dtype_name(request->dtype)[0] == 'u' ? TR_UINT64 : TR_INT64;
}

void reference_reduce(const tr_request *request, const char *input, const char *mask, element *results)
{
    slice s = {.request = request, .result = result_dtype(request), .count = 1};
    s.work = request->cast_to ? request->cast_to : request->dtype;
    find_runs(&s);
    s.elements = calloc((size_t)s.count + 1, sizeof *s.elements);
    s.included = calloc((size_t)s.count + 1, sizeof *s.included);
    s.pairs = calloc((size_t)s.count + 1, sizeof *s.pairs);
    const element initial = request->initial ? element_load(request->initial, tr_dtype_size(s.result), false) : 0;

    int64_t result_count = 1;
    bool kept[TR_MAX_RANK];
    for (int axis = 0; axis < request->rank; axis++) {
        kept[axis] = !is_reduced(request, axis);
        result_count *= kept[axis] ? request->shape[axis] : 1;
    }
    for (int64_t i = 0; i < result_count; i++) {
        int64_t offset = 0;
        int64_t mask_offset = 0;
        int64_t rest = i;
        for (int axis = request->rank - 1; axis >= 0 && s.count > 0; axis--) {
            const int64_t size = kept[axis] ? request->shape[axis] : 1;
            offset += rest % size * request->strides[axis];
            mask_offset += mask ? rest % size * request->mask_strides[axis] : 0;
            rest /= size;
        }
        collect(&s, input + offset, mask ? mask + mask_offset : NULL);
        results[i] = reduce_slice(&s, request->initial ? &initial : NULL);
    }
    free(s.elements);
    free(s.included);
    free(s.pairs);
}
