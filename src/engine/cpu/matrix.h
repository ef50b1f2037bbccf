/* CSR, cut into tasks of nearly equal work. The cuts depend on the matrix alone, so any number of threads
 * gives the same bits. */
#ifndef WEFT_CPU_MATRIX_H
#define WEFT_CPU_MATRIX_H

#include "base/backend.h"
#include "base/precision.h"

/* A task runs from its own cut to the next. It writes the rows that begin and end within it; what it sums
 * of any other row goes to scratch. */
typedef struct {
  int64_t row, position;
} cut;

typedef struct {
  weft_type type;
  int64_t rows, tasks;
  cut *cuts;
  int64_t *offsets;
  int32_t *columns;
  void *values;
} cpu_matrix;

/* `scratch` holds one value a task. */
typedef void cpu_multiply(const cpu_matrix *a, const product *work, void *scratch);

#define DECLARE(name, type, part, parts) cpu_multiply cpu_multiply_##name;
PRECISIONS(DECLARE)
#undef DECLARE

#endif
