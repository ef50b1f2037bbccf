#include "base/quota.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The file's first two numbers. One that is missing, as after "max", is 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
  char path[PATH_MAX], text[64] = "", *rest = NULL;
  FILE *file =
      snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
  if (file && !fgets(text, sizeof text, file)) text[0] = 0;
  if (file) (void)fclose(file);
  numbers[0] = strtoll(text, &rest, 10);
  numbers[1] = strtoll(rest, NULL, 10);
}

/* Version 2 has the time and its period in one file, and version 1 in two. */
static double own_quota(const char *folder) {
  long long time[2], period[2];
  read_numbers(folder, "cpu.max", time);
  period[0] = time[1];
  if (!period[0]) {
    read_numbers(folder, "cpu.cfs_quota_us", time);
    read_numbers(folder, "cpu.cfs_period_us", period);
  }
  return time[0] > 0 && period[0] > 0 ? (double)time[0] / (double)period[0] : INFINITY;
}

/* Every group above counts too. A container may see its own group as the root, under another name. */
static double inherited_quota(const char *root, const char *controller, const char *group) {
  char folder[PATH_MAX];
  double least = INFINITY;
  if (snprintf(folder, sizeof folder, "%s%s%s/", root, controller, group) >= (int)sizeof folder) return least;
  for (char *end; (end = strrchr(folder + strlen(root) + strlen(controller), '/'));) {
    *end = 0;
    least = fmin(least, own_quota(folder));
  }
  return least;
}

/* A line is NUMBER:CONTROLLERS:GROUP. Version 2 names no controllers. */
double quota_of(const char *membership, const char *root) {
  double least = INFINITY;
  FILE *file = fopen(membership, "re");
  if (!file) return least;
  for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
    char *group = line;
    line[strcspn(line, "\n")] = 0;
    (void)strsep(&group, ":");
    char *controllers = strsep(&group, ":");
    while (group && controllers) {
      const char *name = strsep(&controllers, ",");
      if (!*name || strcmp(name, "cpu") == 0)
        least = fmin(least, inherited_quota(root, *name ? "/cpu" : "", group));
    }
  }
  (void)fclose(file);
  return least;
}
