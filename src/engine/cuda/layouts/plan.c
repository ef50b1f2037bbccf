#include "cuda/layouts/plan.h"

#include <stdio.h>
#include <stdlib.h>

const cuda_layout *layout_of(const plan *made) {
  const cuda_layout *const *row = spmv_layouts;
  while ((*row)->id != made->layout) row++;
  return *row;
}

static bool is_general(const plan *made) { return made->layout == spmv_layouts[0]->id; }

static int fastest_first(const void *a, const void *b) {
  const plan *left = a, *right = b;
  if (left->microseconds == right->microseconds) return (int)left->layout - (int)right->layout;
  return left->microseconds < right->microseconds ? -1 : 1;
}

weft_status plan_matrix(const matrix_profile *profile, const device_limits *limits,
                        const weft_matrix_options *options, plan_list *list) {
  const planner p = planner_for(profile, limits);
  plan all[MOST_LAYOUTS];
  size_t count = 0;
  for (; spmv_layouts[count]; count++) {
    all[count] = spmv_layouts[count]->estimate(&p, count ? &all[0] : NULL);
    all[count].layout = spmv_layouts[count]->id;
  }
  qsort(all, count, sizeof *all, fastest_first);
  *list = (plan_list){.csr_bytes = p.nnz * (profile->value_bytes + 4) + 4 * (p.rows + 1)};
  for (plan *next = all; next < all + count; next++) {
    if (options->layout && options->layout != next->layout) continue;
    if (next->too_large && !options->layout) continue;
    if (next->too_large)
      return FAIL(WEFT_ERROR_UNSUPPORTED, "the matrix is too large for the %s layout",
                  weft_layout_name(next->layout));
    if (options->gather) next->gather = options->gather;
    list->plans[list->count++] = *next;
    if (layout_of(next)->economise && layout_of(next)->economise(next)) list->plans[list->count++] = *next;
    if (is_general(next)) break;
  }
  return list->count
             ? WEFT_OK
             : FAIL(WEFT_ERROR_UNSUPPORTED, "a GPU has no %s layout", weft_layout_name(options->layout));
}

void plan_explain(const plan_list *list, int chosen, const weft_matrix_options *options, char *text,
                  size_t size) {
  const plan *in_use = &list->plans[chosen], *general = &list->plans[list->count - 1];
  if (options->layout)
    (void)snprintf(text, size, "the options force it");
  else if (!is_general(in_use))
    (void)snprintf(text, size, "%s: an estimated %.1f times as fast as %s", layout_of(in_use)->reason,
                   general->microseconds / in_use->microseconds, weft_layout_name(general->layout));
  else if (!is_general(&list->plans[0]))
    (void)snprintf(text, size, "%s would take too much memory", weft_layout_name(list->plans[0].layout));
  else
    (void)snprintf(text, size, "no other layout is estimated to be faster");
}
