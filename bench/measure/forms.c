#include "measure/forms.h"

#include <math.h>
#include <string.h>

#include "support/values.h"

enum { SLICE = 32, LARGEST_BLOCK = 6 };

/* Turns counts, stored from offsets[1] on, into offsets, unless their sum passes the limit. */
static bool accumulate(form *f, double limit) {
  int64_t total = 0;
  for (int64_t i = 1; i < f->offset_count; i++) {
    total += f->offsets[i];
    if ((double)total > fmin(limit, INT32_MAX - 1)) return false;
    f->offsets[i] = (int32_t)total;
  }
  f->column_count = total;
  return true;
}

static bool allocate_entries(const weft_csr *a, int size, int64_t value_count, form *f) {
  f->size = size;
  f->value_count = value_count;
  f->values = allocate(value_count, weft_type_size(a->value_type));
  return f->values && ALLOCATE(f->columns, f->column_count);
}

static void place_value(const weft_csr *a, int64_t position, const form *f, int64_t place) {
  const size_t size = weft_type_size(a->value_type);
  memcpy(f->values + place * size, (const char *)a->values + position * size, size);
}

bool form_sliced_ell(const weft_csr *a, form *f) {
  f->offset_count = (a->rows + SLICE - 1) / SLICE + 1;
  if (!ALLOCATE(f->offsets, f->offset_count)) return false;
  for (int64_t row = 0; row < a->rows; row++) {
    int32_t *slots = &f->offsets[row / SLICE + 1];
    if (row_length(a, row) * SLICE > *slots)
      *slots = (int32_t)fmin((double)row_length(a, row) * SLICE, INT32_MAX);
  }
  if (!accumulate(f, 2.5 * (double)a->nnz)) return true;
  if (!allocate_entries(a, SLICE, f->column_count, f)) return false;
  memset(f->columns, -1, f->column_count * sizeof *f->columns);
#pragma omp parallel for
  for (int64_t row = 0; row < a->rows; row++)
    for (int64_t k = 0; k < row_length(a, row); k++) {
      const int64_t place = f->offsets[row / SLICE] + k * SLICE + row % SLICE;
      f->columns[place] = column_at(a, row_start(a, row) + k);
      place_value(a, row_start(a, row) + k, f, place);
    }
  return true;
}

/* Merges the rows of one row of blocks, and returns the number of blocks. Stores them if `f` is given. */
static int32_t merge_rows(const weft_csr *a, int size, int64_t block_row, const form *f) {
  int64_t next[LARGEST_BLOCK], end[LARGEST_BLOCK];
  for (int i = 0; i < size; i++) {
    next[i] = row_start(a, block_row * size + i);
    end[i] = row_start(a, block_row * size + i + 1);
  }
  for (int32_t count = 0;; count++) {
    int32_t least = INT32_MAX;
    for (int i = 0; i < size; i++)
      if (next[i] < end[i] && column_at(a, next[i]) < least) least = column_at(a, next[i]);
    if (least == INT32_MAX) return count;

    const int64_t left = least - least % size, block = f ? f->offsets[block_row] + count : 0;
    if (f) f->columns[block] = least / size;
    for (int i = 0; i < size; i++)
      for (; next[i] < end[i] && column_at(a, next[i]) < left + size; next[i]++)
        if (f) place_value(a, next[i], f, (block * size + i) * size + column_at(a, next[i]) - left);
  }
}

static bool try_blocks(const weft_csr *a, int size, form *f) {
  const int64_t block_rows = a->rows / size;
  f->offset_count = block_rows + 1;
  if (!ALLOCATE(f->offsets, f->offset_count)) return false;
#pragma omp parallel for schedule(guided)
  for (int64_t i = 0; i < block_rows; i++) f->offsets[i + 1] = merge_rows(a, size, i, NULL);
  if (!accumulate(f, 1.4 * (double)a->nnz / (size * size))) return true;
  if (!allocate_entries(a, size, f->column_count * size * size, f)) return false;
#pragma omp parallel for schedule(guided)
  for (int64_t i = 0; i < block_rows; i++) merge_rows(a, size, i, f);
  return true;
}

bool form_blocks(const weft_csr *a, form *f) {
  static const int sizes[] = {LARGEST_BLOCK, 4, 3, 2};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes && !f->size; i++) {
    form_free(f);
    if (a->rows % sizes[i] == 0 && a->cols % sizes[i] == 0 && !try_blocks(a, sizes[i], f)) return false;
  }
  return true;
}

void form_free(form *f) {
  free(f->offsets);
  free(f->columns);
  free(f->values);
  memset(f, 0, sizeof *f);
}
