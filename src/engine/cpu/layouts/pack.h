/* Writes the records of layout.h, each in the fewest bytes that keep it exact. */
#ifndef WEFT_CPU_LAYOUTS_PACK_H
#define WEFT_CPU_LAYOUTS_PACK_H

#include <weft/matrix.h>

#include "cpu/layouts/values.h"

/* Entries of the matrix, by how they are stored. */
typedef struct {
  int64_t by_codec[CODEC_COUNT];
  int64_t in_runs, with_short_columns;
} census;

typedef struct {
  const weft_csr *csr;
  value_array values;
  dictionary *dictionary; /* NULL, or it has all the task's values */
  char *stream;           /* NULL: only measure */
  bool updatable;
  size_t bytes;
  int32_t runs, slices;
  int64_t cost;
  census census;
} packer;

/* Up to MAX_STEPS consecutive entries of a row. */
typedef struct {
  int64_t start;
  int32_t length, row;
} piece;

/* Comes first, if the packer has one. */
void pack_dictionary(packer *p);

/* `first` is the whole first row, and at least LANES - 1 more follow with the same diagonals. Returns how
 * many of the `rows` it took. */
int32_t pack_run(packer *p, piece first, int32_t rows);

/* Takes 1 to LANES pieces, longest first. */
void pack_slice(packer *p, const piece *pieces, int count);

#endif
