// What `tilereduce-check cc` puts in a program: the choice of its chip, and the call that replaces <<<...>>>.
#ifndef TILEREDUCE_CHECKER_LAUNCH_H
#define TILEREDUCE_CHECKER_LAUNCH_H

#include <tilereduce/ascend.h>
#include <tilereduce/checker/runtime.h>

// Kernel sources call this after a launch without including acl/acl.h.
int aclrtSynchronizeStream(void *stream);

namespace tilereduce::check
{
// The chip that the program was built for, with all of its UB. It is an A2 with 48 cores unless `tilereduce-check cc`
// chose another.
tr_ascend_platform program_platform();

namespace detail
{
// The whole UB of an A2 or an A3, with what the framework and the compiler reserve.
constexpr int64_t kWholeUbOfA2 = int64_t{192} << 10;

// A count of cores or a size of UB that is 0 stands for the chip's usual one.
bool configure_program(tr_ascend_chip chip, int64_t cores, int64_t ub_bytes, const char *rules);

// Runs a kernel on the program's chip, and prints the new findings.
void launch_in_program(const Site &site, int64_t blocks, bool on_stream, void (*run)(const void *), const void *kernel);

template <typename Kernel>
void launch_in_program(const Site &site, int64_t blocks, bool on_stream, const Kernel &kernel)
{
    const auto run = [](const void *erased) { (*static_cast<const Kernel *>(erased))(); };
    launch_in_program(site, blocks, on_stream, run, &kernel);
}

// `f<<<blocks, ...>>>(arguments)` becomes `Launch{call of f, site}.on(blocks, ...)(arguments)`, so that each argument
// is evaluated once.
template <typename Entry> struct Launch {
    template <typename... Ignored> auto on(int64_t blocks, const Ignored &...) const
    {
        return
            [*this, blocks](auto... arguments) { launch_in_program(site, blocks, true, [&] { entry(arguments...); }); };
    }

    Entry entry;
    Site site;
};

template <typename Entry> Launch<Entry> launch_of(Entry entry, TILEREDUCE_SITE)
{
    return {entry, site};
}

// Through CANN's generated stub, the host passes any pointer for a tensor, and a structure by its address.
template <typename Parameter, typename Given> Parameter stub_argument(Given given)
{
    if constexpr (std::is_class_v<Parameter> && std::is_pointer_v<Given>)
        return *static_cast<const Parameter *>(given);
    else
        return (Parameter)given;
}

template <typename... Parameters> auto stub_of(void (*kernel)(Parameters...), TILEREDUCE_SITE)
{
    return [=](uint32_t blocks, void * /*stream*/, auto... arguments) {
        launch_in_program(site, blocks, true, [&] { kernel(stub_argument<Parameters>(arguments)...); });
        return 0U;
    };
}
} // namespace detail
} // namespace tilereduce::check

// `tilereduce-check cc` declares the kernel, in the aclrtlaunch_NAME.h that a sample includes.
#define ACLRT_LAUNCH_KERNEL(kernel) ::tilereduce::check::detail::stub_of(kernel)

#endif
