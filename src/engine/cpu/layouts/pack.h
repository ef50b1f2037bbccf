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
  int64_t cols;
  value_array values;
  bool updatable, forecasts;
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

/* The shortest codec, short of a dictionary, for up to `most` entries of each row. */
codec codec_of_rows(const packer *p, const remainder_of_row *rows, int32_t count, int64_t most);

/* Comes first, if the packer has one. */
void pack_dictionary(packer *p);

/* Of `count` consecutive rows whose first `slots` entries make a run or a block, takes those entries from as
 * many as it can. It takes no block whose values have a shorter codec. */
void pack_run(packer *p, remainder_of_row *rows, int32_t count, int slots);

/* Lists the stretches of x that these rows read, unless they read too few lines more than once. */
void pack_forecast(packer *p, const remainder_of_row *rows, int32_t count);

/* Lists what a sorted row will read two slices from now, if it has them to itself. */
void pack_forecast_ahead(packer *p, const remainder_of_row *r);

/* Takes 1 to LANES pieces, longest first. */
void pack_slice(packer *p, const piece *pieces, int count);

/* Takes a row slice from the start of a row, if its columns lie close enough together. */
bool pack_row_slice(packer *p, remainder_of_row *r);

/* The rest is for those. */

/* The next bytes of the stream, or NULL if there is no memory for them. */
char *pack_claim(packer *p, size_t bytes);

static inline codec or_dictionary(const packer *p, codec c) {
  return c == CODEC_FULL && p->dictionary ? CODEC_DICTIONARY : c;
}

/* Writes LANES values in a codec that is not constant. */
static inline void put_values(const packer *p, codec c, const char *values, size_t size, char *to) {
  const value_array from = {values, {size, p->values.format.parts}};
  if (c == CODEC_FULL)
    memcpy(to, values, LANES * size);
  else if (c == CODEC_DICTIONARY)
    for (int i = 0; i < LANES; i++) to[i] = (char)dictionary_code(p->dictionary, value_at(&from, i));
  else
    shorten(from.format, c, values, LANES, to);
}

#endif
