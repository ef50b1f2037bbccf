/* Rutherford-Boeing, and the older Harwell-Boeing: compressed columns that count from 1.
 *
 *   a title
 *   lines in all, of pointers, of indices, of values [, of right-hand sides]
 *   a type such as RUA, rows, columns, entries
 *   the Fortran formats of the pointers, the indices and the values
 *   [what the right-hand sides are]
 *   the pointers, the indices and the values, each from a new line */
#ifndef WEFT_FORMATS_BOEING_H
#define WEFT_FORMATS_BOEING_H

#include "formats/request.h"
#include "formats/source.h"

/* Stops after the matrix. */
weft_status boeing_read(source *s, cursor *t, const read_request *request, coo *entries);

#endif
