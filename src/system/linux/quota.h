/* The share of the CPU that a container is given. */
#ifndef TR_SYSTEM_LINUX_QUOTA_H
#define TR_SYSTEM_LINUX_QUOTA_H

/* The lowest CPU quota, in cores rounded up, of the control groups that `membership` (in the format of
 * /proc/self/cgroup) names under `root`, and of their parents. 0 if there is none. */
int tr_quota_cores(const char *membership, const char *root);

#endif
