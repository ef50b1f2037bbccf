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

  /* Its facts once it has been offered another's entries. Other threads may be reading the first ones. */
  weft_matrix_facts later_facts;
  _Atomic bool was_offered;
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

  /* For new values, a matrix that is not updatable is encoded again: from what the base decodes to, or from a
   * pattern where that would not be in the user's order. */
  input_pattern pattern;
  bool has_unsorted_rows; /* the original has, and others have not */
  int64_t term_bytes;     /* of summed duplicates */
} encoding_set;

struct weft_matrix {
  counted owners; /* the program's handle, and operators */
  device_handle device;
  const precision *precision;
  weft_matrix_facts facts; /* the original's, in which 16-bit values are floats */
  weft_type given_type;    /* of the user's values, and by default of the vectors: it may have 16 bits */
  bool lists_rows;         /* it was given a row for each entry, and not their offsets */
  weft_matrix_options options;
  pthread_mutex_t deriving;
  encoding_set encodings;
  _Atomic int64_t total_bytes, host_bytes;
  value_source source; /* of new values */
  bool update_was_captured;
};

static inline bool saves_memory(const weft_matrix_options *options) {
  return options->drop_unused && !options->transient;
}

#endif
