/* Arranges a task's entries into runs and slices. */
#ifndef WEFT_CPU_LAYOUTS_ARRANGE_H
#define WEFT_CPU_LAYOUTS_ARRANGE_H

#include "cpu/layouts/cut.h"
#include "cpu/layouts/pack.h"

/* What is left of a row. */
typedef struct {
  span entries;
  int32_t row;
} remainder_of_row;

/* One thread's room to work in. Each array has an element for each row of the tallest band. */
typedef struct {
  remainder_of_row *rows, *in_panel;
  piece *pieces, *sorted;
  dictionary dictionary;
} workspace;

/* Writes the task's stream, or only measures it if `stream` is NULL. Returns the packer as it ended. */
packer arrange_task(const weft_csr *csr, const cpu_plan *plan, const task *t, workspace *w, char *stream);

#endif
