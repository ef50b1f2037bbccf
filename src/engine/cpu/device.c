#include "cpu/device.h"

#include <stdio.h>
#include <unistd.h>

#include "base/threads.h"

/* Leaves the name alone where the kernel gives none, as on most Arm machines. */
static void read_model_name(char name[static 256]) {
  FILE *file = fopen("/proc/cpuinfo", "re");
  if (!file) return;
  char line[512];
  while (fgets(line, sizeof line, file))
    if (sscanf(line, "model name : %255[^\n]", name) == 1) break;
  (void)fclose(file);
}

void cpu_describe(weft_device_facts *facts) {
  *facts = (weft_device_facts){.kind = WEFT_DEVICE_CPU,
                               .id = "cpu",
                               .name = "CPU",
                               .memory_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                               .multiprocessors = threads_if(true)};
  read_model_name(facts->name);
}
