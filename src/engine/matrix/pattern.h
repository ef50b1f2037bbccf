/* Copies of the user's index arrays, by which new values find their places. */
#ifndef WEFT_MATRIX_PATTERN_H
#define WEFT_MATRIX_PATTERN_H

#include "base/vector.h"

/* Zeroed, it is none. */
typedef struct {
  input_matrix input;
  weft_vector *arrays[AXES];
} input_pattern;

/* Of checked input. One that `lasts` is worth narrowing to 32 bits. Free the pattern even if this fails. */
weft_status pattern_keep(weft_engine *engine, const input_matrix *input, bool lasts, input_pattern *pattern);
int64_t pattern_size(const input_pattern *pattern); /* in bytes */
void pattern_free(input_pattern *pattern);

#endif
