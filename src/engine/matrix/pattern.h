/* Copies of the user's index arrays, by which new values find their places. */
#ifndef WEFT_MATRIX_PATTERN_H
#define WEFT_MATRIX_PATTERN_H

#include "base/arena.h"

/* Zeroed, it is none. */
typedef struct {
  input_matrix input; /* its arrays are one pair or the other */
  weft_vector *arrays[AXES];
  void *on_host[AXES];
} input_pattern;

/* Of checked input. One that `lasts` is worth narrowing to 32 bits. If this fails, it stays none. */
weft_status pattern_keep(weft_engine *engine, const input_matrix *input, bool lasts, input_pattern *pattern);
int64_t pattern_size(const input_pattern *pattern); /* in bytes */
void pattern_free(input_pattern *pattern);

/* Does nothing on the CPU, or if it fails. */
weft_status pattern_move_to_host(weft_engine *engine, input_pattern *pattern);

/* Makes a view of a pattern of CSR, with the values that `sorted` has for the same entries. */
weft_status pattern_fill(arena *scratch, const input_pattern *pattern, const csr_matrix *sorted,
                         csr_matrix *view);

/* Writes the input's index arrays, counted from 0. With `lists_rows`, each entry's row stands for any
 * offsets. */
weft_status pattern_write(weft_engine *engine, const input_matrix *input, bool lists_rows, weft_type type,
                          void *const arrays[AXES]);

#endif
