/* Shares a multiply's tasks out among threads. */
#ifndef WEFT_CPU_LAYOUTS_MULTIPLY_H
#define WEFT_CPU_LAYOUTS_MULTIPLY_H

#include "cpu/isa.h"

/* One engine's kernels and scratch for one matrix. */
typedef struct cpu_binding cpu_binding;

weft_status cpu_bind(const cpu_matrix *a, const isa *with, cpu_binding **binding);
void cpu_unbind(cpu_binding *binding);

void cpu_multiply(cpu_binding *binding, const product *work);

#endif
