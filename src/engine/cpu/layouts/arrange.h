/* Arranges a task's entries into runs and slices. */
#ifndef WEFT_CPU_LAYOUTS_ARRANGE_H
#define WEFT_CPU_LAYOUTS_ARRANGE_H

#include "cpu/layouts/pack.h"

/* One thread's room to work in. Each array has an element for each row of the tallest band. */
typedef struct {
  remainder_of_row *rows, *in_panel;
  piece *pieces, *sorted;
  int32_t *long_rows;
  dictionary dictionary;
} workspace;

/* Adds the task's stream to the packer's. */
void arrange_task(const csr_matrix *csr, const cpu_plan *plan, const task *t, workspace *w, packer *p);

#endif
