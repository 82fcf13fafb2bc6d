#include "program.h"

#include <acl/acl.h>

#include <cstring>

using namespace tilereduce::check;
using namespace tilereduce::check::detail;

namespace
{
constexpr size_t kMaxBytes = size_t{1} << 40;

// Stands for every stream and context.
char the_handle;

template <typename T> aclError give(T *destination, T value)
{
    if (!destination)
        return ACL_ERROR_INVALID_PARAM;
    *destination = value;
    return ACL_SUCCESS;
}

aclError refuse(const Program::Turn &program, const Call &call, Pieces message, const char *cure)
{
    program->add(Severity::Error, "gm-bounds", call, message, cure);
    return ACL_ERROR_INVALID_PARAM;
}

// Where an address lies in global memory; no allocation if it is the host's.
Place place_of(const Program::Turn &program, const void *address)
{
    Allocation *allocation = program->machine().memory.find(address);
    return {allocation, allocation ? static_cast<const uint8_t *>(address) - allocation->data : 0};
}

// Checks one side of a copy.
bool fits(const Program::Turn &program, const Call &call, const char *side, Place place, bool on_device, size_t bytes)
{
    if (on_device != (place.allocation != nullptr)) {
        refuse(program, call, {"needs its ", side, " in ", on_device ? "memory from aclrtMalloc" : "the host's memory"},
               "check the order of the arguments, the kind of copy, and that the memory is not yet freed");
        return false;
    }
    if (!on_device)
        return true;
    const Allocation &allocation = *place.allocation;
    if (place.offset >= 0 && bytes <= kMaxBytes && place.offset + static_cast<int64_t>(bytes) <= allocation.bytes)
        return true;
    refuse(
        program, call,
        {"covers ", bytes, " bytes at byte ", place.offset, " of ", allocation.name, ", which has ", allocation.bytes},
        "sizes are in bytes: multiply the element count by the element's size");
    return false;
}

bool within_capacity(const Program::Turn &program, const Call &call, size_t capacity, size_t bytes)
{
    if (bytes > capacity)
        refuse(program, call, {"is asked for ", bytes, " bytes, and told that only ", capacity, " fit"},
               "pass the destination's size as the second argument");
    return bytes <= capacity;
}

void mark_written(Place place, size_t bytes)
{
    std::memset(place.allocation->writes + place.offset, 1, bytes);
    std::memset(place.allocation->origins + place.offset, 0, bytes);
}

aclError set_bytes(const Call &call, void *dst, size_t capacity, int32_t value, size_t bytes)
{
    const Program::Turn program;
    const Place to = place_of(program, dst);
    if (!dst || !within_capacity(program, call, capacity, bytes) ||
        !fits(program, call, "destination", to, to.allocation != nullptr, bytes))
        return ACL_ERROR_INVALID_PARAM;
    std::memset(dst, value, bytes);
    if (to.allocation)
        mark_written(to, bytes);
    return ACL_SUCCESS;
}

aclError copy_bytes(const Call &call, void *dst, size_t capacity, const void *src, size_t bytes, aclrtMemcpyKind kind,
                    bool on_stream)
{
    const Program::Turn program;
    if (bytes == 0)
        return ACL_SUCCESS;
    const Place to = place_of(program, dst), from = place_of(program, src);
    const bool inwards = kind == ACL_MEMCPY_HOST_TO_DEVICE || kind == ACL_MEMCPY_DEVICE_TO_DEVICE;
    if (!dst || !src || !within_capacity(program, call, capacity, bytes) ||
        !fits(program, call, "destination", to, inwards, bytes) ||
        !fits(program, call, "source", from, kind >= ACL_MEMCPY_DEVICE_TO_HOST, bytes))
        return ACL_ERROR_INVALID_PARAM;
    Machine &machine = program->machine();
    if (from.allocation && program->stream_busy && !on_stream)
        program->add(Severity::Warning, "race", call, {"does not wait for the kernel that was launched before it"},
                     "call aclrtSynchronizeStream first");
    std::memmove(dst, src, bytes);
    if (to.allocation && from.allocation) {
        std::memmove(to.allocation->writes + to.offset, from.allocation->writes + from.offset, bytes);
        std::memmove(to.allocation->origins + to.offset, from.allocation->origins + from.offset, bytes);
    } else if (to.allocation) {
        mark_written(to, bytes);
    } else if (from.allocation && !machine.stopped) {
        machine.memory.check_result(machine.log, *from.allocation, from.offset, static_cast<int64_t>(bytes), true);
    }
    return ACL_SUCCESS;
}
} // namespace

