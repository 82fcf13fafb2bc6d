// Runs the cores of a launch one at a time, in order, so that every run gives the same report.
//
// A core that waits at a barrier keeps its thread, for the sake of its stack, and a new thread runs the next core. A
// launch without barriers stays on the caller's thread.
#include "core.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace tilereduce::check::detail
{
class Scheduler
{
public:
    Scheduler(Machine &machine, int blocks, uint64_t tiling_key, const std::function<void()> &kernel)
        : machine_(machine), tiling_key_(tiling_key), kernel_(kernel), seats_(blocks)
    {
    }

    void run()
    {
        work(0);
        await(caller_, kFinished);
        for (std::thread &thread : threads_)
            thread.join();
        if (exception_)
            std::rethrow_exception(exception_);
    }

    void arrive(const Core &core, int cores)
    {
        Seat &seat = seats_[core.index];
        seat.state = Seat::Waiting;
        seat.barrier_cores = cores;
        seat.call = core.call;
        const int next = choose(core.index);
        if (seats_[next].state == Seat::Fresh)
            start_thread(next);
        else
            hand_over(next);
        await(seat.wake, core.index);
        if (machine_.stopped)
            throw Stop();
    }

private:
    static constexpr int kFinished = -1;

    struct Seat {
        enum { Fresh, Waiting, Ready, Done } state = Fresh;
        int barrier_cores = 0;
        CallId call = kNoCall;
        std::condition_variable wake;
    };

    int size() const { return static_cast<int>(seats_.size()); }

    void work(int index)
    {
        do {
            run_core(index);
            seats_[index].state = Seat::Done;
            index = choose(index);
        } while (index != kFinished && seats_[index].state == Seat::Fresh);
        hand_over(index);
    }

    void run_core(int index)
    {
        try {
            Core core(machine_, *this, index, size(), tiling_key_);
            kernel_();
            core.check_flags();
            core.check_modes();
        } catch (const Stop &) {
            machine_.stopped = true;
        } catch (...) {
            exception_ = std::current_exception();
            machine_.stopped = true;
        }
    }

    // The next core that can run. Once the launch has stopped, that is any which has a stack to unwind.
    int choose(int after)
    {
        for (int i = machine_.stopped ? 0 : after + 1; i < size(); i++) {
            const auto state = seats_[i].state;
            if (state == Seat::Ready || state == (machine_.stopped ? Seat::Waiting : Seat::Fresh))
                return i;
        }
        const auto waiting = [](const Seat &seat) { return seat.state == Seat::Waiting; };
        const auto first = std::find_if(seats_.begin(), seats_.end(), waiting);
        if (first == seats_.end())
            return kFinished;
        open_barrier(static_cast<int>(first - seats_.begin()));
        return choose(-1);
    }

    void open_barrier(int waiter)
    {
        const int cores = seats_[waiter].barrier_cores;
        const auto absent = [&](const Seat &seat) {
            return seat.state != Seat::Waiting || seat.barrier_cores != cores;
        };
        const auto end = seats_.begin() + cores;
        const auto missing = std::find_if(seats_.begin(), end, absent);
        if (missing != end) {
            machine_.log.add(Severity::Error, "sync-all", seats_[waiter].call, waiter,
                             {"hangs: ", std::count_if(seats_.begin(), end, absent), " of its ", cores,
                              " cores never reach it; core ", missing - seats_.begin(),
                              missing->state == Seat::Done ? " has returned" : " waits for another set of cores"},
                             "every launched core must make the same SyncAll calls, idle cores too");
            machine_.stopped = true;
            return;
        }
        machine_.barriers.pass(cores);
        for (int i = 0; i < cores; i++)
            seats_[i].state = Seat::Ready;
    }

    // The lock keeps the new thread from adding to threads_ before this one has.
    void start_thread(int index)
    {
        const std::lock_guard<std::mutex> lock(mutex_);
        threads_.emplace_back([this, index] {
            await(seats_[index].wake, index);
            work(index);
        });
        turn_ = index;
    }

    void hand_over(int index)
    {
        const std::lock_guard<std::mutex> lock(mutex_);
        turn_ = index;
        (index == kFinished ? caller_ : seats_[index].wake).notify_one();
    }

    void await(std::condition_variable &wake, int turn)
    {
        std::unique_lock<std::mutex> lock(mutex_);
        wake.wait(lock, [&] { return turn_ == turn; });
    }

    Machine &machine_;
    const uint64_t tiling_key_;
    const std::function<void()> &kernel_;
    std::vector<Seat> seats_;
    std::vector<std::thread> threads_;
    std::mutex mutex_;
    std::condition_variable caller_;
    int turn_ = 0;
    std::exception_ptr exception_;
};

void run_launch(Machine &machine, int blocks, uint64_t tiling_key, const std::function<void()> &kernel)
{
    machine.barriers.start_launch(blocks);
    machine.caches.start_launch(blocks);
    machine.summaries.resize(std::max<size_t>(machine.summaries.size(), blocks));
    Scheduler(machine, blocks, tiling_key, kernel).run();
}

void wait_at_barrier(Core &core, int cores)
{
    core.scheduler.arrive(core, cores);
}
} // namespace tilereduce::check::detail
