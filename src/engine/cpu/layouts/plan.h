/* Decides how a matrix is encoded, from its measured properties. The processor and the number of
 * threads play no part, so they cannot change a result. */
#ifndef WEFT_CPU_LAYOUTS_PLAN_H
#define WEFT_CPU_LAYOUTS_PLAN_H

#include "base/csr.h"
#include "cpu/layouts/slices.h"

/* Fills in the facts' layout and reason. `wanted` is automatic, slices or panels. */
cpu_plan cpu_plan_for(const csr_matrix *csr, weft_layout wanted, weft_matrix_facts *facts);

#endif