aclError aclrtCreateContext(aclrtContext *context, int32_t /*device*/)
{
    return give<void *>(context, &the_handle);
}

aclError aclrtGetRunMode(aclrtRunMode *mode)
{
    return give(mode, ACL_HOST);
}

aclError aclrtGetDeviceInfo(uint32_t /*device*/, aclrtDevAttr attribute, int64_t *value)
{
    const int64_t cores = program_platform().cores;
    return give(value, attribute == ACL_DEV_ATTR_VECTOR_CORE_NUM ? cores : (cores + 1) / 2);
}

const char *aclrtGetSocName()
{
    const tr_ascend_chip chip = program_platform().chip;
    return chip == TR_ASCEND_950 ? "Ascend950" : chip == TR_ASCEND_A3 ? "Ascend910_93" : "Ascend910B";
}

const char *aclGetRecentErrMsg()
{
    return "see the checker's findings on standard error";
}

aclError aclrtCreateStream(aclrtStream *stream)
{
    return give<void *>(stream, &the_handle);
}

aclError aclrtSynchronizeDevice()
{
    const Program::Turn program;
    program->stream_busy = false;
    return program->machine().stopped ? ACL_ERROR_RT_VECTOR_CORE_EXCEPTION : ACL_SUCCESS;
}

aclError aclrtDestroyStream(aclrtStream /*stream*/)
{
    return aclrtSynchronizeDevice();
}

aclError aclrtSynchronizeStream(aclrtStream /*stream*/)
{
    return aclrtSynchronizeDevice();
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream /*stream*/, int32_t /*milliseconds*/)
{
    return aclrtSynchronizeDevice();
}

aclError aclrtMallocHost(void **address, size_t bytes)
{
    if (!address || bytes == 0)
        return ACL_ERROR_INVALID_PARAM;
    *address = calloc(bytes, 1);
    return *address ? ACL_SUCCESS : ACL_ERROR_BAD_ALLOC;
}

aclError aclrtFreeHost(void *address)
{
    free(address);
    return ACL_SUCCESS;
}

aclError aclrtMalloc(void **address, size_t bytes, aclrtMemMallocPolicy /*policy*/, Site site)
{
    if (!address || bytes == 0 || bytes > kMaxBytes)
        return ACL_ERROR_INVALID_PARAM;
    const Program::Turn program;
    try {
        const std::string name = join({"the memory allocated at ", site.file, ":", site.line});
        *address = program->machine().memory.add(name, Role::Program, static_cast<int64_t>(bytes)).data;
    } catch (const std::bad_alloc &) {
        return ACL_ERROR_BAD_ALLOC;
    }
    return ACL_SUCCESS;
}

aclError aclrtFree(void *address, Site site)
{
    if (!address)
        return ACL_ERROR_INVALID_PARAM;
    const Program::Turn program;
    const Place place = place_of(program, address);
    if (!place.allocation || place.offset != 0)
        return refuse(program, {"aclrtFree", site},
                      {"is given an address that aclrtMalloc did not return, or that is already freed"},
                      "free each allocation once; aclrtFreeHost frees the host's");
    program->machine().memory.remove(*place.allocation);
    return ACL_SUCCESS;
}

aclError aclrtMemset(void *dst, size_t capacity, int32_t value, size_t bytes, Site site)
{
    return set_bytes({"aclrtMemset", site}, dst, capacity, value, bytes);
}

aclError aclrtMemsetAsync(void *dst, size_t capacity, int32_t value, size_t bytes, aclrtStream /*stream*/, Site site)
{
    return set_bytes({"aclrtMemsetAsync", site}, dst, capacity, value, bytes);
}

aclError aclrtMemcpy(void *dst, size_t capacity, const void *src, size_t bytes, aclrtMemcpyKind kind, Site site)
{
    return copy_bytes({"aclrtMemcpy", site}, dst, capacity, src, bytes, kind, false);
}

aclError aclrtMemcpyAsync(void *dst, size_t capacity, const void *src, size_t bytes, aclrtMemcpyKind kind,
                          aclrtStream /*stream*/, Site site)
{
    return copy_bytes({"aclrtMemcpyAsync", site}, dst, capacity, src, bytes, kind, true);
}
