/* What stands behind a weft_matrix. */
#ifndef WEFT_MATRIX_MATRIX_H
#define WEFT_MATRIX_MATRIX_H

#include <pthread.h>

#include "base/counted.h"
#include "base/vector.h"

/* One variant of a matrix, and the engines that are prepared for it. */
typedef struct {
  encoded_matrix encoded;
  struct binding *_Atomic bindings;
} encoding;

/* Copies of the user's index arrays. Zeroed, it is none. */
typedef struct {
  input_matrix input;
  weft_vector *arrays[AXES];
} input_pattern;

enum { ORIGINAL = 0, VARIANTS = 16 * (1 + TYPE_COUNT - WEFT_F32) };

struct weft_matrix {
  counted owners; /* the program's handle, and operators */
  device_handle device;
  const precision *precision;
  weft_matrix_facts facts; /* the original's */
  weft_matrix_options options;
  pthread_mutex_t deriving;
  encoding *_Atomic encodings[VARIANTS]; /* all but the original are made at first use */

  /* For new values. A matrix that is not updatable is encoded again: from what its original decodes to, or
   * from a pattern where that would not be in the user's order. */
  value_source source;
  input_pattern pattern;
  bool update_was_captured;
};

#endif
