/* The numeric phase of ILU. A warp takes a row, in the order of levels, and subtracts from it the rows of U
 * that its entries name, as they come in the mail. Shared with the host. */
#ifndef WEFT_KERNELS_TRIANGULAR_ELIMINATE_H
#define WEFT_KERNELS_TRIANGULAR_ELIMINATE_H

#include "base/triangular.h"

enum { ELIMINATION_WARPS = 4 };

typedef struct {
  triangle lower;
  const int32_t *by_level;
  unsigned *ticket; /* both begin as zeros */
  void *factored;   /* as mail, until that is opened */
} elimination;

#endif
