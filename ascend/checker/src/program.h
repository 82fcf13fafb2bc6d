// The one chip of a program that launches kernels as it would with CANN.
#ifndef TILEREDUCE_CHECKER_PROGRAM_H
#define TILEREDUCE_CHECKER_PROGRAM_H

#include "core.h"

#include <mutex>

namespace tilereduce::check::detail
{
// Findings go to standard error as they arise. After an error, the program exits with 1 whatever main returns.
class Program
{
public:
    // Holds the chip for one call, and prints that call's findings when it ends.
    class Turn
    {
    public:
        Turn() : program_(instance()), lock_(program_.mutex_) {}
        ~Turn() { program_.print_findings(); }
        Program *operator->() const { return &program_; }

    private:
        Program &program_;
        std::lock_guard<std::mutex> lock_;
    };

    Machine &machine() { return *device.machine_; }

    // A finding at a call of the host's.
    void add(Severity severity, const char *rule, const Call &call, Pieces message, const char *cure);

    Device device;
    uint64_t tiling_key = 0;
    bool stream_busy = false; // a kernel was launched, and the host has not waited for it

private:
    Program();
    static Program &instance();
    static void finish();
    void print_findings();

    std::mutex mutex_;
    size_t printed_ = 0;
};

// The rules that `tilereduce-check cc` built in.
const char *program_rules();

// The chip that the host's queries describe: that of the running tiling function, or else the program's.
extern thread_local const tr_ascend_platform *tiling_platform;
} // namespace tilereduce::check::detail

#endif
