#include "allocator.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "system/machine.h"

enum {
    /* JAX adopts memory with this alignment instead of copying it, and no vector store straddles two lines. */
    ALIGNMENT = 64,
    /* Switching NumPy's allocator costs 0.2 microseconds, which only a result of this size hides. */
    OWN_ALLOCATOR_FROM_BYTES = 1 << 18,
    HUGE_PAGES_FROM_BYTES = 1 << 22, /* as in NumPy */
    /* glibc mostly reuses smaller blocks itself. Larger ones come from the kernel each time, and on Zen 5 writing 64
     * MiB of fresh huge pages took 4.0 ms, against 1.8 ms for a spare block. */
    KEEP_SPARE_FROM_BYTES = (1 << 25) - (1 << 16),
    /* A spare block stays resident after its array is deleted. glibc's own heap may keep this much too. */
    KEEP_SPARE_UP_TO_BYTES = 1 << 26,
    /* When a few blocks of up to this size are freed together, glibc gives them back to the kernel. Dask makes and
     * frees such partial states in every task, and page faults took a third of the time of a product. */
    SMALL_SPARE_UP_TO_BYTES = 1 << 21,
    SMALL_SPARES = 8
};

/* Lies just before the data. */
typedef struct block {
    void *allocation;
    size_t capacity;
} block;

/* The block of a size worth keeping that was freed last. The kernel may take its pages back whenever it needs them. */
static _Atomic(block *) spare;

/* The small blocks that were freed last. One is reused only for its exact size. */
static _Atomic(block *) small_spares[SMALL_SPARES];

void ask_for_huge_pages(void *data, size_t bytes)
{
    if (bytes >= HUGE_PAGES_FROM_BYTES)
        tr_ask_for_huge_pages(data, bytes);
}

static void free_block(block *b)
{
    if (b)
        free(b->allocation);
}

/* Puts `b` first among the small spares, and returns the oldest if that leaves no room for it. */
static block *keep_small(block *b)
{
    for (int i = 0; b && i < SMALL_SPARES; i++)
        b = atomic_exchange(&small_spares[i], b);
    return b;
}

static block *take_small(size_t bytes)
{
    for (int i = 0; i < SMALL_SPARES; i++) {
        block *b = atomic_exchange(&small_spares[i], NULL);
        if (b && b->capacity == bytes)
            return b;
        free_block(atomic_exchange(&small_spares[i], b));
    }
    return NULL;
}

static void *allocate(void *Py_UNUSED(context), size_t bytes)
{
    block *b = bytes >= KEEP_SPARE_FROM_BYTES     ? atomic_exchange(&spare, NULL)
               : bytes <= SMALL_SPARE_UP_TO_BYTES ? take_small(bytes)
                                                  : NULL;
    if (b && bytes <= b->capacity && b->capacity - bytes <= bytes / 4)
        return b + 1;
    free_block(b);

    /* NumPy has checked that the size is far from overflowing. */
    char *allocation = malloc(bytes + sizeof(block) + ALIGNMENT);
    if (!allocation)
        return NULL;
    b = (block *)(allocation + -(uintptr_t)(allocation + sizeof(block)) % ALIGNMENT);
    *b = (block){allocation, bytes};
    ask_for_huge_pages(b + 1, bytes);
    return b + 1;
}

static void release(void *Py_UNUSED(context), void *data, size_t Py_UNUSED(bytes))
{
    block *b = data ? (block *)data - 1 : NULL;
    const bool is_worth_keeping = b && b->capacity >= KEEP_SPARE_FROM_BYTES && b->capacity <= KEEP_SPARE_UP_TO_BYTES;
    if (is_worth_keeping && tr_lend_pages(b + 1, b->capacity)) {
        b = atomic_exchange(&spare, b);
    } else if (b && b->capacity <= SMALL_SPARE_UP_TO_BYTES) {
        b = keep_small(b);
    }
    free_block(b);
}

static void *allocate_zeroed(void *context, size_t count, size_t size)
{
    void *data = allocate(context, count * size);
    return data ? memset(data, 0, count * size) : NULL;
}

static void *reallocate(void *context, void *old, size_t bytes)
{
    void *data = allocate(context, bytes);
    if (data && old) {
        const size_t capacity = ((block *)old - 1)->capacity;
        memcpy(data, old, bytes < capacity ? bytes : capacity);
        release(context, old, capacity);
    }
    return data;
}

static PyObject *new_array(PyArray_Descr *descr, int rank, const npy_intp *shape, const npy_intp *strides)
{
    Py_INCREF((PyObject *)descr);
    return PyArray_NewFromDescr(&PyArray_Type, descr, rank, shape, strides, NULL, 0, NULL);
}

/* Keeps any pending exception. */
static bool restore_default_handler(void)
{
    PyObject *type = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *ours = PyDataMem_SetHandler(PyDataMem_DefaultHandler);
    Py_XDECREF(ours);
    if (type)
        PyErr_Restore(type, value, traceback);
    return ours != NULL;
}

static bool default_handler_is_set(void)
{
    PyObject *current = PyDataMem_GetHandler();
    Py_XDECREF(current);
    return current == PyDataMem_DefaultHandler;
}

PyObject *allocate_array(PyArray_Descr *descr, int rank, const npy_intp *shape, const npy_intp *strides, size_t bytes)
{
    if (bytes < OWN_ALLOCATOR_FROM_BYTES || !default_handler_is_set())
        return new_array(descr, rank, shape, bytes ? strides : NULL);

    static PyDataMem_Handler handler = {"tilereduce", 1, {NULL, allocate, allocate_zeroed, reallocate, release}};
    static PyObject *_Atomic capsule;
    if (!capsule)
        capsule = PyCapsule_New(&handler, "mem_handler", NULL);
    PyObject *previous = capsule ? PyDataMem_SetHandler(capsule) : NULL;
    PyObject *array = previous ? new_array(descr, rank, shape, strides) : NULL;
    Py_XDECREF(previous);
    /* Python may have made the switch though it reported failure. Switching back takes memory too, and without the
     * array there is some. */
    if (!restore_default_handler()) {
        Py_CLEAR(array);
        restore_default_handler();
    }
    return array;
}
