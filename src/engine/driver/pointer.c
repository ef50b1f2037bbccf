#include "driver/pointer.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stddef.h>

#include "base/forks.h"

/* cuPointerGetAttributes and its constants, spelled out because a CPU-only build has no cuda.h. */
typedef int attribute_query(unsigned count, int *attributes, void **values, unsigned long long address);
enum { MEMORY_TYPE = 2, BUFFER_ID = 7, IS_MANAGED = 8, DEVICE_ORDINAL = 9, RANGE_START_ADDR = 11 };
enum { TYPE_DEVICE = 2 };

static int read_load_count(struct dl_phdr_info *info, size_t size, void *count) {
  (void)size;
  *(unsigned long long *)count = info->dlpi_adds;
  return 1;
}

/* Looking for a library that is absent searches the disk, so look again only after another has been loaded.
 */
static attribute_query *loaded_query(void) {
  static attribute_query *_Atomic found;
  static atomic_ullong loads_when_absent;
  attribute_query *query = atomic_load(&found);
  if (query) return query;

  unsigned long long loads = 0;
  forks_defer(); /* this takes a lock of the loader's, which a child would find held */
  dl_iterate_phdr(read_load_count, &loads);
  forks_allow();
  if (loads == atomic_load(&loads_when_absent)) return NULL;
  void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (library) query = (attribute_query *)dlsym(library, "cuPointerGetAttributes");
  if (query)
    atomic_store(&found, query);
  else
    atomic_store(&loads_when_absent, loads);
  return query;
}

pointer_facts pointer_find(const void *pointer) {
  unsigned type = 0, managed = 0;
  pointer_facts facts = {.kind = MEMORY_HOST};
  int attributes[] = {MEMORY_TYPE, IS_MANAGED, DEVICE_ORDINAL, BUFFER_ID, RANGE_START_ADDR};
  void *values[] = {&type, &managed, &facts.ordinal, &facts.allocation, &facts.start};
  attribute_query *query = loaded_query();
  if (!query || query(sizeof values / sizeof *values, attributes, values, (uintptr_t)pointer) != 0)
    return facts;
  if (type == TYPE_DEVICE) facts.kind = MEMORY_DEVICE;
  if (managed) facts.kind = MEMORY_MANAGED;
  return facts;
}

bool pointer_is_device_only(const void *pointer) { return pointer_find(pointer).kind == MEMORY_DEVICE; }
