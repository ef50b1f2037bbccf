/* Turns one launch's part of a layout back into a list of entries. Shared with the host. */
#ifndef WEFT_KERNELS_LAYOUTS_DECODE_H
#define WEFT_KERNELS_LAYOUTS_DECODE_H

#include "kernels/csr/entries.h"

/* Each stored value fills one of `count` places of the list, from `first` on. */
typedef struct {
  entry_list list;
  int64_t first, count;
  int64_t *
      starts; /* for a layout that first counts the entries of each row or group; once summed, their places */
  value_codec codec;
  index_array origins; /* of the stored values, if the matrix is updatable */
} decoding;

#endif
