/* Arrays of binary numbers, as NumPy and PETSc store them. */
#ifndef WEFT_FORMATS_NUMBERS_H
#define WEFT_FORMATS_NUMBERS_H

#include "formats/request.h"
#include "formats/stream.h"

typedef struct {
  char kind; /* 'i' signed, 'u' unsigned or 'f' floating */
  int bytes; /* 1, 2, 4 or 8; a float has 4 or 8 */
  bool big_endian;
} number_format;

/* The owner sets `what` and `type`, zeroes the rest, and frees `data`. */
typedef struct {
  const char *what; /* for messages */
  weft_type type;   /* WEFT_I32, WEFT_I64 or WEFT_F64 */
  void *data;
  int64_t count;
} numbers;

/* The value of one integer. */
int64_t number_at(const void *bytes, number_format format);

/* Appends `count` numbers. Whatever that is, the array is at most 64 times what the stream has given. */
weft_status numbers_read(stream *s, number_format format, int64_t count, const read_request *request,
                         numbers *array);

/* Takes the array's data away from it. */
void *numbers_release(numbers *array);

/* Makes the first `entries->count` values, of `parts` doubles each, the entries', rounded to their type. */
weft_status numbers_become_values(numbers *array, int parts, coo *entries);

/* Each fails unless the array is: `count` + 1 offsets that rise from 0 to at most `entries`; at least
 * `count` indices below `size`. */
weft_status numbers_check_offsets(const numbers *offsets, int64_t count, int64_t entries);
weft_status numbers_check_indices(const numbers *indices, int64_t count, int64_t size);

#endif
