/* Where a pointer points. This file needs no CUDA header and is in CPU-only builds too. */
#ifndef WEFT_DRIVER_POINTER_H
#define WEFT_DRIVER_POINTER_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
  MEMORY_HOST,   /* pageable or pinned */
  MEMORY_DEVICE, /* which the host cannot read */
  MEMORY_MANAGED /* which the host and every device can read */
} memory_kind;

typedef struct {
  memory_kind kind;
  int ordinal;         /* of the device that has it */
  uint64_t allocation; /* tells a block from an earlier one at the same address */
  uintptr_t start;     /* of that block */
} pointer_facts;

/* Neither call loads or initialises the driver: until somebody has, all memory is the host's. */
pointer_facts pointer_find(const void *pointer);
bool pointer_is_device_only(const void *pointer);

#endif
