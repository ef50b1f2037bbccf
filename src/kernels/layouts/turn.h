/* Copies a dense block into the other order. Shared with the host. */
#ifndef WEFT_KERNELS_LAYOUTS_TURN_H
#define WEFT_KERNELS_LAYOUTS_TURN_H

#include "kernels/common/views.h"

enum { TURN_THREADS = 256, TURNED_ROWS = 64, TURNED_COLUMNS = 32 }; /* of a block */

/* `from` is column-major and `to` row-major. A row-major block is turned back as its transpose. */
typedef struct {
  const void *from;
  void *to;
  int64_t rows, columns, from_stride, to_stride;
  int64_t width; /* of `to`, whose further columns repeat the last */
} turning;

#endif
