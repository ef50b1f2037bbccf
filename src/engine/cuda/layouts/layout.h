/* What a layout on a GPU provides: one row of the table in table.c. */
#ifndef WEFT_CUDA_LAYOUTS_LAYOUT_H
#define WEFT_CUDA_LAYOUTS_LAYOUT_H

#include "cuda/layouts/encoder.h"
#include "cuda/layouts/launches.h"

enum { MOST_KERNELS = 11 };

/* A multiply for several columns, whose launches depend on the call. */
typedef struct {
  weft_status (*load)(weft_type vectors, kernel *kernels); /* up to MOST_KERNELS */
  scratch_size (*scratch)(const cuda_matrix *matrix, const product *work);
  weft_status (*multiply)(const multiply_call *call);
} columns_multiply;

typedef struct cuda_layout {
  weft_layout id;
  const char *reason; /* for choosing it; NULL for the general one */

  /* Optional: adds to the profile what only this layout weighs. */
  weft_status (*sample)(cuda_engine *engine, survey *found, bool forced);

  /* `general` is the general layout's plan, and NULL for that layout itself. A layout that is never planned
   * has no estimate. */
  plan (*estimate)(const planner *p, const plan *general);

  /* Optional: turns the plan into one that takes less memory, if there is such. */
  bool (*economise)(plan *made);

  /* Keeps its arrays, and adds its launches. Each that holds entries says how to decode them. */
  weft_status (*encode)(encoder *e);

  /* For one column, usually launch_in_order(), and for several. A layout may lack either. */
  weft_status (*multiply)(const multiply_call *call);
  const columns_multiply *columns;
} cuda_layout;

#endif
