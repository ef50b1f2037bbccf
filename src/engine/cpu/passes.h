/* The solvers' passes on the CPU. */
#ifndef WEFT_CPU_PASSES_H
#define WEFT_CPU_PASSES_H

#include "base/passes.h"

extern const pass_backend cpu_pass_backend;

/* kernels/passes.c, compiled once for each precision. */
#define DECLARE_PASS(name, type, part, parts) void cpu_pass_##name(const solver_pass *pass);
PRECISIONS(DECLARE_PASS)
#undef DECLARE_PASS

#endif
