/* NumPy's .npy: a signature, a version, a header such as
 *
 *   {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), }
 *
 * and the elements. */
#ifndef WEFT_FORMATS_NPY_H
#define WEFT_FORMATS_NPY_H

#include "formats/numbers.h"

enum { MOST_AXES = 3 };

typedef struct {
  numbers elements; /* a complex one is two numbers, and so is a string of two characters */
  int parts;
  int axes;
  int64_t shape[MOST_AXES];
  bool by_columns;
} npy_array;

/* The caller has set the elements' `what` and `type`, and frees their data even if this fails. Only `is_text`
 * allows a string. */
weft_status npy_read(stream *s, bool is_text, const read_request *request, npy_array *array);

/* Makes entries of a vector, which is one column, or of a dense matrix. It uses the elements up. */
weft_status npy_become_entries(npy_array *array, const read_request *request, coo *entries);

/* Both in turn. */
weft_status npy_read_dense(stream *s, const read_request *request, coo *entries);

#endif
