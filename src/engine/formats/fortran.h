/* Numbers in the fields of a Fortran format, such as (16I5) or (1P,4E20.12). */
#ifndef WEFT_FORMATS_FORTRAN_H
#define WEFT_FORMATS_FORTRAN_H

#include "formats/source.h"

typedef struct {
  int64_t per_line, width, decimals, scale;
  bool is_integer;
} fortran_format;

/* Reads the line's next format, which `what` names in a message. */
weft_status fortran_read_format(cursor *t, const char *what, fortran_format *format);

/* The numbers of one array. The owner sets the first five fields, with the cursor on the line before them. */
typedef struct {
  source *s;
  cursor *t;
  const char *what; /* one of them */
  fortran_format format;
  int64_t left;
  int64_t left_on_line;
  bool by_words;
} fortran_array;

weft_status fortran_integer(fortran_array *array, int64_t *value);
weft_status fortran_real(fortran_array *array, bool single, double *value);

#endif
