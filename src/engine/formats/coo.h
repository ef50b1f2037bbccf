/* Entries in any order, as a file lists them, and their assembly into CSR. */
#ifndef WEFT_FORMATS_COO_H
#define WEFT_FORMATS_COO_H

#include <weft/market.h>

#include "base/precision.h"

typedef struct {
  int64_t rows, cols;
  weft_type type;
  weft_symmetry symmetry; /* unless general, the entries are of one triangle */
  int64_t count, capacity;
  int32_t *row, *column; /* 0-based */
  char *values;
} coo;

/* Resizes the block that the pointer at `array` points to. On failure the pointer stays. */
weft_status resize_array(void *array, int64_t count, size_t size);

weft_status coo_reserve(coo *entries, int64_t capacity);

/* Moves `count` entries from position `from` down to the end of the list, and counts them in. */
void coo_append_from(coo *entries, int64_t from, int64_t count);

/* The most bytes in use at once if `count` entries are assembled and then multiplied by a vector. */
double coo_peak_bytes(const coo *entries, int64_t count);

/* Mirrors the triangle, sorts each row and adds duplicates in the order of the list, so that the result does
 * not depend on the number of threads. It uses the entries up, but they are still to be freed. */
weft_status coo_to_csr(coo *entries, weft_csr *csr);

void coo_free(coo *entries);

#endif
