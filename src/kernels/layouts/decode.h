/* Turns one launch's part of a layout back into a list of entries. Shared with the host. */
#ifndef WEFT_KERNELS_LAYOUTS_DECODE_H
#define WEFT_KERNELS_LAYOUTS_DECODE_H

#include "kernels/csr/entries.h"
#include "kernels/layouts/diagonals.h"
#include "kernels/layouts/segments.h"
#include "kernels/layouts/tiles.h"

/* What decoding needs beside a segments_view. */
typedef struct {
  index_form form;
  int slots, run;
  int32_t panel_rows;
  const uint16_t *used_slots;
} segments_shape;

/* A thread takes a stored value, and fills one place of the list from `first` on. */
typedef struct {
  entry_list list;
  int64_t first, count;
  value_codec codec;
  index_array origins; /* of the stored values, if the matrix is updatable */
  segments_shape shape;
  union {
    segments_view segments;
    tiles_view tiles;
    diagonals_view diagonals;
  } view;
} decoding;

#endif
