/* What every reader is asked, and what it answers. A reader sets only a failure's cause, and one of text
 * leaves its cursor on the line at fault: the file's name and that line are added in plain.c. */
#ifndef WEFT_FORMATS_REQUEST_H
#define WEFT_FORMATS_REQUEST_H

#include "formats/coo.h"

typedef struct {
  weft_type value_type; /* zero: what the file calls for */
  weft_format format;
  double memory_limit;
  size_t block_bytes; /* of text */
} read_request;

static inline weft_type type_to_read(const read_request *request, bool complex_file) {
  return request->value_type ? request->value_type : complex_file ? WEFT_CF64 : WEFT_F64;
}

#endif
