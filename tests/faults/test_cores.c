/* The cores that the library counts, and those that it lets its workers use. Tests of the count run in a child, since
 * it is taken once. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "job.h"
#include "system/linux/quota.h"
#include "system/machine.h"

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

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void container_quotas_limit_the_cores(void **state)
{
    (void)state;
    char root[] = "quota-XXXXXX";
    assert_true(mkdtemp(root) && chdir(root) == 0);
    assert_true(mkdir("pod", 0700) == 0 && mkdir("pod/job", 0700) == 0 && mkdir("cpu", 0700) == 0);
    write_file("groups", "3:cpuset:/\n0::/pod/job\n");
    write_file("pod/job/cpu.max", "max 100000\n");
    write_file("cpu/cpu.cfs_period_us", "100000\n");
    write_file("cpu/cpu.cfs_quota_us", "500000\n");
    assert_int_equal(tr_quota_cores("groups", "."), 0);
    write_file("pod/cpu.max", "250000 100000\n");
    assert_int_equal(tr_quota_cores("groups", "."), 3);
    write_file("groups", "2:cpu,cpuacct:/not/mounted/here\n");
    assert_int_equal(tr_quota_cores("groups", "."), 5);
    write_file("cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(tr_quota_cores("groups", "."), 0);

    static const char *const made[] = {"groups", "pod/job/cpu.max",      "pod/cpu.max",           "pod/job",
                                       "pod",    "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us", "cpu"};
    for (size_t i = 0; i < sizeof made / sizeof *made; i++)
        assert_int_equal(remove(made[i]), 0);
    assert_true(chdir("..") == 0 && rmdir(root) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mask_counts_on_a_machine_of_any_size),
        cmocka_unit_test(no_thread_has_its_affinity_set),
        cmocka_unit_test(container_quotas_limit_the_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
