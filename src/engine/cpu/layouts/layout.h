/* What a layout on the CPU provides. Its matrix is a struct that begins with a cpu_encoding. */
#ifndef WEFT_CPU_LAYOUTS_LAYOUT_H
#define WEFT_CPU_LAYOUTS_LAYOUT_H

#include "base/backend.h"
#include "cpu/csr/feed.h"

typedef struct {
  const struct cpu_layout *layout;
  value_feed feed; /* for new values */
  int64_t rows, cols;
  weft_type type;
} cpu_encoding;

typedef struct cpu_layout {
  size_t bytes; /* of its struct, which starts zeroed but for the cpu_encoding */

  /* The arrays have been checked. `release` follows, even after a failure. */
  weft_status (*encode)(cpu_encoding *self, const encode_request *request, encoded_matrix *encoded);
  void (*release)(cpu_encoding *self);

  /* As the back end's. */
  weft_status (*decode)(const cpu_encoding *self, matrix_variant variant, row_order order, bool with_origins,
                        csr_matrix *decoded);
  void (*refresh)(const cpu_encoding *self, const value_feed *feed);

  /* One engine's scratch. Both are NULL if it needs none. */
  weft_status (*bind)(const cpu_encoding *self, void **scratch);
  void (*unbind)(void *scratch);

  /* In place: it does not look at y_in. */
  void (*multiply)(const cpu_encoding *self, void *scratch, const product *work);
} cpu_layout;

#endif
