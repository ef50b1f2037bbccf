/* Arrays of values in any of the four precisions, and the rows of a matrix that the tool has loaded. */
#ifndef WEFT_BENCH_VALUES_H
#define WEFT_BENCH_VALUES_H

#include <complex.h>
#include <stdbool.h>
#include <weft/weft.h>

static inline bool is_complex(weft_type type) { return type == WEFT_CF32 || type == WEFT_CF64; }

static inline double complex value_at(const void *values, weft_type type, int64_t position) {
  switch (type) {
  case WEFT_F32: return ((const float *)values)[position];
  case WEFT_CF32: return ((const float complex *)values)[position];
  case WEFT_CF64: return ((const double complex *)values)[position];
  default: return ((const double *)values)[position];
  }
}

/* A real type takes the real part. */
static inline void set_value(void *values, weft_type type, int64_t position, double complex value) {
  switch (type) {
  case WEFT_F32: ((float *)values)[position] = (float)creal(value); break;
  case WEFT_CF32: ((float complex *)values)[position] = (float complex)value; break;
  case WEFT_CF64: ((double complex *)values)[position] = value; break;
  default: ((double *)values)[position] = creal(value);
  }
}

/* Room for alpha or beta. */
typedef union {
  float f32;
  double f64;
  float complex cf32;
  double complex cf64;
} scalar;

static inline scalar make_scalar(weft_type type, double complex value) {
  scalar made = {.cf64 = 0};
  set_value(&made, type, 0, value);
  return made;
}

/* A loaded matrix counts from 0, and its columns are 32-bit, sorted and distinct. */
static inline int64_t row_start(const weft_csr *a, int64_t row) {
  return a->offset_type == WEFT_I64 ? ((const int64_t *)a->row_offsets)[row]
                                    : ((const int32_t *)a->row_offsets)[row];
}
static inline int64_t row_length(const weft_csr *a, int64_t row) {
  return row_start(a, row + 1) - row_start(a, row);
}
static inline int32_t column_at(const weft_csr *a, int64_t position) {
  return ((const int32_t *)a->columns)[position];
}

/* Fails unless the machine's memory holds this many copies of the matrix, and of both x and y. */
bool has_room_for(const weft_csr *a, int matrices, int vectors);

/* Frees arrays that the tool allocated itself. */
void arrays_free(const weft_csr *a);

/* For qsort and bsearch. */
int compare_columns(const void *left, const void *right);

/* Mixes the bits of `key`. Randomness comes from keys, not from a sequence, so any thread can draw any part.
 */
static inline uint64_t mix(uint64_t key) {
  key += 0x9E3779B97F4A7C15U;
  key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9U;
  key = (key ^ key >> 27) * 0x94D049BB133111EBU;
  return key ^ key >> 31;
}

/* In [0, 1). */
static inline double uniform(uint64_t stream, uint64_t key) {
  return (double)(mix(mix(stream) ^ key) >> 11) * 0x1p-53;
}

/* A new vector of ones, or NULL with the failure set. */
void *ones(weft_type type, int64_t length);

/* A new vector whose parts are in [-0.5, 0.5), or NULL with the failure set. */
void *random_vector(weft_type type, int64_t length, uint64_t stream);

#endif
