/* What can be wrong with a matrix's index arrays, in the order in which both back ends look for it. */
#ifndef WEFT_BASE_INPUT_FAULTS_H
#define WEFT_BASE_INPUT_FAULTS_H

#include "base/input.h"

/* Each words one fault and returns its status, without reading the arrays. A position counts from 0; an
 * offset or an index is as the array holds it. */
weft_status fault_first_offset(const input_matrix *input, int axis, int64_t offset);
weft_status fault_falling_offset(const input_matrix *input, int axis, int64_t position, int64_t previous,
                                 int64_t offset);
weft_status fault_last_offset(const input_matrix *input, int axis, int64_t offset);
weft_status fault_index(const input_matrix *input, int axis, int64_t position, int64_t index);

/* The positions are the first on each side of the diagonal. It is found while a triangle is mirrored. */
weft_status fault_both_triangles(int64_t above, int64_t below);

#endif
