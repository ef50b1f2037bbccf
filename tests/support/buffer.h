/* Arrays in host or device memory that end exactly where their allocation does. Reading past a host array
 * is a crash; past a device array, it is a finding of the emulator or of compute-sanitizer. */
#ifndef WEFT_TESTS_BUFFER_H
#define WEFT_TESTS_BUFFER_H

#include <weft/types.h>

#include "gpu.h"
#include "sample.h"

typedef struct {
  void *data; /* NULL if there are no bytes */
  size_t bytes;
  place where;
  void *block;
} buffer;

/* A copy of `content`, unless that is NULL. It begins `shift` bytes past an aligned address, if it is not in
 * plain host memory. */
buffer buffer_new(place where, const void *content, size_t bytes, size_t shift);
void buffer_free(buffer *b);

/* In the host's memory, as elements of `type`. */
buffer buffer_of_numbers(weft_type type, const number *values, int64_t count);
void buffer_to_numbers(const buffer *b, weft_type type, number *values);

/* Of a host buffer's bytes. */
uint64_t buffer_digest(const buffer *b);

/* Copies between two buffers of one size, and is complete on return. It waits for no other stream. */
void buffer_copy(const buffer *to, const buffer *from);

#endif
