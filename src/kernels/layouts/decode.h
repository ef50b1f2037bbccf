/* Turns one launch's part of a layout back into a list of entries. Shared with the host. */
#ifndef WEFT_KERNELS_LAYOUTS_DECODE_H
#define WEFT_KERNELS_LAYOUTS_DECODE_H

#include "kernels/csr/entries.h"

/* A thread takes a stored value, and fills one place of the list from `first` on. */
typedef struct {
  entry_list list;
  int64_t first, count;
  value_codec codec;
  index_array origins; /* of the stored values, if the matrix is updatable */
} decoding;

#endif
