/* Writes the records of slices.h, each in the fewest bytes that keep it exact. */
#ifndef WEFT_CPU_LAYOUTS_PACK_H
#define WEFT_CPU_LAYOUTS_PACK_H

#include "cpu/layouts/cut.h"
#include "cpu/layouts/values.h"

/* Entries of the matrix, by how they are stored. */
typedef struct {
  int64_t by_codec[CODEC_COUNT];
  int64_t in_runs, with_short_columns;
} census;

/* Writes the streams of some tasks, one after another. */
typedef struct {
  const int32_t *columns; /* counting from 0 */
  value_array values;
  bool updatable;
  char *buffer; /* it grows as needed, and so may move */
  size_t bytes, capacity;
  bool ran_out; /* of memory, so that records are missing */
  census census;

  /* Of the present task. */
  dictionary *dictionary; /* NULL, or it has all the values */
  int32_t runs, slices;
  int64_t cost;
} packer;

/* Up to MAX_STEPS consecutive entries of a row. */
typedef struct {
  int64_t start;
  int32_t length, row;
} piece;

/* Comes first, if the packer has one. */
void pack_dictionary(packer *p);

/* Of `count` consecutive rows whose first `slots` entries make a run or a block, takes those entries from as
 * many as it can, and returns how many. It takes no block whose values have a shorter codec. */
int32_t pack_run(packer *p, remainder_of_row *rows, int32_t count, int slots);

/* Takes 1 to LANES pieces, longest first. */
void pack_slice(packer *p, const piece *pieces, int count);

/* Takes the next LANES * MAX_STEPS entries of a row. */
void pack_interleaved(packer *p, remainder_of_row *r);

#endif
