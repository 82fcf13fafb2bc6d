// The state of a chip, and of the core that is running.
#ifndef TILEREDUCE_CHECKER_CORE_H
#define TILEREDUCE_CHECKER_CORE_H

#include "core/arithmetic.h"
#include "data_cache.h"
#include "global_memory.h"
#include "numeric.h"
#include "unified_buffer.h"

#include <list>
#include <optional>

namespace tilereduce::check::detail
{
// The order that SyncAll and the start of a launch make among cores. A barrier always joins cores 0 to n - 1.
class Barriers
{
public:
    uint32_t passed() const { return passed_; }

    void start_launch(int cores)
    {
        launch_ = ++passed_;
        latest_.assign(cores, launch_);
    }

    void pass(int cores) { std::fill_n(latest_.begin(), cores, ++passed_); }

    // Whether both cores have been through one barrier since `passed` had that value.
    bool separate(uint32_t passed, int a, int b) const { return passed < launch_ || passed < latest_[std::max(a, b)]; }

private:
    uint32_t passed_ = 0, launch_ = 0;
    std::vector<uint32_t> latest_;
};

struct Machine {
    explicit Machine(const tr_ascend_platform &chip) : platform(chip) {}

    const tr_ascend_platform platform;
    Log log;
    GlobalMemory memory;
    DataCaches caches;
    Barriers barriers;
    std::vector<CoreSummary> summaries;
    CallId launch_call = kNoCall; // if the launch has a line of its own
    bool stopped = false;
};

struct Queue {
    pipe_t producer, consumer;
    int depth;
    uint32_t first_buffer;
    int count;
    int next = 0; // AllocTensor takes the buffers in turn
    std::vector<uint32_t> enqueued{};
};

constexpr int kEventIds = 8;

struct Flag {
    CallId set_by = kNoCall; // while nobody has waited for it
    Clocks signalled{};
    std::optional<Clocks> signalled_again{}; // by a second SetFlag before the first WaitFlag
    bool reserved = false;                   // by AllocEventID
    CallId queue_call = kNoCall;             // if a queue occupies it
};

// In the counter mode, bits[0] is a count of elements.
struct MaskRegister {
    CallId counter = kNoCall; // the call that chose that mode
    uint64_t bits[2] = {~uint64_t{0}, ~uint64_t{0}};
};

// One result of a reduction, as the bytes of an element.
struct Reduced {
    uint8_t value[sizeof(uint64_t)];
    int64_t index; // of the first element that has the value
    Origin origin;
};

// Unwinds a kernel when its launch cannot go on.
struct Stop {
};

class Scheduler;

struct Core {
    Core(Machine &chip, Scheduler &turns, int block, int blocks, uint64_t key);
    Core(const Core &) = delete;
    Core &operator=(const Core &) = delete;
    ~Core();

    // Findings at the current call. Each message follows the call's name.
    void warn(const char *rule, Pieces message, const char *cure);
    void error(const char *rule, Pieces message, const char *cure);
    // Ends the launch, unless the user has turned the rule down or off. The caller must be able to go on.
    void fault(const char *rule, Pieces message, const char *cure);
    // Ends the launch.
    [[noreturn]] void stop(const char *rule, Pieces message, const char *cure);

    bool turned_down(const char *rule) const;
    bool is_950() const { return machine.platform.chip == TR_ASCEND_950; }
    void require_type(tr_dtype type, const TypeSupport &support);
    void require_range(const char *field, int64_t value, int64_t low, int64_t high, const char *cure);

    void start_vector_call(int64_t repeats)
    {
        pipes.issue(PIPE_V);
        summary.vector_calls++;
        summary.vector_repeats += repeats;
    }

    // A scalar has no shadow, so it must be data when it is read.
    void check_scalar(const Origin *origins, int64_t bytes);

    // For the kernel's end: report flags that nobody waited for, and modes that are still on.
    void check_flags();
    void check_modes();

    Machine &machine;
    Log &log;
    Scheduler &scheduler;
    const int index, block_count;
    const uint64_t tiling_key;
    CoreSummary &summary;

    CallId call = kNoCall;
    Pipes pipes;
    UnifiedBuffer ub{*this};
    void *pipe_object = nullptr;
    std::vector<Queue> queues;
    Flag flags[kPipeCount * kPipeCount][kEventIds];
    int64_t pad_value_bytes = 0; // from SetPadValue
    uint8_t pad_value[sizeof(uint64_t)] = {};
    MaskRegister mask;
    std::vector<uint8_t> compare_register;
    Atomic atomic;
    std::optional<float> dequantize_scale;
    Reduced accumulator{}; // from the latest ReduceSum in its count form
    tr_dtype accumulator_type = TR_NO_DTYPE;
    uint8_t *system_workspace = nullptr;
    std::list<AscendC::ShapeInfo> shapes;
};

// The core that this thread is running.
Core &current_core();

// The same, with `call` as its current call.
Core &enter(const Call &call);

// The lowest flag of an event that neither AllocEventID nor a queue holds.
Flag &free_flag(Core &core, int event);

// For the end of a TPipe.
void check_queues_drained(Core &core);
void forget_buffers(Core &core);

// Copies one run of bytes from UB to global memory.
void copy_run_out(Core &core, const Global &dst, const Local &src, int64_t bytes);

void run_launch(Machine &machine, int blocks, uint64_t tiling_key, const std::function<void()> &kernel);

// Returns when cores 0 to `cores` - 1 have all arrived.
void wait_at_barrier(Core &core, int cores);
} // namespace tilereduce::check::detail

#endif
