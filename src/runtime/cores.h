#ifndef TR_RUNTIME_CORES_H
#define TR_RUNTIME_CORES_H

/* The cores that this process may keep busy: the lower of its CPU affinity and its container's quota. Where an
 * OpenMP runtime has pinned the calling thread, the runtime's places count as the affinity. */
int tr_usable_cores(void);

/* The lowest CPU quota, in cores rounded up, of the control groups that `membership` (in the format of
 * /proc/self/cgroup) names under `root`, and of their parents. 0 if there is none. */
int tr_quota_cores(const char *membership, const char *root);

#endif
