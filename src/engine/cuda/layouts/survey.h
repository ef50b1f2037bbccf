/* Brings CSR to the device, checks it, and measures what the planner weighs. */
#ifndef WEFT_CUDA_LAYOUTS_SURVEY_H
#define WEFT_CUDA_LAYOUTS_SURVEY_H

#include "cuda/engine.h"
#include "cuda/layouts/diagonal_choice.h"
#include "kernels/layouts/values.h"

typedef struct {
  int64_t rows, cols, nnz;
  int64_t empty_rows, longest_row;
  int value_bytes;

  /* From every entry. */
  int run;           /* rows are made of runs of this many consecutive columns */
  value_codec codec; /* the smallest that holds every value */
  int table_entries; /* of a constant or a dictionary */

  /* From samples, so they bear on speed alone. */
  double sectors;     /* of x that an entry brings to its multiprocessor */
  double few_sectors; /* the same within one of LOCALITY_PARTS */
  double lines;       /* of x that an entry costs a warp's gather */
  double neighbours;  /* the share of entries that read the same line of x as the one before */
  double far;         /* the share of warps' groups in which the column rises by more than 16 bits hold */
  diagonal_choice diagonals;
} matrix_profile;

typedef struct {
  csr_matrix csr;
  value_survey *values; /* on the device */
  matrix_profile profile;
  bool distinct;          /* each column is above the one before it */
  bool sorted;            /* no column falls within a row */
  bool values_may_change; /* so no layout may count on what they are */
} survey;

/* `csr` is CSR. `codec` is CODEC_COUNT, or else the one to use, whatever the values are and will be. What
 * `found` points to is borrowed from the engine. */
weft_status survey_matrix(cuda_engine *engine, const input_matrix *csr, value_codec codec, survey *found);

#endif
