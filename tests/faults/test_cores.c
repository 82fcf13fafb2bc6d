/* The cores that the library counts, and those that it lets its workers use. Each test runs in a child, since the count
 * is taken once. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "job.h"
#include "runtime/cores.h"

enum { NO_SECCOMP = 77 };

/* The linker sends the library's calls here, so that a test can play the kernel of a larger machine. */
static int kernel_cores;
int __real_sched_getaffinity(pid_t thread, size_t bytes, cpu_set_t *cores);
int __wrap_sched_getaffinity(pid_t thread, size_t bytes, cpu_set_t *cores);
int __wrap_sched_getaffinity(pid_t thread, size_t bytes, cpu_set_t *cores)
{
    if (kernel_cores == 0)
        return __real_sched_getaffinity(thread, bytes, cores);
    if (bytes * 8 < (size_t)kernel_cores) {
        errno = EINVAL;
        return -1;
    }
    CPU_ZERO_S(bytes, cores);
    CPU_SET_S((size_t)kernel_cores - 1, bytes, cores);
    return 0;
}

static bool uses_one_thread(void)
{
    return tr_usable_cores() == 1;
}

static void a_mask_counts_on_a_machine_of_any_size(void **state)
{
    (void)state;
    for (kernel_cores = 512; kernel_cores <= 8192; kernel_cores *= 2)
        assert_int_equal(in_child(uses_one_thread), 0);
    kernel_cores = 0;
}

static bool reduces_where_setting_affinity_kills(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_setaffinity, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        _exit(NO_SECCOMP);
    for (int i = 0; i < 40; i++) {
        usleep(100 * (useconds_t)i); /* so that the workers are asleep, some of the time */
        if (!job_is_right(4, (tr_schedule)(i % (TR_STEAL + 1))))
            return false;
    }
    return threads_of_job(4, TR_BLOCK) == 4;
}

/* A thread whose affinity is never set also follows its cpuset when that grows. */
static void no_thread_has_its_affinity_set(void **state)
{
    (void)state;
    const int status = in_child(reduces_where_setting_affinity_kills);
    if (WIFEXITED(status) && WEXITSTATUS(status) == NO_SECCOMP)
        skip(); /* qemu has none */
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mask_counts_on_a_machine_of_any_size),
        cmocka_unit_test(no_thread_has_its_affinity_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
