/* The part of the DLPack 1.x binary interface that the extension uses, declared from its specification at
 * https://dmlc.github.io/dlpack/latest/. Distributions' headers predate the versioned tensor and the exchange table. */
#ifndef TILEREDUCE_PYTHON_DLPACK_H
#define TILEREDUCE_PYTHON_DLPACK_H

#include <stdint.h>

enum { DL_MAJOR_VERSION = 1 };
enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_ROCM_HOST = 11, DL_CUDA_MANAGED = 13 };
enum { DL_FLOAT = 2, DL_COMPLEX = 5 }; /* the library's table of types has the other codes */

typedef struct dl_version {
    uint32_t major, minor;
} dl_version;

/* A legacy capsule's structure begins with this. */
typedef struct dl_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t rank;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    int64_t *shape;
    int64_t *strides; /* in elements; NULL for C order */
    uint64_t byte_offset;
} dl_tensor;

/* CuPy divides a negative stride as if it were unsigned, and so exports -4 bytes as 2^62 - 1 elements of 4 bytes.
 * Unsigned multiplication undoes that, where signed multiplication would overflow. */
static inline int64_t dl_stride_bytes(const dl_tensor *tensor, int axis)
{
    return (int64_t)((uint64_t)tensor->strides[axis] * (tensor->type_bits / 8));
}

typedef struct dl_versioned_tensor {
    dl_version version;
    void *context;
    void (*deleter)(struct dl_versioned_tensor *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned_tensor;

/* The functions return 0, or else set a Python exception. */
typedef struct dl_exchange_api {
    dl_version version;
    const void *previous_version;
    void (*allocate)(void);
    int (*export_owned)(void *object, dl_versioned_tensor **tensor);
    int (*import_owned)(dl_versioned_tensor *tensor, void **object);
    int (*export_borrowed)(void *object, dl_tensor *tensor); /* may be NULL */
} dl_exchange_api;

#endif
