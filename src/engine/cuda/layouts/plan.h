/* The planner: which layout, with which parameters. It weighs a matrix's profile and the device's limits and
 * times nothing, so the same matrix on the same model of device always gets the same plan. */
#ifndef WEFT_CUDA_LAYOUTS_PLAN_H
#define WEFT_CUDA_LAYOUTS_PLAN_H

#include "cuda/layouts/survey.h"
#include "kernels/layouts/segments.h"

/* How groups are handed to warps. */
typedef struct {
  int warps;  /* the most in a block */
  int turns;  /* about how many groups a warp takes; 0 for one block a multiprocessor, which takes its whole
                 share */
  bool relay; /* in place of a finalize launch; needs one turn */
} segment_schedule;

typedef struct {
  segment_grain grain;
  int run;
  double padding;       /* the share of extra groups that keeping every row whole may cost */
  double block_padding; /* the same for keeping rows within a block, which a relay then never leaves */
  double spills;   /* the share of groups that may spill before indices are wide; below 0, they always are */
  bool lists_rows; /* empty rows take no slot */
  segment_schedule schedule;
} segment_plan;

typedef struct {
  weft_layout layout;
  weft_gather gather;
  double microseconds;   /* estimated */
  segment_plan segments; /* for segments, panels, and what diagonals leave over */
  int panel_width;
  int rounds, tile_accumulators;
  int diagonal_threads;
  bool streaming; /* the matrix does not stay in the L2 cache from one multiply to the next */
  bool too_large; /* for this layout's indices */
} plan;

enum { MOST_PLANS = 5 };

/* Plans in the order to try them. One that turns out to take more than `byte_limit` gives way to the next;
 * the last always serves. */
typedef struct {
  plan plans[MOST_PLANS];
  int count;
  int64_t byte_limit;
} plan_list;

/* Fails if the options force a layout that the GPU does not have, or that cannot hold this matrix. */
weft_status plan_matrix(const matrix_profile *profile, const device_limits *limits,
                        const weft_matrix_options *options, plan_list *list);

/* Says in words why plans[chosen] is in use. */
void plan_explain(const plan_list *list, int chosen, const weft_matrix_options *options, char *text,
                  size_t size);

#endif
