/* SDDMM on the CPU. */
#ifndef WEFT_CPU_SAMPLED_H
#define WEFT_CPU_SAMPLED_H

#include "base/sampled.h"
#include "cpu/isa.h"

weft_status cpu_sample(backend_engine *engine, const sampled_work *work);

/* The same for a pattern that has been checked. */
void cpu_sample_with(const isa *with, const sampled_work *work);

#endif
