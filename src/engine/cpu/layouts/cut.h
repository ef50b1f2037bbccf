/* Cuts a matrix into bands, and bands into tasks. */
#ifndef WEFT_CPU_LAYOUTS_CUT_H
#define WEFT_CPU_LAYOUTS_CUT_H

#include <weft/matrix.h>

#include "cpu/layouts/slices.h"

int64_t count_bands(const weft_csr *csr, const cpu_plan *plan);

/* Returns the number of tasks and, unless `tasks` is NULL, gives each its band and part. */
int64_t cpu_cut(const weft_csr *csr, const cpu_plan *plan, task *tasks);

typedef struct {
  int64_t start, end;
} span;

/* The entries of a row, counted within the band, that are this task's. */
span task_span(const weft_csr *csr, const task *t, int32_t row);

#endif
