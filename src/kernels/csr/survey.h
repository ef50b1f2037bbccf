/* The first look at a matrix: its faults, and the properties that the planner weighs. Shared with the host.
 */
#ifndef WEFT_KERNELS_CSR_SURVEY_H
#define WEFT_KERNELS_CSR_SURVEY_H

#include "kernels/common/views.h"

/* Locality is sampled: a block looks at one stretch of consecutive entries, about what a multiprocessor works
 * on at once. */
enum { LOCALITY_STRETCH = 8192, LOCALITY_SAMPLES = 128, SECTOR_BYTES = 32, LINE_BYTES = 128 };

/* Runs of consecutive columns are looked for up to this length, and lines are counted as if a lane took so
 * many consecutive entries. */
enum { LONGEST_RUN = 3, LANE_ENTRIES = 8 };

/* A block takes its stretch in so many parts. */
enum { LOCALITY_PARTS = LOCALITY_STRETCH / (ENCODER_THREADS * LANE_ENTRIES) };

/* Zeroed to begin with. */
typedef struct {
  unsigned long long falling_offset, bad_column; /* the complement of the first such position */
  int64_t first_offset, last_offset;
  unsigned long long empty_rows, longest_row;
  unsigned long long falls, repeats; /* of the column, within a row */
  unsigned broken_runs;              /* bit n: the rows are not made of runs of n consecutive columns */
  unsigned sampled_entries;
  unsigned sampled_sectors;              /* of x, distinct in each stretch */
  unsigned first_entries, first_sectors; /* the same in the first part of each */
  unsigned sampled_lines;                /* of x, distinct in each gather of a warp */
  unsigned sampled_neighbours;           /* entries in the same line as the one before */
  unsigned sampled_far; /* groups of a warp in which the column rises by more than 16 bits hold */
} survey_counts;

typedef struct {
  csr_matrix csr;
  survey_counts *counts;
} survey_view;

typedef struct {
  csr_matrix csr;
  uint32_t *bits;
} row_marking;

#endif
