/* Decides how a matrix is encoded, from its measured properties. The processor and the number of
 * threads play no part, so they cannot change a result. */
#ifndef WEFT_CPU_LAYOUTS_PLAN_H
#define WEFT_CPU_LAYOUTS_PLAN_H

#include <weft/matrix.h>

#include "cpu/layouts/slices.h"

typedef struct {
  int32_t band_rows;             /* at most, and no more than 65,536 */
  int64_t task_work;             /* rows and entries in a task, about */
  int32_t panel_columns;         /* a task sweeps x a panel at a time; 0 for no panels */
  bool dictionaries, prefetches; /* both pay only if the matrix comes from memory */
  bool updatable;                /* each value is stored in full, in a place of its own */
} cpu_plan;

/* Fills in the facts' layout and reason. `wanted` is automatic, slices or panels. */
cpu_plan cpu_plan_for(const weft_csr *csr, weft_layout wanted, weft_matrix_facts *facts);

#endif
