/* The analysis of a triangle, which leads to the slices of substitute.h. Shared with the host. */
#ifndef WEFT_KERNELS_TRIANGULAR_SCHEDULE_H
#define WEFT_KERNELS_TRIANGULAR_SCHEDULE_H

#include "kernels/triangular/substitute.h"

typedef struct {
  unsigned long long entries;
  int levels;
  unsigned ticket;
} level_counts;

typedef struct {
  triangle t;
  int32_t *levels; /* these two begin as zeros */
  level_counts *counts;
} level_search;

typedef struct {
  triangle from;
  sliced_triangle to;
  const int32_t *levels;
  int32_t *turns, *chunks; /* each row's keys: twice its level, and 1 more if it is long; and its chunk */
  const int32_t *order;    /* the rows, sorted by those */
  uint32_t *lanes;         /* in that order, each row's first within its bundle */
  row_piece *pieces;
} slicing;

#endif
