/* Cuts a matrix into bands, and bands into tasks. */
#ifndef WEFT_CPU_LAYOUTS_CUT_H
#define WEFT_CPU_LAYOUTS_CUT_H

#include "cpu/csr/entries.h"
#include "cpu/layouts/slices.h"

int64_t count_bands(const csr_matrix *csr, const cpu_plan *plan);

/* Returns the number of tasks and, unless `tasks` is NULL, gives each its band, its part and a first guess at
 * its cost, and the one after them the totals. */
int64_t cpu_cut(const csr_matrix *csr, const cpu_plan *plan, task *tasks);

/* What is left of a row, which is counted within its band. */
typedef struct {
  span entries;
  int32_t row;
} remainder_of_row;

static inline int64_t length_of(const remainder_of_row *r) { return r->entries.end - r->entries.start; }

/* Lists the rows that have entries in this task, and returns their number. */
int32_t rows_of_task(const csr_matrix *csr, const task *t, remainder_of_row *rows);

#endif
