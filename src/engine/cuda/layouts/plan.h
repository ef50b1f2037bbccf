/* The planner: which layout, with which parameters. It weighs a matrix's profile and the device's limits and
 * times nothing, so the same matrix on the same model of device always gets the same plan. */
#ifndef WEFT_CUDA_LAYOUTS_PLAN_H
#define WEFT_CUDA_LAYOUTS_PLAN_H

#include "cuda/layouts/table.h"

enum { MOST_PLANS = 2 * MOST_LAYOUTS };

/* Plans in the order to try them. The last always serves. */
typedef struct {
  plan plans[MOST_PLANS];
  int count;
  double csr_bytes;
} plan_list;

/* Fails if the options force a layout that the GPU does not have, or that cannot hold this matrix. */
weft_status plan_matrix(const matrix_profile *profile, const device_limits *limits,
                        const weft_matrix_options *options, plan_list *list);

const cuda_layout *layout_of(const plan *made);

/* Says in words why plans[chosen] is in use. */
void plan_explain(const plan_list *list, int chosen, const weft_matrix_options *options, char *text,
                  size_t size);

#endif
