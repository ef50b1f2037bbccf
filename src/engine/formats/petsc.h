/* PETSc's binary format: objects in a row, big-endian, with integers of 4 bytes or all of 8.
 *
 *   Mat   1211216, rows, columns, entries, each row's length, the columns, the values
 *   dense 1211216, rows, columns, -1, the values by rows
 *   Vec   1211214, length, the values */
#ifndef WEFT_FORMATS_PETSC_H
#define WEFT_FORMATS_PETSC_H

#include "formats/numbers.h"

/* Gives the first matrix, or for WEFT_FORMAT_TABLE the first vector; if there is none, the first object. */
weft_status petsc_read(stream *s, const read_request *request, coo *entries);

#endif
