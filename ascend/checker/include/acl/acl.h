// The ACL calls that a sample makes around a launch, on the program's chip. Work on a stream is done at once.
#ifndef TILEREDUCE_ACL_H
#define TILEREDUCE_ACL_H

#include <tilereduce/checker/launch.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

using aclError = int;
using aclrtStream = void *;
using aclrtContext = void *;
using aclFloat16 = uint16_t;

constexpr aclError ACL_SUCCESS = 0, ACL_ERROR_NONE = 0;
constexpr aclError ACL_ERROR_INVALID_PARAM = 100000, ACL_ERROR_BAD_ALLOC = 200000, ACL_ERROR_FAILURE = 500000;
constexpr aclError ACL_ERROR_RT_VECTOR_CORE_EXCEPTION = 507035;

enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY };
enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE
};
enum aclrtRunMode { ACL_DEVICE, ACL_HOST };
enum aclrtDevAttr {
    ACL_DEV_ATTR_AICORE_CORE_NUM = 101,
    ACL_DEV_ATTR_CUBE_CORE_NUM,
    ACL_DEV_ATTR_VECTOR_CORE_NUM = 201
};
enum aclDataType {
    ACL_DT_UNDEFINED = -1,
    ACL_FLOAT,
    ACL_FLOAT16,
    ACL_INT8,
    ACL_INT32,
    ACL_UINT8,
    ACL_INT16 = 6,
    ACL_UINT16,
    ACL_UINT32,
    ACL_INT64,
    ACL_UINT64,
    ACL_DOUBLE,
    ACL_BOOL,
    ACL_BF16 = 27
};

// There is one device, which needs no setting up.
inline aclError aclInit(const char *)
{
    return ACL_SUCCESS;
}
inline aclError aclFinalize()
{
    return ACL_SUCCESS;
}
inline aclError aclrtSetDevice(int32_t)
{
    return ACL_SUCCESS;
}
inline aclError aclrtResetDevice(int32_t)
{
    return ACL_SUCCESS;
}
inline aclError aclrtDestroyContext(aclrtContext)
{
    return ACL_SUCCESS;
}

aclError aclrtCreateContext(aclrtContext *context, int32_t device);
aclError aclrtGetRunMode(aclrtRunMode *mode);
aclError aclrtGetDeviceInfo(uint32_t device, aclrtDevAttr attribute, int64_t *value);
const char *aclrtGetSocName();
const char *aclGetRecentErrMsg();

aclError aclrtCreateStream(aclrtStream *stream);

// After a fault that would stop a chip, these and aclrtSynchronizeStream return ACL_ERROR_RT_VECTOR_CORE_EXCEPTION.
aclError aclrtDestroyStream(aclrtStream stream);
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t milliseconds);
aclError aclrtSynchronizeDevice();

aclError aclrtMallocHost(void **address, size_t bytes);
aclError aclrtFreeHost(void *address);
aclError aclrtMalloc(void **address, size_t bytes, aclrtMemMallocPolicy policy, TILEREDUCE_SITE);
aclError aclrtFree(void *address, TILEREDUCE_SITE);
aclError aclrtMemset(void *dst, size_t capacity, int32_t value, size_t bytes, TILEREDUCE_SITE);
aclError aclrtMemsetAsync(void *dst, size_t capacity, int32_t value, size_t bytes, aclrtStream stream, TILEREDUCE_SITE);
aclError aclrtMemcpy(void *dst, size_t capacity, const void *src, size_t bytes, aclrtMemcpyKind kind, TILEREDUCE_SITE);
aclError aclrtMemcpyAsync(void *dst, size_t capacity, const void *src, size_t bytes, aclrtMemcpyKind kind,
                          aclrtStream stream, TILEREDUCE_SITE);

inline float aclFloat16ToFloat(aclFloat16 bits)
{
    return tilereduce::check::detail::half_value(bits);
}

inline aclFloat16 aclFloatToFloat16(float value)
{
    return tilereduce::check::detail::half_bits(value);
}

#endif
