/* CSR under construction. */
#ifndef WEFT_CPU_CSR_MERGE_H
#define WEFT_CPU_CSR_MERGE_H

#include <string.h>

#include "formats/coo.h"

typedef struct {
  int64_t rows;
  weft_type type;
  size_t size; /* of a value */
  int64_t *offsets;
  int32_t *columns;
  char *values;
} row_lists;

/* The most threads that assemble one matrix: each reads the whole list of entries. */
enum { MAX_SHARES = 32 };

/* Share i is the rows from first[i] up to first[i + 1]. */
typedef struct {
  int count;
  int64_t first[MAX_SHARES + 1];
} row_shares;

/* Constant sizes, so that each copy is one move. */
static inline void copy_value(char *to, const char *from, size_t size) {
  if (size == sizeof(double))
    memcpy(to, from, sizeof(double));
  else if (size == sizeof(float))
    memcpy(to, from, sizeof(float));
  else
    memcpy(to, from, 2 * sizeof(double));
}

/* Sorts each row by column and adds its duplicates in the order that they had. */
weft_status rows_make_canonical(row_lists *a, const row_shares *shares);

#endif
