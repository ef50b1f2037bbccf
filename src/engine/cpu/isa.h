/* The instruction sets that there are kernels for. */
#ifndef WEFT_CPU_ISA_H
#define WEFT_CPU_ISA_H

#include "cpu/layouts/kernels/kernels.h"

typedef struct {
  const char *name;
  bool (*is_present)(void);
  const cpu_kernels *kernels[TYPE_COUNT];
} isa;

/* From the widest to the portable one, which every machine has. An entry with no name ends the list. */
extern const isa isas[];

const isa *isa_best(void);

#endif
