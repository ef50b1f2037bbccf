/* A plan for one layout, and what every layout's estimate is made with. */
#ifndef WEFT_CUDA_LAYOUTS_ESTIMATE_H
#define WEFT_CUDA_LAYOUTS_ESTIMATE_H

#include "cuda/layouts/encoding.h"
#include "cuda/layouts/survey.h"
#include "cuda/layouts/tuning.h"
#include "kernels/layouts/segments.h"

/* How groups are handed to warps. */
typedef struct {
  int warps; /* the most in a block */
  int turns; /* about how many groups a warp takes; 0 for one block a multiprocessor, which takes its whole
                share */
} segment_schedule;

typedef struct {
  segment_grain grain;
  int run;
  double padding;  /* the share of extra groups that keeping every row whole may cost */
  bool lists_rows; /* empty rows take no slot */
  segment_schedule schedule;
} segment_plan;

typedef struct {
  int width;     /* the most entries of a lane */
  bool narrow;   /* the batch of them that is in flight */
  int warp_bits; /* a block has 2 to so many warps */
  int strands;   /* as slices_encoding has them */
} slice_plan;

typedef struct {
  weft_layout layout;
  weft_gather gather;
  double microseconds;   /* estimated */
  double bytes_allowed;  /* of its CSR bytes; if it turns out to take more, the next plan is tried */
  segment_plan segments; /* for segments, panels, and what diagonals leave over */
  slice_plan slices;
  int panel_width;
  int tile_accumulators;
  matrix_direction direction;
  bool streaming; /* the matrix does not stay in the L2 cache from one multiply to the next */
  bool too_large; /* for this layout's indices */
} plan;

typedef struct {
  const matrix_profile *matrix;
  const device_limits *limits;
  double cycles_a_microsecond, bytes_a_cycle; /* of one multiprocessor; the bytes from device memory */
  double nnz, rows, x_bytes, vector_bytes;
  double mean_row;
  double share;           /* of the entries, that a multiprocessor has */
  double warp_neighbours; /* the profile's neighbours, if rows are long enough for a warp to meet them */
  int value_bytes, stored_bytes;
  bool small, has_long_rows;
  bool scattered_nearby; /* rows read x at random, but near where their neighbours do: it pays to keep a range
                            of them on one multiprocessor */
} planner;

planner planner_for(const matrix_profile *profile, const device_limits *limits);

/* `cycles` are those of all multiprocessors together. */
double microseconds(const planner *p, double cycles, double launches);

/* The cycles of three kinds of work that mostly overlap. */
double overlapped(double memory, double l2, double issue);

plan start_plan(const planner *p, double matrix_bytes);

/* The sectors of x that an entry fetches from the L2 cache, if a multiprocessor takes so many consecutive
 * entries together. */
double sectors_among(const planner *p, double entries);

/* Of so many sectors an entry, with those that come from memory. */
double gather_cycles(const planner *p, double sectors);

#endif
