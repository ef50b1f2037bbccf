/* The processor time that Linux's control groups allow, which is how a container is limited. */
#ifndef WEFT_BASE_QUOTA_H
#define WEFT_BASE_QUOTA_H

/* In cores, or infinity. `membership` is a file like /proc/self/cgroup, and `root` a folder like
 * /sys/fs/cgroup. */
double quota_of(const char *membership, const char *root);

#endif
