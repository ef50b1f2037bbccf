/* Entries in any order, as a file lists them, and their assembly into CSR. */
#ifndef WEFT_FORMATS_COO_H
#define WEFT_FORMATS_COO_H

#include <weft/market.h>

#include "base/error.h"
#include "base/precision.h"

typedef struct {
  int64_t rows, cols;
  weft_type type;
  weft_symmetry symmetry; /* unless general, the entries are of one triangle */
  bool dense;             /* the file had no positions */
  int64_t count, capacity;
  int32_t *row, *column; /* 0-based */
  int64_t *offsets;      /* in place of `row`, if the entries are by rows */
  char *values;
} coo;

/* Resizes the block that the pointer at `array` points to. On failure the pointer stays. */
weft_status resize_array(void *array, int64_t count, size_t size);

/* Fails unless the size, which `what` names, is from 0 to `largest`. */
weft_status check_size(const char *what, int64_t size, int64_t largest);

/* Fails unless a value of this type can have that imaginary part. */
static inline weft_status check_imaginary(weft_type type, double part) {
  if (is_complex_type(type) || part == 0) return WEFT_OK;
  return FAIL(WEFT_ERROR_FORMAT, "the value has an imaginary part, which %s cannot hold: choose c%s",
              weft_type_name(type), weft_type_name(type));
}

/* Fails unless the shape suits the symmetry and Weft's limits, and `count` entries fit in memory with it. */
weft_status coo_set_shape(coo *entries, int64_t rows, int64_t cols, int64_t count, double memory_limit);

static inline void coo_put(const coo *entries, int64_t place, int32_t row, int32_t column,
                           const double value[2]) {
  const int parts = parts_of(entries->type);
  entries->row[place] = row;
  entries->column[place] = column;
  for (int part = 0; part < parts; part++)
    set_part(entries->values, entries->type, place * parts + part, value[part]);
}

/* Gives positions to the values of a dense matrix. With a symmetry they are its lower triangle, by columns.
 */
weft_status coo_position_dense(coo *entries, bool by_columns);

/* Makes the index of each entry from the offsets of `count` rows or columns. */
weft_status expand_offsets(const int64_t *offsets, int64_t count, int32_t **indices);

weft_status coo_reserve(coo *entries, int64_t capacity);

/* Moves `count` entries from position `from` down to the end of the list, and counts them in. */
void coo_append_from(coo *entries, int64_t from, int64_t count);

/* The most bytes in use at once if `count` entries are assembled and then multiplied by a vector. */
double coo_peak_bytes(const coo *entries, int64_t count);

/* Mirrors the triangle, sorts each row and adds duplicates in the order of the list, so that the result does
 * not depend on the number of threads. It uses the entries up, but they are still to be freed. */
weft_status coo_to_csr(coo *entries, weft_csr *csr);

/* Leaves the struct zeroed. */
void coo_free(coo *entries);

#endif
