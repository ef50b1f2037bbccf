/* What stands behind a weft_matrix. */
#ifndef WEFT_MATRIX_MATRIX_H
#define WEFT_MATRIX_MATRIX_H

#include <pthread.h>

#include "base/counted.h"
#include "matrix/pattern.h"

/* One variant of a matrix, and the engines that are prepared for it. */
typedef struct {
  encoded_matrix encoded;
  struct binding *_Atomic bindings;
} encoding;

enum { ORIGINAL = 0, VARIANTS = 16 * (1 + TYPE_COUNT - WEFT_F32) };

typedef enum { TRANSPOSE_NOT_COMPARED, TRANSPOSE_IS_SAME, TRANSPOSE_DIFFERS } transpose_finding;

/* All the encodings of one set of values. */
typedef struct {
  /* Made at first use. If the transpose is the same, its keys share the encodings of the others. */
  encoding *_Atomic by_key[VARIANTS];
  transpose_finding transpose;

  /* What others are derived from: the original, unless that has been dropped. An original that may still be
   * dropped is not yet in `by_key`. */
  encoding *base;
  _Atomic int base_key;
  int64_t input_bytes; /* of the pattern or the terms, which the original's facts count among their own */
} encoding_set;

struct weft_matrix {
  counted owners; /* the program's handle, and operators */
  device_handle device;
  const precision *precision;
  weft_matrix_facts facts; /* the original's, in which 16-bit values are floats */
  weft_type given_type;    /* of the user's values, and by default of the vectors: it may have 16 bits */
  weft_matrix_options options;
  pthread_mutex_t deriving;
  encoding_set encodings;
  _Atomic int64_t total_bytes;

  /* For new values. A matrix that is not updatable is encoded again: from what its original decodes to, or
   * from a pattern where that would not be in the user's order. */
  value_source source;
  input_pattern pattern;
  bool update_was_captured;
};

#endif
